"""Trains the weights that the lossless engine starts from."""

from pathlib import Path

from fewbits.data.parts import Parts
from fewbits.lossless.settings import Lossless
from fewbits.settings import Run
from fewbits.system import files, records
from fewbits.system.startup import torch_for_training
from fewbits.training.history import History
from stages import common


def main(run: Run, lossless: Lossless, split: Path, weights: Path, log: Path) -> None:
    with torch_for_training(run.threads):
        from fewbits.lossless.training import train

        model, history = train(Parts.load(split), lossless, run, common.checkpoints())
    files.write(weights, model.data)
    records.write(log, History, history)


if __name__ == "__main__":
    common.run(main, "lossless")
