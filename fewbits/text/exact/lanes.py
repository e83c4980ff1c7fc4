"""Cutting a text into lanes that advance together, and a walk into slices."""

from collections.abc import Iterator

import numpy as np

from fewbits.coding.stream import Streams
from fewbits.kernels.jit import inline
from fewbits.system.parallel import Progress

_SLICE = 1 << 15  # bytes coded between returns to Python


def cut_lanes(size: int, count: int) -> np.ndarray:
    """The bounds of `count` runs of nearly equal length. Lane i is text[bounds[i]:bounds[i + 1]],
    and no lane is longer than the one before."""
    lanes = np.arange(count + 1)
    return lanes * (size // count) + np.minimum(lanes, size % count)


@inline
def still_going(bounds: np.ndarray, step: int, count: int) -> int:
    """How many of the first `count` lanes have a byte at this step."""
    while count and bounds[count - 1] + step >= bounds[count]:
        count -= 1
    return count


def slices(bounds: np.ndarray, streams: Streams, progress: Progress) -> Iterator[tuple[int, int]]:
    """Runs of steps. Between them, progress is reported and a damaged payload is given up."""
    lengths = np.diff(bounds)
    longest, steps = int(lengths[0]), -(-_SLICE // len(lengths))
    for first in range(0, longest, steps):
        yield first, min(first + steps, longest)
        streams.refuse_overrun()
        progress(int((lengths - first).clip(0, steps).sum()))
