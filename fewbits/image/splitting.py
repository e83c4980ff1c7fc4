"""Splits a set of images, as a viewer would show them."""

from collections.abc import Sequence
from pathlib import Path

from fewbits.data.image_files import read_images
from fewbits.data.image_splitting import split_with
from fewbits.data.parts import Parts
from fewbits.image.settings import Images


def split(roots: Sequence[Path], branch: Images, seed: int, folder: Path) -> Parts:
    return split_with(read_images, roots, branch.split, branch.test.max_pixels, seed, folder)
