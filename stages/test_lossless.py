"""Codes each held-out set at each maximum error, and decodes it again."""

from pathlib import Path

from fewbits import builtin
from fewbits.data.parts import VALIDATION, Parts
from fewbits.evaluation import exact
from fewbits.evaluation.lossless import as_exact
from fewbits.evaluation.mosaics import batches
from fewbits.evaluation.results import BUILTIN, OURS, LosslessTest, Model
from fewbits.lossless.settings import Lossless
from fewbits.modelfile import ModelFile
from fewbits.system import records
from fewbits.training.history import History
from stages import common


def main(lossless: Lossless, split: Path, weights: Path, log: Path, result: Path) -> None:
    parts, model, sizes = Parts.load(split), ModelFile.read(weights), []
    codecs = {OURS: as_exact(model), BUILTIN: as_exact(builtin.load("lossless"))}
    for name in parts.held_out:
        if name != VALIDATION:
            print(f"Coding {name!r}")
            files = batches(parts.images(name), lossless.test.one_stream)
            sizes += exact.sizes(codecs, name, files, lossless.max_errors)
    facts = Model(model.id.hex(), len(model.data), model.portable, records.read(log, History))
    records.write(result, LosslessTest, LosslessTest(facts, sizes))


if __name__ == "__main__":
    common.run(main, "lossless")
