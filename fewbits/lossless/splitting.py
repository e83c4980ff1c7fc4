"""Splits a set of images, each at its own depth."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fewbits.data.image_files import read_file
from fewbits.data.image_splitting import split_with
from fewbits.data.parts import Parts
from fewbits.lossless.settings import Lossless
from fewbits.rasters import arrays, reading
from fewbits.rasters.stack import Stack


def _images(stacks: Sequence[Stack]) -> list[np.ndarray]:
    """Fewer than 8 bits become a byte's range, as the classical codecs would read them."""
    widened = (
        s.colours() * (255 // s.top) if s.top < 255 and s.palette is None else s.colours()
        for s in stacks
    )
    return [page for pages in widened for page in pages]


def read_exactly(path: Path) -> list[np.ndarray]:
    """Each as uint8, uint16 or int16 [height, width, 1 to 4]."""
    return read_file(
        path,
        lambda data: _images(reading.read(data)),
        lambda array: list(arrays.stack_of(array)[0].samples),
    )


def split(roots: Sequence[Path], branch: Lossless, seed: int, folder: Path) -> Parts:
    return split_with(read_exactly, roots, branch.split, branch.test.max_pixels, seed, folder)
