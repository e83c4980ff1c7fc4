"""Codes the test and out-of-distribution images with the classical codecs."""

from pathlib import Path

import torch

from fewbits.data.parts import TRAIN, VALIDATION, Parts, pack_image
from fewbits.evaluation.image_baselines import mean_image, trials
from fewbits.evaluation.mosaics import batches
from fewbits.evaluation.quality import measure
from fewbits.evaluation.results import Fingerprint, ImageBaselines, Trial
from fewbits.image.settings import Images
from fewbits.system import records
from stages import common


def main(images: Images, split: Path, result: Path) -> None:
    torch.set_num_threads(1)  # The trials run side by side, and their figures must not vary.
    parts, loss, tested, splits = Parts.load(split), images.train.loss, {}, {}
    zero_rate = mean_image(parts.images(TRAIN))
    for name in parts.held_out:
        if name != VALIDATION:
            print(f"Coding {name!r}")
            files = batches(held_out := parts.images(name), images.test.one_stream)
            tested[name] = Fingerprint.of(map(pack_image, held_out), len(held_out))
            nothing = Trial("mean image", "", None, measure(zero_rate, files, loss))
            splits[name] = [nothing, *trials(files, loss)]
    records.write(result, ImageBaselines, ImageBaselines(parts.data, tested, splits))


if __name__ == "__main__":
    common.run(main)
