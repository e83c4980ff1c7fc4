"""The wavefront: 16 rows advance together, each two columns behind the one above.

So a vector holds one quantity of 16 pixels, and any neighbour of theirs is one load away. A lane
that ends its row crosses a margin, and goes on 16 rows further down.
"""

from typing import NamedTuple

import numpy as np

from fewbits.kernels.dense import aligned_zeros
from fewbits.kernels.jit import inline
from fewbits.kernels.vector import WIDTH, Vector, load, store

LANES, SKEW, MARGIN = WIDTH, 2, 6
CHANNELS = 3
# The planes. Each of the first three is followed by those of the other channels.
VALUE, ERROR, LEVEL = range(0, 3 * CHANNELS, CHANNELS)
HITS, COLOUR, STRETCH, PLANES = range(3 * CHANNELS, 3 * CHANNELS + 4)
_ROW, _TIMES = 2 * LANES, 16  # A plane has the 16 rows above too, and this many steps are kept.

_OFFSETS = [(up, right) for up in range(5) for right in range(-4, 5) if right < SKEW * up]
# Rows up and columns to the right, of the pixel itself and then of its neighbours from the nearest.
NEAR = np.array([(0, 0), *sorted(_OFFSETS, key=lambda o: (o[0] ** 2 + o[1] ** 2, o))[:32]])
HERE, WEST, NORTH, NORTH_WEST, NORTH_EAST = range(5)


class Front(NamedTuple):
    ring: np.ndarray  # float32 [_TIMES × PLANES × _ROW]
    carry: np.ndarray  # float32 [delay, PLANES × LANES]: on its way to the 16 rows below
    places: np.ndarray  # int64 [len(NEAR)]: where each neighbour's first plane is in the ring
    rows: np.ndarray  # int32 [LANES]
    columns: np.ndarray  # int32 [LANES]: in the margin from the tile's width on, or below 0
    period: int  # steps in a row, with its margin


def start(width: int) -> Front:
    period, lanes = max(width + MARGIN, LANES * SKEW), np.arange(LANES, dtype=np.int32)
    delay = period - LANES * SKEW + 1
    return Front(
        aligned_zeros(_TIMES * PLANES * _ROW, np.float32),
        aligned_zeros(delay * PLANES * LANES, np.float32).reshape(delay, -1),
        np.zeros(len(NEAR), np.int64),
        lanes,
        -SKEW * lanes - 1,
        period,
    )


def steps_for(front: Front, height: int, width: int) -> int:
    bands, lane = divmod(height - 1, LANES)
    return bands * front.period + SKEW * lane + width


@inline
def arrive(front: Front, step: int) -> None:
    for near in range(len(NEAR)):
        up, right = NEAR[near]
        front.places[near] = ((step + right - SKEW * up) % _TIMES) * PLANES * _ROW + LANES - up
    for lane in range(LANES):
        wraps = front.columns[lane] + 1 == front.period - MARGIN // 2
        front.columns[lane] += 1 - front.period * wraps
        front.rows[lane] += LANES * wraps


@inline
def leave(front: Front, step: int) -> None:
    delay = len(front.carry)
    outgoing, incoming = front.carry[step % delay], front.carry[(step + 1) % delay]
    for plane in range(PLANES):
        store(outgoing, plane * LANES, look(front, plane, HERE))
        store(front.ring, place(front, plane, HERE) - LANES, load(incoming, plane * LANES))


@inline
def place(front: Front, plane: int, near: int) -> int:
    return int(front.places[np.uint64(near)]) + plane * _ROW


@inline
def look(front: Front, plane: int, near: int) -> Vector:
    return load(front.ring, place(front, plane, near))


@inline
def put(front: Front, plane: int, values: Vector) -> None:
    store(front.ring, place(front, plane, HERE), values)


@inline
def one(front: Front, plane: int, near: int, lane: int) -> int:
    """A lane's whole number."""
    return int(front.ring[np.uint64(place(front, plane, near) + lane)])


@inline
def put_one(front: Front, plane: int, lane: int, value: int) -> None:
    front.ring[np.uint64(place(front, plane, HERE) + lane)] = value
