"""The twin of Gated.features: latents as the map that its corrections read."""

import numpy as np

from fewbits.image.networks.layout import (
    BEND_OFFSETS,
    BEND_SPACINGS,
    BENT_CHANNELS,
    MAX_BEND,
    MAX_SIZE,
    MAX_VALUE,
    ONE,
)
from fewbits.kernels.convolution import PEAK, new_map, put, widened
from fewbits.kernels.curves import log2, magnitude, within
from fewbits.kernels.dense import clamp
from fewbits.kernels.jit import inline, kernel
from fewbits.kernels.vector import WIDTH, Vector, larger, load, smaller, spread

_LN_2 = 0.6931471805599453
_BENDS = len(BEND_SPACINGS) * BENT_CHANNELS  # a vector for each spacing


def count(z_channels: int) -> int:
    """In the float network."""
    return 2 * z_channels + len(BEND_SPACINGS) * min(z_channels, BENT_CHANNELS)


def arranged(weight: np.ndarray, z_channels: int) -> np.ndarray:
    """Weights [outputs, count] for the map's channels, where each kind fills whole vectors."""
    values, sizes, bends = np.split(weight, [z_channels, 2 * z_channels], 1)
    bends = widened(bends.reshape(len(weight), len(BEND_SPACINGS), -1))[..., :BENT_CHANNELS]
    return np.hstack([widened(values), widened(sizes), bends.reshape(len(weight), -1)])


def describe(z: np.ndarray, inverse: np.ndarray, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """Maps of the features of float32 [rows, columns, whole tiles], and of z × unit."""
    rows, columns, channels = z.shape
    maps = new_map(rows, columns, 2 * channels + _BENDS), new_map(rows, columns, channels)
    _describe(z, inverse, float(unit), *maps)
    return maps


@kernel
def _describe(
    z: np.ndarray, inverse: np.ndarray, unit: float, features: np.ndarray, plain: np.ndarray
) -> None:
    rows, columns, channels = z.shape
    for row in range(rows):
        for column in range(columns):
            out, latents = features[row + 1, column + 1], plain[row + 1, column + 1]
            for c in range(0, channels, WIDTH):
                value = load(z[row, column], c)
                size = log2(spread(1) + smaller(magnitude(value), spread(MAX_SIZE)))
                put(out, c, within(value * load(inverse, c), MAX_VALUE * ONE), -PEAK)
                put(out, channels + c, size * spread(_LN_2 * ONE), 0)
                put(latents, c, value * spread(unit), -PEAK)
            for n, spacing in enumerate(BEND_SPACINGS):
                put(out, 2 * channels + n * WIDTH, _bends(z, row, column, spacing), -PEAK)


@inline
def _bends(z: np.ndarray, row: int, column: int, spacing: int) -> Vector:
    own, found = load(z[row, column], 0), spread(0)
    for down, right in BEND_OFFSETS:
        y, x = spacing * down, spacing * right
        bend = (_first(z, row + y, column + x) + _first(z, row - y, column - x)) * spread(0.5) - own
        found += bend * larger(spread(MAX_BEND) - magnitude(bend), spread(0))
    return found * spread(ONE / MAX_BEND)


@inline
def _first(z: np.ndarray, row: int, column: int) -> Vector:
    """Of the nearest position inside."""
    rows, columns, channels = z.shape
    return load(z, (clamp(row, 0, rows - 1) * columns + clamp(column, 0, columns - 1)) * channels)
