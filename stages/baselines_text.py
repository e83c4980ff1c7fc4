"""Codes each held-out text with the classical compressors."""

from pathlib import Path

from fewbits.base.params import Params
from fewbits.data.sources import TRAIN
from fewbits.data.splits import Parts
from fewbits.data.text import read_spread
from fewbits.evaluation.text_baselines import PRIMER_BYTES, baselines, round_trip, size_row
from stages.common import run, write_json


def main(params: Params, split: Path, result: Path) -> None:
    parts, rows = Parts.load(split), []
    codecs = baselines(read_spread(parts.path(TRAIN), PRIMER_BYTES))
    for corpus in parts.held_out:
        data = read_spread(parts.path(corpus), params.text.test.max_bytes)
        for name, codec in codecs.items():
            rows.append(size_row(corpus, name, len(round_trip(name, codec, data).coded), data))
    write_json(result, {"data": parts.facts(), "rows": rows})


if __name__ == "__main__":
    run(main, "text")
