"""Codes the test and out-of-distribution images with the classical codecs."""

import sys
from pathlib import Path

from fewbits.base.params import Params
from fewbits.data.images import load_part
from fewbits.data.sources import TRAIN, VALIDATION
from fewbits.data.splits import Parts
from fewbits.evaluation.image_baselines import curves, mean_image
from fewbits.evaluation.quality import batches, measure
from stages.common import run, write_json


def main(params: Params, branch: str, split: Path, result: Path) -> None:
    parts, rows = Parts.load(split), []
    zero_rate = mean_image(load_part(parts, TRAIN))
    for name in parts.held_out:
        if name != VALIDATION:
            print(f"Coding {name!r}")
            files = batches(load_part(parts, name), params.images(branch).test.one_stream)
            found = [{"method": "mean image", **measure(zero_rate, files)}, *curves(files)]
            rows += [{"split": name, **row} for row in found]
    write_json(result, {"data": parts.facts(), "rows": rows})


if __name__ == "__main__":
    run(main, sys.argv[1])
