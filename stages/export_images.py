"""Turns one cell's trained β-VAE into the model that does all the coding."""

from pathlib import Path

from fewbits.image.export import export
from fewbits.modelfile import ModelFile
from fewbits.system import files
from stages import common


def main(weights: Path, model: Path) -> None:
    files.write(model, export(ModelFile.read(weights)).data)


if __name__ == "__main__":
    common.run(main)
