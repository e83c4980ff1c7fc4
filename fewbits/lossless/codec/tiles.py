"""Cuts an image into tiles that are coded side by side, each by an engine of its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewbits.errors import FormatError
from fewbits.formats import fields
from fewbits.rasters.drawings import DRAWING, busy_share
from fewbits.system.transfer import Source

MAX_WIDTH, MAX_TILES = 4096, 1024
_MAX_AREA, _MAX_BUSY = 1 << 23, 1 << 20  # pixels of a tile, and those unlike their neighbours
_WORTH_SHARING = 40_000  # busy pixels
Place = tuple[slice, slice]


class Grid(NamedTuple):
    height: int  # of a tile
    width: int

    def places(self, rows: int, columns: int) -> Iterator[Place]:
        for top in range(0, rows, self.height):
            for left in range(0, columns, self.width):
                yield (
                    slice(top, min(top + self.height, rows)),
                    slice(left, min(left + self.width, columns)),
                )

    def pack(self) -> bytes:
        return fields.varint(self.height - 1) + fields.varint(self.width - 1)

    @classmethod
    def read(cls, source: Source, rows: int, columns: int) -> Grid:
        grid = cls(
            *(1 + fields.read_varint(source, n - 1) for n in (rows, min(columns, MAX_WIDTH)))
        )
        if -(-rows // grid.height) * -(-columns // grid.width) > MAX_TILES:
            raise FormatError.damaged("it has too many tiles")
        return grid


def plan(samples: np.ndarray, page: int) -> Grid:
    """A drawing is quick, and gains most from staying whole. Others get an even number of tiles,
    whatever the machine. A stack is cut between its pages, unless they are too few."""
    rows, columns = samples.shape[:2]
    share, across = busy_share(samples), -(-columns // MAX_WIDTH)
    busy = share * rows * columns
    count = 1 + int(max(rows * columns / _MAX_AREA, busy / _MAX_BUSY))
    if count > 1 or (busy > _WORTH_SHARING and share >= DRAWING):
        count += count % 2
    height = -(-rows // -(-count // across))
    return Grid(height if height < 4 * page else -(-height // page) * page, -(-columns // across))
