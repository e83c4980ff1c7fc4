"""Codes each held-out text with the classical compressors."""

from pathlib import Path

from fewbits.data.parts import TRAIN, Parts
from fewbits.evaluation.results import Fingerprint, TextBaselines, TextSize
from fewbits.evaluation.text_baselines import PRIMER_BYTES, baselines, round_trip
from fewbits.system import records
from fewbits.text.settings import Text
from stages import common


def main(text: Text, split: Path, result: Path) -> None:
    parts, sizes, tested = Parts.load(split), [], {}
    codecs = baselines(parts.text(TRAIN, PRIMER_BYTES))
    for corpus in parts.held_out:
        data = parts.text(corpus, text.test.max_bytes)
        tested[corpus] = Fingerprint.of([data], len(data))
        for name, codec in codecs.items():
            sizes.append(
                TextSize(corpus, name, len(round_trip(name, codec, data).coded), len(data))
            )
    records.write(result, TextBaselines, TextBaselines(parts.data, tested, sizes))


if __name__ == "__main__":
    common.run(main, "text")
