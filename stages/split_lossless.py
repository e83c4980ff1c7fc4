"""Splits a set of images into training, validation and test images, with their samples exact."""

from pathlib import Path

from fewbits.lossless.settings import Lossless
from fewbits.lossless.splitting import split
from fewbits.settings import Run
from stages import common


def main(run: Run, lossless: Lossless, folder: Path) -> None:
    split([lossless.path], lossless, run.split_seed, folder)


if __name__ == "__main__":
    common.run(main, "lossless")
