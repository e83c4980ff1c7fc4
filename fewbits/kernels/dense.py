"""Exact integer matrix products, shared by the text network and the image prior."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewbits.kernels.jit import inline, routine
from fewbits.kernels.simd import TILE, multiply_eight, multiply_four, multiply_one
from fewbits.modelfile import ModelFile
from fewbits.units import SCALE_BITS

FIRST_WEIGHT, FIRST_OUTPUT, PAIRS, TILES = range(4)  # columns of Layers.layout; pairs of inputs
LIMIT = 1 << 24  # outputs saturate here, so that adding a few of them stays inside int32


class Layers(NamedTuple):
    """Affine layers of any sizes in flat arrays, so that one compiled kernel serves every model."""

    weights: np.ndarray  # int16, for each layer [tiles, input pairs, TILE, 2]
    scales: np.ndarray  # int32, one for each output, in units of 2^-SCALE_BITS
    biases: np.ndarray  # int32, one for each output
    layout: np.ndarray  # int64 [layers, 4]
    sums: np.ndarray  # int32 [8, TILE], scratch: see for_thread

    def for_thread(self) -> Layers:
        return self._replace(sums=np.zeros_like(self.sums))


def padded(outputs: int) -> int:
    """The columns that an array needs to receive, or to feed, this many values."""
    return -(-outputs // TILE) * TILE


def tiled(matrix: np.ndarray) -> np.ndarray:
    """Whole numbers [outputs, inputs], as the products want them."""
    matrix = np.pad(matrix.astype(np.int16), ((0, -len(matrix) % TILE), (0, matrix.shape[1] % 2)))
    pairs = np.ascontiguousarray(matrix).view(np.int32).reshape(len(matrix) // TILE, TILE, -1)
    return pairs.swapaxes(1, 2).ravel().view(np.int16)


def read_layers(model: ModelFile, shapes: Sequence[tuple[str, int, int]]) -> Layers:
    """Checks and packs the layers given as (name, outputs, inputs)."""
    weights, scales, biases, layout = [], [], [], []
    first_weight = first_output = 0
    for name, outputs, inputs in shapes:
        spare, pairs, tiles = -outputs % TILE, -(-inputs // 2), padded(outputs) // TILE
        weights.append(tiled(model.integers(f"{name}.weight", (outputs, inputs), -32767, 32767)))
        scales.append(np.pad(model.integers(f"{name}.scale", (outputs,), 0, 2**31 - 1), (0, spare)))
        biases.append(np.pad(model.integers(f"{name}.bias", (outputs,), -LIMIT, LIMIT), (0, spare)))
        layout.append((first_weight, first_output, pairs, tiles))
        first_weight, first_output = first_weight + weights[-1].size, first_output + tiles * TILE
    return Layers(
        aligned(np.concatenate(weights)),
        np.concatenate(scales),
        np.concatenate(biases),
        np.array(layout, np.int64),
        np.zeros((8, TILE), np.int32),
    )


def aligned_zeros(size: int, dtype: np.typing.DTypeLike) -> np.ndarray:
    return _on_a_line(np.zeros(size * np.dtype(dtype).itemsize + 64, np.uint8)).view(dtype)


def aligned_empty(shape: tuple[int, ...], dtype: np.typing.DTypeLike) -> np.ndarray:
    raw = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return _on_a_line(raw).view(dtype).reshape(shape)


def aligned(array: np.ndarray) -> np.ndarray:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def _on_a_line(raw: np.ndarray) -> np.ndarray:
    """A vector load across two cache lines takes twice as long."""
    return raw[-raw.ctypes.data % 64 :][: len(raw) - 64]


@inline
def clamp(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


@routine
def affine(layers: Layers, layer: int, x: np.ndarray, out: np.ndarray, lanes: int) -> None:
    """Applies one layer to the first `lanes` rows of x (int16), writing those of out (int32)."""
    first_weight, first_output, pairs, tiles = layers.layout[layer]
    for tile in range(tiles):
        weights = layers.weights[first_weight + tile * pairs * TILE * 2 :]
        scales = layers.scales[first_output + tile * TILE :]
        biases = layers.biases[first_output + tile * TILE :]
        lane = 0
        while lane < lanes:
            # Several lanes share each load of the weights.
            count = 8 if lane + 8 <= lanes else 4 if lane + 4 <= lanes else 1
            if count == 8:
                multiply_eight(weights, pairs, x[lane:], layers.sums)
            elif count == 4:
                multiply_four(weights, pairs, x[lane:], layers.sums)
            else:
                multiply_one(weights, pairs, x[lane:], layers.sums)
            for row in range(count):
                _rescale(layers.sums[row], scales, biases, out[lane + row, tile * TILE :])
            lane += count


@inline
def _rescale(sums: np.ndarray, scales: np.ndarray, biases: np.ndarray, out: np.ndarray) -> None:
    for i in range(TILE):
        value = ((int(sums[i]) * int(scales[i])) >> SCALE_BITS) + int(biases[i])
        out[i] = clamp(value, -LIMIT, LIMIT)
