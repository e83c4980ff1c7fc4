"""An image model that is ready to code: pixels to latents to bare payloads, and back."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from fewbits.base import hardware
from fewbits.base.errors import FormatError
from fewbits.base.modelfile import ModelFile
from fewbits.base.parallel import Progress, ordered_map, quietly
from fewbits.image import entropy
from fewbits.image.body import LEVELS_PER_OCTAVE
from fewbits.image.rounding import choose_integers
from fewbits.vae.network import VAE, to_tensor

_TILE = 96  # latents on a side that the networks take at once, which bounds their memory
_STRIP = 64  # the most rows of latents in one stream
_SMALL = 4096  # An image with fewer positions is not worth two threads.


class Span(NamedTuple):
    """A tile along one axis."""

    read: slice  # with a border wide enough that no seam shows
    keep: slice  # the part of `read` without the border
    write: slice  # where that part belongs


def _spans(count: int, reach: int) -> Iterator[tuple[int, int, int, int]]:
    for start in range(0, count, _TILE):
        end = min(start + _TILE, count)
        yield max(start - reach, 0), start, end, min(end + reach, count)


class ImageModel:
    """Pixels are uint8 [images, height, width, channels], and latents int32 in the same order."""

    def __init__(self, file: ModelFile) -> None:
        hardware.share_the_cores()
        self.file = file
        self.vae = VAE.read(file)
        self.coder = entropy.LatentCoder(file)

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
        self, pixels: np.ndarray, level: int, effort: int, progress: Progress = quietly
    ) -> np.ndarray:
        z = np.empty(self.latent_shape(*pixels.shape[:3]), np.int32)
        for batch, (down, across), (high, wide) in self.tiles(z.shape):
            x = to_tensor(pixels[batch, high.read, wide.read])
            tile = choose_integers(self.vae, x, _gain(level), effort).permute(0, 2, 3, 1)
            tile = tile[:, down.keep, across.keep].nan_to_num()
            z[batch, down.write, across.write] = tile.clamp(-entropy.MAX_LATENT, entropy.MAX_LATENT)
            progress(pixels[batch, high.write, wide.write, 0].size)
        return z

    @torch.no_grad()
    def synthesise(
        self, z: np.ndarray, level: int, height: int, width: int, channels: int
    ) -> np.ndarray:
        pixels = np.empty((len(z), height, width, channels), np.uint8)
        for batch, (down, across), (high, wide) in self.tiles(z.shape):
            tile = torch.from_numpy(z[batch, down.read, across.read].astype(np.float32))
            x = self.vae.transform.synthesise(tile.permute(0, 3, 1, 2), _gain(level))
            x = x.mean(1, keepdim=True) if channels < x.shape[1] else x
            x = x.mul_(255).round_().nan_to_num_().clamp_(0, 255).byte().permute(0, 2, 3, 1)
            target = pixels[batch, high.write, wide.write]
            target[...] = x[:, high.keep, wide.keep][:, : target.shape[1], : target.shape[2]]
        return pixels

    @staticmethod
    def strips(shape: tuple[int, ...]) -> list[slice]:
        """Part of the format: the runs of latent rows that are coded apart, on separate threads."""
        _, rows, columns, _ = shape
        height = rows if rows * columns < _SMALL else min(_STRIP, -(-rows // 2))
        return [slice(top, min(top + height, rows)) for top in range(0, rows, height)]

    def encode(self, z: np.ndarray) -> list[bytes]:
        return list(ordered_map(lambda rows: self.coder.encode(z[:, rows]), self.strips(z.shape)))

    def decode(self, payloads: list[bytes], shape: tuple[int, ...]) -> np.ndarray:
        if np.prod(shape) > entropy.MAX_RATIO * sum(map(len, payloads)):
            raise FormatError.damaged("it claims more pixels than its payload can hold")
        shapes = [(shape[0], rows.stop - rows.start, *shape[2:]) for rows in self.strips(shape)]
        jobs = zip(payloads, shapes, strict=True)
        strips = list(ordered_map(lambda job: self.coder.decode(*job), jobs))
        return np.concatenate(strips, 1, out=np.empty(shape, np.int32))


def _gain(level: int) -> torch.Tensor:
    return torch.tensor(2 ** (level / LEVELS_PER_OCTAVE))
