"""Trains the β-VAE of one cell of the grid."""

from pathlib import Path

from fewbits.data.parts import Parts
from fewbits.image.settings import Images
from fewbits.settings import Run
from fewbits.system import files, records
from fewbits.system.startup import torch_for_training
from fewbits.training.history import History
from stages import common


def main(
    run: Run, images: Images, beta: float, z: int, split: Path, weights: Path, log: Path
) -> None:
    with torch_for_training(run.threads):
        from fewbits.image.training import train

        network, history = train(Parts.load(split), images, run, beta, z, common.checkpoints())
    files.write(weights, network.data)
    records.write(log, History, history)


if __name__ == "__main__":
    common.run(main)
