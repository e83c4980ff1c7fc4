"""Turns the trained network into the model that does all the coding."""

from pathlib import Path

from fewbits.data.parts import Parts
from fewbits.modelfile import ModelFile
from fewbits.system import files
from fewbits.text.export import export
from stages import common


def main(split: Path, weights: Path, model: Path) -> None:
    files.write(model, export(ModelFile.read(weights), Parts.load(split)).data)


if __name__ == "__main__":
    common.run(main)
