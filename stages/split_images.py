"""Splits a set of images into training, validation and test images."""

from pathlib import Path

from fewbits.image.settings import Images
from fewbits.image.splitting import split
from fewbits.settings import Run
from stages import common


def main(run: Run, images: Images, folder: Path) -> None:
    split([images.path], images, run.split_seed, folder)


if __name__ == "__main__":
    common.run(main)
