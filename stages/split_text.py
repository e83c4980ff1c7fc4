"""Splits the corpus into training, validation and test text."""

from pathlib import Path

from fewbits.data.text import split_text
from fewbits.params import Params
from stages.common import run


def main(params: Params, folder: Path) -> None:
    split_text([params.text.path], params.text.split, params.run.seed, folder)


if __name__ == "__main__":
    run(main, "text")
