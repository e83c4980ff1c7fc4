"""Splits the corpus into training, validation and test text."""

from pathlib import Path

from fewbits.base.params import Params
from fewbits.data.text import split_text
from stages.common import run


def main(params: Params, folder: Path) -> None:
    split_text([params.text.path], params.text.split, params.run.seed, folder)


if __name__ == "__main__":
    run(main, "text")
