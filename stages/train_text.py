"""Trains the text network."""

from pathlib import Path

from fewbits.data.parts import Parts
from fewbits.settings import Run
from fewbits.system import files, records
from fewbits.system.startup import torch_for_training
from fewbits.text.settings import Text
from fewbits.training.history import History
from stages import common


def main(run: Run, text: Text, split: Path, weights: Path, log: Path) -> None:
    with torch_for_training(run.threads):
        from fewbits.text.training import train

        network, history = train(Parts.load(split), text, run, common.checkpoints())
    files.write(weights, network.data)
    records.write(log, History, history)


if __name__ == "__main__":
    common.run(main, "text")
