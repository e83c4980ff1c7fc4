"""Pixels to integer latents and back by the float networks, in overlapping tiles."""

from collections.abc import Iterator

import numpy as np
import torch

from fewbits.image.codec import grid
from fewbits.image.codec.description import gain_of
from fewbits.image.codec.rounding import choose_integers
from fewbits.image.exact.fixed import MAX_LATENT
from fewbits.image.losses import to_tensor
from fewbits.image.networks.vae import VAE
from fewbits.modelfile import ModelFile
from fewbits.system import hardware
from fewbits.system.parallel import Progress


class TiledVAE:
    """Pixels are [images, height, width, channels] from 0 to `peak`, and latents int32 likewise."""

    def __init__(self, file: ModelFile) -> None:
        hardware.share_the_cores()
        self.vae = VAE.read(file)
        self.channels = self.vae.channels

    def latent_shape(self, count: int, height: int, width: int) -> tuple[int, int, int, int]:
        return count, self.vae.latents_for(height), self.vae.latents_for(width), self.vae.z_channels

    def tiles(self, shape: tuple[int, ...]) -> Iterator[grid.Tile]:
        each, batch = self.vae.transform, max(1, grid.SIDE**2 // (shape[1] * shape[2]))
        return grid.tiles(shape, each.stride, each.margin, each.reach, grid.SIDE, batch)

    @torch.no_grad()
    def analyse(
        self, pixels: np.ndarray, level: int, effort: int, progress: Progress, peak: int
    ) -> np.ndarray:
        z = np.empty(self.latent_shape(*pixels.shape[:3]), np.int32)
        for batch, (down, across), (high, wide) in self.tiles(z.shape):
            x = to_tensor(pixels[batch, high.read, wide.read], peak)
            tile = choose_integers(self.vae, x, _gain(level), effort).permute(0, 2, 3, 1)
            tile = tile[:, down.keep, across.keep].nan_to_num()
            z[batch, down.write, across.write] = tile.clamp(-MAX_LATENT, MAX_LATENT)
            progress(pixels[batch, high.write, wide.write, 0].size)
        return z

    @torch.no_grad()
    def synthesise(self, z: np.ndarray, level: int, pixels: np.ndarray, peak: int) -> np.ndarray:
        """Fills `pixels`."""
        channels = pixels.shape[3]
        for batch, (down, across), (high, wide) in self.tiles(z.shape):
            tile = torch.from_numpy(z[batch, down.read, across.read].astype(np.float32))
            x = self.vae.transform.synthesise(tile.permute(0, 3, 1, 2), _gain(level))
            x = x.mean(1, keepdim=True) if channels < x.shape[1] else x
            x = x.mul_(peak).round_().nan_to_num_().clamp_(0, peak).permute(0, 2, 3, 1)
            target = pixels[batch, high.write, wide.write]
            target[...] = x[:, high.keep, wide.keep][:, : target.shape[1], : target.shape[2]]
        return pixels


def _gain(level: int) -> torch.Tensor:
    return torch.tensor(gain_of(level))
