"""Exact convolutions of int16 maps.

A map is [rows + 2, columns + 2, channels], with a frame around it and whole tiles of channels.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from fewbits.kernels.curves import nearest
from fewbits.kernels.dense import aligned, aligned_empty, padded, tiled
from fewbits.kernels.jit import inline, kernel
from fewbits.kernels.simd import TILE, multiply_eight, multiply_one
from fewbits.kernels.vector import WIDTH, Vector, larger, load, smaller, spread, store

PEAK = 32767
_ROW_TOTAL = 60000  # Weights whose sizes add up to little more than this cannot overflow a sum.


class Convolution(NamedTuple):
    weights: np.ndarray  # int16 [tiles, input pairs, TILE, 2]
    scales: np.ndarray  # float32, one for each output
    biases: np.ndarray  # float32
    size: int

    @classmethod
    def of(cls, weight: np.ndarray, bias: np.ndarray) -> Convolution:
        """From float64 [outputs, size, size, inputs], whose sums must be exact."""
        rows, spare = weight.reshape(len(weight), -1), (0, -len(weight) % TILE)
        sizes = np.abs(rows)
        steps = np.maximum(sizes.sum(1) / _ROW_TOTAL, sizes.max(1) / PEAK).clip(min=2.0**-40)
        scales, biases = (np.pad(each.astype(np.float32), spare) for each in (steps, bias))
        return cls(aligned(tiled(np.rint(rows / steps[:, None]))), scales, biases, weight.shape[1])

    def __call__(
        self,
        x: np.ndarray,
        stride: int = 1,
        gain: float = 1,
        bias_gain: float = 1,
        skip: np.ndarray | None = None,
        least: int = -PEAK,
    ) -> np.ndarray:
        """A map, from every window that fits into x. A size of 1 passes over the frame."""
        x = inside(x) if self.size == 1 else x
        down, across, step = x.strides
        rows, columns = ((side - self.size) // stride + 1 for side in x.shape[:2])
        shape = rows, columns, self.size, self.size * x.shape[2]
        windows = as_strided(x, shape, (down * stride, across * stride, down, step))
        out = new_map(rows, columns, len(self.scales))
        layer = self._replace(
            scales=self.scales * np.float32(gain), biases=self.biases * np.float32(bias_gain)
        )
        added = out[:0] if skip is None else skip
        _convolve(layer, _loose(windows), added, least, aligned_empty((8, TILE), np.int32), out)
        return out


def _loose(array: np.ndarray) -> np.ndarray:
    """Numba would compile again for windows that happen to be contiguous."""
    return as_strided(array, (*array.shape, 2), (*array.strides, 0))


def new_map(rows: int, columns: int, channels: int) -> np.ndarray:
    """With a frame of zeros, and nothing inside yet."""
    out = aligned_empty((rows + 2, columns + 2, padded(channels)), np.int16)
    out[:: rows + 1] = out[:, :: columns + 1] = 0
    return out


def widened(array: np.ndarray) -> np.ndarray:
    """With zeros up to whole tiles of channels."""
    spare = -array.shape[-1] % TILE
    return np.pad(array, [*[(0, 0)] * (array.ndim - 1), (0, spare)]) if spare else array


def inside(x: np.ndarray) -> np.ndarray:
    return x[1:-1, 1:-1]


def repeat_edges(x: np.ndarray) -> np.ndarray:
    """Into the frame."""
    x[0], x[-1] = x[1], x[-2]
    x[:, 0], x[:, -1] = x[:, 1], x[:, -2]
    return x


@inline
def put(x: np.ndarray, at: int, values: Vector, least: int) -> None:
    store(x, at, nearest(smaller(larger(values, spread(least)), spread(PEAK))))


@kernel
def _convolve(
    layer: Convolution,
    windows: np.ndarray,
    skip: np.ndarray,
    least: int,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    rows, columns, runs, length, _ = windows.shape
    channels = out.shape[2]
    for row in range(rows):
        for first in range(0, channels, TILE):
            weights, column = layer.weights[first * runs * length :], 0
            while column < columns:
                count, x = 8 if column + 8 <= columns else 1, windows[row, column:, :, :, 0]
                if count == 8:
                    multiply_eight(weights, length // 2, x, sums)
                else:
                    multiply_one(weights, length // 2, x, sums)
                for part in range(0, TILE, WIDTH):
                    scale, bias = load(layer.scales, first + part), load(layer.biases, first + part)
                    at = ((row + 1) * (columns + 2) + column + 1) * channels + first + part
                    for lane in range(count):
                        value = load(sums, lane * TILE + part) * scale + bias
                        put(out, at, value + load(skip, at) if len(skip) else value, least)
                        at += channels
                column += count
