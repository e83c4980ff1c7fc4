"""Where latents lie in an image, and how a large one is cut into overlapping tiles."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

SIDE = 96  # the most latents on a side that the networks take at once, which bounds their memory


class Span(NamedTuple):
    """A tile along one axis."""

    read: slice  # with a border wide enough that no seam shows
    keep: slice  # the part of `read` without the border
    write: slice  # where that part belongs


Tile = tuple[slice, list[Span], list[Span]]  # images; down and across in latents; and in pixels


def tiles(
    shape: tuple[int, ...], stride: int, margin: int, reach: int, height: int, batch: int
) -> Iterator[Tile]:
    """Of latents with this shape, each with up to `batch` images and `height` rows."""
    count, rows, columns = shape[:3]
    axes = _spans(rows, height, reach), _spans(columns, SIDE, reach)
    for first, *tile in itertools.product(range(0, count, batch), *axes):
        spans = []
        for unit, extra in ((1, 0), (stride, margin)):
            for outer, start, end, limit in tile:
                stop = end * unit + extra * (end == limit)
                keep = slice((start - outer) * unit, stop - outer * unit)
                read = slice(outer * unit, limit * unit + extra)
                spans.append(Span(read, keep, slice(start * unit, stop)))
        yield slice(first, first + batch), spans[:2], spans[2:]


def _spans(count: int, side: int, reach: int) -> Iterator[tuple[int, int, int, int]]:
    for start in range(0, count, side):
        end = min(start + side, count)
        yield max(start - reach, 0), start, end, min(end + reach, count)
