"""What the network is told about a sample. Sizes are in units of the local error, so that one
network serves every depth."""

import numpy as np

from fewbits.kernels.curves import magnitude, nearest, rough_log2, squashed
from fewbits.kernels.jit import inline, routine
from fewbits.kernels.vector import Vector, larger, load, smaller, spread, store
from fewbits.lossless.engine import fit
from fewbits.lossless.engine.fit import Fit
from fewbits.lossless.engine.front import (
    CHANNELS,
    ERROR,
    HERE,
    HITS,
    LANES,
    LEVEL,
    NEAR,
    NORTH,
    NORTH_EAST,
    VALUE,
    WEST,
    Front,
    look,
)
from fewbits.lossless.engine.mixture import is_positive
from fewbits.lossless.engine.work import GREY, GUESSES, NETWORKS, TAPS, Tile

_ERRORS = 17  # taps whose errors are inputs too
_UNIT_TAPS = 10
_LEAST_UNIT = 0.25
NUDGE = 2.0**-8  # keeps the fits' sums from fading to nothing where the image is flat


def _taps(network: int) -> list[tuple[int, int]]:
    """Each as a channel and a neighbour, the most telling first."""
    if network == GREY:
        return [(0, near) for near in range(1, TAPS + 1)]
    costs = {
        (channel, near): near * (1 if channel == network else 1.3 if channel < network else 3.1)
        for channel in range(CHANNELS)
        for near in range(channel >= network, len(NEAR))
    }
    return sorted(costs, key=costs.__getitem__)[:TAPS]


TAP_LIST = np.array([_taps(network) for network in range(NETWORKS)])


@inline
def _base(front: Front, channel: int) -> Vector:
    return (look(front, VALUE + channel, WEST) + look(front, VALUE + channel, NORTH)) * spread(0.5)


@inline
def _bounded(x: Vector, tile: Tile) -> Vector:
    return smaller(larger(x, spread(0)), spread(tile.top))


@routine
def predict(front: Front, wide: Fit, work: np.void, tile: Tile, channel: int, network: int) -> None:
    taps, unit = TAP_LIST[network], spread(0)
    for tap in range(TAPS):
        value = look(front, VALUE + taps[tap, 0], taps[tap, 1])
        store(work["taps"], tap * LANES, value - _base(front, taps[tap, 0]) + spread(NUDGE))
    for tap in range(_UNIT_TAPS):
        unit = unit + magnitude(look(front, ERROR + taps[tap, 0], taps[tap, 1]))
    level = (
        look(front, LEVEL + channel, WEST) + look(front, LEVEL + channel, NORTH_EAST)
    ) * spread(0.25)
    store(
        work["unit"],
        0,
        unit * spread(0.5 / _UNIT_TAPS) + level + spread(_LEAST_UNIT * (1 + tile.error)),
    )
    base = _base(front, channel)
    store(work["base"], 0, base)
    store(work["prediction"], 0, _bounded(base + fit.predict(wide, channel, work["taps"]), tile))


@inline
def _add(work: np.void, count: int, x: Vector) -> int:
    store(work["inputs"], count * LANES, x)
    return count + 1


@inline
def _parity(x: Vector) -> Vector:
    """Subsampled colours, enlargements and sensors' mosaics repeat every second pixel."""
    return x - nearest(x * spread(0.5) - spread(0.25)) * spread(2) - spread(0.5)


@routine
def describe(
    front: Front, close: Fit, work: np.void, tile: Tile, channel: int, network: int
) -> None:
    taps, unit, prediction = TAP_LIST[network], load(work["unit"], 0), load(work["prediction"], 0)
    scale, log_unit, n = spread(1) / unit, rough_log2(unit), 0
    for tap in range(TAPS):
        other, near = taps[tap]
        if other == channel:
            centre = prediction
        elif other < channel and near != HERE:
            centre = look(front, VALUE + other, HERE)
        else:
            centre = _base(front, other)
        n = _add(
            work, n, squashed((look(front, VALUE + other, near) - centre) * scale) * spread(0.5)
        )
    for tap in range(_ERRORS):
        n = _add(work, n, squashed(look(front, ERROR + taps[tap, 0], taps[tap, 1]) * scale))
    for other in range(CHANNELS):
        level = look(front, LEVEL + other, WEST) + look(front, LEVEL + other, NORTH_EAST)
        n = _add(work, n, squashed(level * scale) - spread(1))
    second = load(work["base"], 0) + fit.predict(close, channel, work["taps"])
    n = _add(work, n, squashed((second - prediction) * scale * spread(2)))
    n = _add(work, n, log_unit * spread(0.5))
    n = _add(work, n, prediction * spread(2 / (tile.top + 1)) - spread(1))
    n = _add(work, n, spread(2) / (spread(1) + prediction * scale))
    n = _add(work, n, spread(2) / (spread(1) + (spread(tile.top) - prediction) * scale))
    n = _add(work, n, squashed(spread(tile.error) * scale))
    n = _add(work, n, load(front.columns, 0) * spread(2 / tile.samples.shape[1]) - spread(1))
    for lane in range(LANES):
        work["inputs"][n * LANES + lane] = np.int32(front.rows[lane]) % np.int32(tile.page)
    n = _add(work, n, load(work["inputs"], n * LANES) * spread(2 / tile.page) - spread(1))
    n = _add(work, n, _parity(load(front.columns, 0)))
    n = _add(work, n, _parity(load(front.rows, 0)))
    n = _add(work, n, load(work["refused"], 0))
    n = _add(work, n, look(front, HITS, WEST))
    n = _add(work, n, look(front, HITS, NORTH) + look(front, HITS, NORTH_EAST) - spread(1))
    n = _add(work, n, look(front, HITS, HERE) * spread(channel > 0))
    n = _add(work, n, spread(1))
    for guess in range(GUESSES):
        value = load(work["guesses"], guess * LANES)
        present = is_positive(value + spread(1))
        n = _add(work, n, present * squashed((value - prediction) * scale) * spread(0.5))
        record = (spread(1) + load(work["runs"], guess * LANES)) / (
            spread(1) + load(work["misses"], guess * LANES)
        )
        n = _add(work, n, present * rough_log2(record) * spread(0.5))
        n = _add(work, n, present * (share_of(work, value) * spread(4) - spread(0.5)))


@inline
def share_of(work: np.void, value: Vector) -> Vector:
    """Of the guesses, that have this value."""
    others = spread(0)
    for guess in range(GUESSES):
        others = others + smaller(
            magnitude(load(work["guesses"], guess * LANES) - value), spread(1)
        )
    return spread(1) - others * spread(1 / GUESSES)
