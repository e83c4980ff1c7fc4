"""Turns the trained network into the exact integer model that does all the coding."""

from pathlib import Path

from fewbits.base import files
from fewbits.base.modelfile import ModelFile
from fewbits.base.params import Params
from fewbits.data.sources import VALIDATION
from fewbits.data.splits import Parts
from fewbits.data.text import read_spread
from fewbits.text.export import PRACTICE_BYTES, export
from stages.common import run


def main(params: Params, split: Path, weights: Path, model: Path) -> None:
    network = ModelFile.read(weights)
    practice = read_spread(Parts.load(split).path(VALIDATION), PRACTICE_BYTES)
    files.write(model, export(network.config, network.tensors, practice).data)


if __name__ == "__main__":
    run(main, "text")
