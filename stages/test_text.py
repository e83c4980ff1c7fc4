"""Codes each held-out text with every method, and decodes it again."""

from pathlib import Path

from fewbits.data.parts import Parts
from fewbits.evaluation.results import Model, TextTest
from fewbits.evaluation.text import measure
from fewbits.modelfile import ModelFile
from fewbits.system import records
from fewbits.text.codec.api import TextCodec
from fewbits.text.settings import Text
from fewbits.training.history import History
from stages import common


def main(text: Text, split: Path, model: Path, log: Path, result: Path) -> None:
    parts, codec, corpora = Parts.load(split), TextCodec(ModelFile.read(model), False), {}
    for name in parts.held_out:
        data = parts.text(name, text.test.max_bytes)
        print(f"Coding {name!r}: {len(data):,} bytes")
        corpora[name] = measure(codec, name, data)
    facts = Model(codec.id, len(codec.model.data), records.read(log, History))
    records.write(result, TextTest, TextTest(facts, corpora))


if __name__ == "__main__":
    common.run(main, "text")
