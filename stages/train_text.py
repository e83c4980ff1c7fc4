"""Trains the recurrent network."""

from pathlib import Path

from fewbits.base import files
from fewbits.base.modelfile import ModelFile
from fewbits.base.params import Params
from fewbits.base.startup import torch_for_training
from fewbits.data.splits import Parts
from stages.common import checkpoints, run, write_json


def main(params: Params, split: Path, weights: Path, log: Path) -> None:
    with torch_for_training(params.run.threads):
        from fewbits.training.text import train

        network, history = train(Parts.load(split), params.text, params.run, checkpoints())
    files.write(weights, ModelFile.build("text", network.config, network.arrays()).data)
    write_json(log, history)


if __name__ == "__main__":
    run(main, "text")
