"""Codes each held-out set with one cell's model, and decodes it again."""

from pathlib import Path

from fewbits.data.parts import TEST, Parts
from fewbits.evaluation.images import measure
from fewbits.evaluation.mosaics import batches
from fewbits.evaluation.results import ImageTest, Model
from fewbits.image.settings import Images
from fewbits.modelfile import ModelFile
from fewbits.system import records
from fewbits.training.history import History
from stages import common


def main(images: Images, split: Path, weights: Path, log: Path, result: Path) -> None:
    parts, model, splits = Parts.load(split), ModelFile.read(weights), {}
    for name in parts.held_out:
        files = batches(parts.images(name), images.test.one_stream)
        splits[name] = found = measure(model, files, images.test.effort, name == TEST)
        print(f"{name!r}: {found.real.bpp:.4f} bits per pixel at {found.real.psnr:.2f} dB")
    facts = Model(model.id.hex(), len(model.data), model.portable, records.read(log, History))
    records.write(result, ImageTest, ImageTest(facts, splits))


if __name__ == "__main__":
    common.run(main)
