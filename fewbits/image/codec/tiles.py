"""Pixels to integer latents and back, in overlapping tiles."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from fewbits.errors import FewbitsError
from fewbits.image.codec.description import LEVELS_PER_OCTAVE
from fewbits.image.codec.rounding import choose_integers
from fewbits.image.exact.fixed import MAX_LATENT
from fewbits.image.limits import MAX_EFFORT
from fewbits.image.losses import to_tensor
from fewbits.image.networks.vae import VAE
from fewbits.modelfile import ModelFile
from fewbits.system import hardware
from fewbits.system.parallel import Progress, quietly

_TILE = 96  # latents on a side that the networks take at once, which bounds their memory


class Span(NamedTuple):
    """A tile along one axis."""

    read: slice  # with a border wide enough that no seam shows
    keep: slice  # the part of `read` without the border
    write: slice  # where that part belongs


def _spans(count: int, reach: int) -> Iterator[tuple[int, int, int, int]]:
    for start in range(0, count, _TILE):
        end = min(start + _TILE, count)
        yield max(start - reach, 0), start, end, min(end + reach, count)


class TiledVAE:
    """Pixels are [images, height, width, channels] from 0 to `peak`, and latents int32 likewise."""

    def __init__(self, file: ModelFile) -> None:
        hardware.share_the_cores()
        self.vae = VAE.read(file)

    def latent_shape(self, count: int, height: int, width: int) -> tuple[int, int, int, int]:
        return count, self.vae.latents_for(height), self.vae.latents_for(width), self.vae.z_channels

    def tiles(self, shape: tuple[int, ...]) -> Iterator[tuple[slice, list[Span], list[Span]]]:
        """Batches of images, with spans down and across them: in latents, then in pixels."""
        count, rows, columns = shape[:3]
        transform, batch = self.vae.transform, max(1, _TILE**2 // (rows * columns))
        axes = _spans(rows, transform.reach), _spans(columns, transform.reach)
        for first, *tile in itertools.product(range(0, count, batch), *axes):
            spans = []
            for unit, margin in ((1, 0), (transform.stride, transform.margin)):
                for outer, start, end, limit in tile:
                    stop = end * unit + margin * (end == limit)
                    keep = slice((start - outer) * unit, stop - outer * unit)
                    read = slice(outer * unit, limit * unit + margin)
                    spans.append(Span(read, keep, slice(start * unit, stop)))
            yield slice(first, first + batch), spans[:2], spans[2:]

    @torch.no_grad()
    def analyse(
        self,
        pixels: np.ndarray,
        level: int,
        effort: int,
        progress: Progress = quietly,
        peak: int = 255,
    ) -> np.ndarray:
        if effort not in range(MAX_EFFORT + 1):
            raise FewbitsError(f"the effort is {effort}; use 0 to {MAX_EFFORT}")
        if pixels.shape[3] > self.vae.channels:
            raise FewbitsError(
                "the image has colour and the model is grey; use a model trained on colour images"
            )
        pixels = np.broadcast_to(pixels, (*pixels.shape[:3], self.vae.channels))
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
    return torch.tensor(2 ** (level / LEVELS_PER_OCTAVE))
