"""Codes each held-out text with every method, and decodes it again."""

from pathlib import Path

from fewbits.base.modelfile import ModelFile
from fewbits.base.params import Params
from fewbits.data.splits import Parts
from fewbits.data.text import read_spread
from fewbits.evaluation.text import measure
from fewbits.text.codec import TextCodec
from stages.common import run, write_json


def main(params: Params, split: Path, model: Path, result: Path) -> None:
    parts, codec = Parts.load(split), TextCodec(ModelFile.read(model), keep_model=False)
    corpora = {}
    for name in parts.held_out:
        data = read_spread(parts.path(name), params.text.test.max_bytes)
        print(f"Coding {name!r}: {len(data):,} bytes")
        corpora[name] = measure(codec, name, data)
    write_json(
        result, {"model_id": codec.id, "model_bytes": len(codec.file.data), "corpora": corpora}
    )


if __name__ == "__main__":
    run(main, "text")
