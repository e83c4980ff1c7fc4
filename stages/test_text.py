"""Codes each held-out text with every method, and decodes it again."""

from pathlib import Path

from fewbits.data.parts import Parts
from fewbits.evaluation.results import Model, TextTest
from fewbits.evaluation.text import measure
from fewbits.modelfile import ModelFile
from fewbits.system import records
from fewbits.text.settings import Text
from fewbits.training.history import History
from stages import common


def main(text: Text, split: Path, weights: Path, log: Path, result: Path) -> None:
    parts, model, corpora = Parts.load(split), ModelFile.read(weights), {}
    for name in parts.held_out:
        data = parts.text(name, text.test.max_bytes)
        print(f"Coding {name!r}: {len(data):,} bytes")
        corpora[name] = measure(model, name, data)
    facts = Model(model.id.hex(), len(model.data), model.portable, records.read(log, History))
    records.write(result, TextTest, TextTest(facts, corpora))


if __name__ == "__main__":
    common.run(main, "text")
