"""Codes the test and out-of-distribution images with the classical codecs."""

from pathlib import Path

from fewbits.data.parts import TRAIN, VALIDATION, Parts
from fewbits.evaluation.image_baselines import mean_image, trials
from fewbits.evaluation.quality import batches, measure
from fewbits.evaluation.results import ImageBaselines, Trial
from fewbits.image.settings import Images
from fewbits.system import records
from stages import common


def main(images: Images, split: Path, result: Path) -> None:
    parts, splits = Parts.load(split), {}
    zero_rate = mean_image(parts.images(TRAIN))
    for name in parts.held_out:
        if name != VALIDATION:
            print(f"Coding {name!r}")
            files = batches(parts.images(name), images.test.one_stream)
            splits[name] = [
                Trial("mean image", "", None, measure(zero_rate, files)),
                *trials(files),
            ]
    records.write(result, ImageBaselines, ImageBaselines(parts.data, splits))


if __name__ == "__main__":
    common.run(main)
