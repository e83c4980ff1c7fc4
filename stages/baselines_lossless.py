"""Codes each held-out set at each maximum error with the classical codecs."""

from pathlib import Path

from fewbits.data.parts import VALIDATION, Parts, pack_image
from fewbits.evaluation import exact
from fewbits.evaluation.exact_baselines import BASELINES
from fewbits.evaluation.mosaics import batches
from fewbits.evaluation.results import Fingerprint, LosslessBaselines
from fewbits.lossless.settings import Lossless
from fewbits.system import records
from stages import common


def main(lossless: Lossless, split: Path, result: Path) -> None:
    parts, tested, sizes = Parts.load(split), {}, []
    for name in parts.held_out:
        if name != VALIDATION:
            print(f"Coding {name!r}")
            files = batches(held_out := parts.images(name), lossless.test.one_stream)
            tested[name] = Fingerprint.of(map(pack_image, held_out), len(held_out))
            sizes += exact.sizes(BASELINES, name, files, lossless.max_errors)
    records.write(result, LosslessBaselines, LosslessBaselines(parts.data, tested, sizes))


if __name__ == "__main__":
    common.run(main, "lossless")
