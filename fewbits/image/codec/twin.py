"""Pixels to latents and back by a transform's exact twin, on every core and with no PyTorch."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from fewbits.image.codec import grid
from fewbits.image.codec.description import gain_of
from fewbits.image.exact import gated
from fewbits.image.exact.fixed import MAX_LATENT
from fewbits.image.limits import DEFAULT_EFFORT
from fewbits.modelfile import ModelFile
from fewbits.system.parallel import Progress, ordered_map, quietly, thread_count

if TYPE_CHECKING:
    from fewbits.image.codec.tiles import TiledVAE

_HEIGHTS = 16, 64  # of a tile, in latents. No result depends on them.
_CORRECTION = 0.7
_WORKING_BYTES = 30 << 20


def transform_of(model: ModelFile) -> TiledTwin | TiledVAE:
    return model.part(TiledTwin) if model.config.get("transform") == "gated" else _float(model)


def _float(model: ModelFile) -> TiledVAE:
    from fewbits.image.codec.tiles import TiledVAE

    return model.part(TiledVAE)


class TiledTwin:
    """As TiledVAE."""

    def __init__(self, model: ModelFile) -> None:
        self.model, self.twin = model, gated.Gated(model)
        self.channels = self.twin.channels
        # Once glibc has freed so much at once, it reuses the maps' pages and stops asking for new.
        np.empty(_WORKING_BYTES, np.uint8)

    def latent_shape(self, count: int, height: int, width: int) -> tuple[int, int, int, int]:
        return count, -(-height // gated.STRIDE), -(-width // gated.STRIDE), self.twin.z_channels

    def _tiles(self, shape: tuple[int, ...], reach: int) -> Iterator[grid.Tile]:
        least, most = _HEIGHTS
        height = min(max(-(-shape[1] // thread_count()), least), most)
        return grid.tiles(shape, gated.STRIDE, 0, reach, height, batch=1)

    def analyse(
        self, pixels: np.ndarray, level: int, effort: int, progress: Progress, peak: int
    ) -> np.ndarray:
        if effort > DEFAULT_EFFORT:
            return _float(self.model).analyse(pixels, level, effort, progress, peak)
        y = np.empty(self.latent_shape(*pixels.shape[:3]), np.float32)
        if not effort or "loss" in self.model.config:
            self._fill(y, pixels, level, peak, progress, lambda _, new: new)
        else:
            # The decoder's filter moves the picture. Analysing its result shows where to.
            self._fill(y, pixels, level, peak, quietly, lambda _, new: new)
            decoded = self.synthesise(y, level, np.empty(pixels.shape, pixels.dtype), peak)
            self._fill(y, decoded, level, peak, progress, _corrected)
        z = y.view(np.int32)
        for image, row in np.ndindex(y.shape[:2]):  # In place, as they take more than the pixels.
            z[image, row] = np.rint(y[image, row]).clip(-MAX_LATENT, MAX_LATENT)
        return z

    def _fill(
        self,
        y: np.ndarray,
        pixels: np.ndarray,
        level: int,
        peak: int,
        progress: Progress,
        join: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> None:
        """Joins what y holds to the latents of these pixels."""

        def work(tile: grid.Tile) -> int:
            batch, (down, across), (high, wide) = tile
            read, place = pixels[batch.start, high.read, wide.read], (down.keep, across.keep)
            old = y[batch.start, down.write, across.write]
            old[...] = join(old, self.twin.analyse(read, gain_of(level), peak, place))
            return int(pixels[batch, high.write, wide.write, 0].size)

        for done in ordered_map(work, self._tiles(y.shape, gated.ENCODER_REACH)):
            progress(done)

    def synthesise(self, z: np.ndarray, level: int, pixels: np.ndarray, peak: int) -> np.ndarray:
        def work(tile: grid.Tile) -> None:
            batch, (down, across), (high, wide) = tile
            latents, target = z[batch.start, down.read, across.read], pixels[batch.start]
            x = self.twin.synthesise(latents, gain_of(level), peak, (down.keep, across.keep))
            if pixels.shape[3] < self.channels:
                x = (x.sum(2, np.int32, keepdims=True) + 1) // 3
            target = target[high.write, wide.write]
            target[...] = x[: len(target), : target.shape[1]]

        list(ordered_map(work, self._tiles(z.shape, gated.DECODER_REACH)))
        return pixels


def _corrected(wanted: np.ndarray, reached: np.ndarray) -> np.ndarray:
    return np.asarray(wanted + np.float32(_CORRECTION) * (np.rint(wanted) - reached))
