"""Codes each held-out set with one cell's model, and decodes it again."""

import json
import sys
from pathlib import Path

from fewbits.base.modelfile import ModelFile
from fewbits.base.params import Params
from fewbits.data.images import load_part
from fewbits.data.sources import TEST
from fewbits.data.splits import Parts
from stages.common import run, write_json


def main(params: Params, branch: str, split: Path, model: Path, log: Path, result: Path) -> None:
    import torch  # A branch that is off never waits for PyTorch.

    from fewbits.evaluation.images import measure
    from fewbits.evaluation.quality import batches
    from fewbits.image.codec import ImageCodec

    torch.set_num_threads(params.run.threads)
    parts, test, rows = Parts.load(split), params.images(branch).test, []
    codec = ImageCodec(ModelFile.read(model), keep_model=False)
    for name in parts.held_out:
        files = batches(load_part(parts, name), test.one_stream)
        rows.append({"split": name, **measure(codec, files, test.effort, exhibit=name == TEST)})
        print(f"{name!r}: {rows[-1]['bpp']:.4f} bits per pixel at {rows[-1]['psnr']:.2f} dB")
    facts = {"model_id": codec.id, "model_bytes": len(codec.file.data)}
    write_json(result, {**facts, "rows": rows, "history": json.loads(log.read_bytes())})


if __name__ == "__main__":
    run(main, sys.argv[1])
