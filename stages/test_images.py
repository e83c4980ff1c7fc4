"""Codes each held-out set with one cell's model, and decodes it again."""

from pathlib import Path

from fewbits.data.parts import TEST, Parts
from fewbits.evaluation.results import ImageTest, Model
from fewbits.image.codec.api import ImageCodec
from fewbits.image.settings import Images
from fewbits.modelfile import ModelFile
from fewbits.settings import Run
from fewbits.system import records
from fewbits.training.history import History
from stages import common


def main(run: Run, images: Images, split: Path, model: Path, log: Path, result: Path) -> None:
    import torch  # A branch that is off never waits for PyTorch.

    from fewbits.evaluation.images import measure
    from fewbits.evaluation.quality import batches

    torch.set_num_threads(run.threads)
    parts, codec, splits = Parts.load(split), ImageCodec(ModelFile.read(model), False), {}
    for name in parts.held_out:
        files = batches(parts.images(name), images.test.one_stream)
        splits[name] = found = measure(codec, files, images.test.effort, name == TEST)
        print(f"{name!r}: {found.real.bpp:.4f} bits per pixel at {found.real.psnr:.2f} dB")
    facts = Model(codec.id, len(codec.model.data), records.read(log, History))
    records.write(result, ImageTest, ImageTest(facts, splits))


if __name__ == "__main__":
    common.run(main)
