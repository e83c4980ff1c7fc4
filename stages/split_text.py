"""Splits the corpus into training, validation and test text."""

from pathlib import Path

from fewbits.settings import Run
from fewbits.text.settings import Text
from fewbits.text.splitting import split
from stages import common


def main(run: Run, text: Text, folder: Path) -> None:
    split([text.path], text, run.split_seed, folder)


if __name__ == "__main__":
    common.run(main, "text")
