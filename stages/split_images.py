"""Splits a set of images into training, validation and test images."""

import sys
from pathlib import Path

from fewbits.base.params import Params
from fewbits.data.images import split_images
from stages.common import run


def main(params: Params, branch: str, folder: Path) -> None:
    section = params.images(branch)
    split_images([section.path], section.split, params.run.seed, section.test.max_pixels, folder)


if __name__ == "__main__":
    run(main, sys.argv[1])
