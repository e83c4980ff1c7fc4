"""Trains the β-VAE of one cell of the grid."""

import sys
from pathlib import Path

from fewbits.base import files
from fewbits.base.params import Params
from fewbits.base.startup import torch_for_training
from fewbits.data.splits import Parts
from stages.common import checkpoints, run, write_json


def main(
    params: Params, branch: str, beta: float, z: int, split: Path, model: Path, log: Path
) -> None:
    with torch_for_training(params.run.threads):
        from fewbits.training.image import train

        vae, history = train(
            Parts.load(split), params.images(branch), params.run, beta, z, checkpoints()
        )
    files.write(model, vae.export().data)
    write_json(log, history)


if __name__ == "__main__":
    run(main, sys.argv[1])
