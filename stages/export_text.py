"""Turns the trained network into the model that does all the coding."""

from pathlib import Path

from fewbits.data.parts import Parts
from fewbits.modelfile import ModelFile
from fewbits.system import files
from fewbits.text.export import export
from fewbits.text.settings import Text
from stages import common


def main(text: Text, split: Path, weights: Path, model: Path) -> None:
    files.write(model, export(ModelFile.read(weights), Parts.load(split), text.keep_bytes).data)


if __name__ == "__main__":
    common.run(main, "text")
