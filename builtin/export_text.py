"""Rounds the network, and teaches the three mixers on text that the network has not seen."""

import random
import sys
from pathlib import Path

import numpy as np

from fewbits.modelfile import ModelFile
from fewbits.text import export
from fewbits.text.engine import mixer, settings, tree
from fewbits.text.engine.settings import NEVER, Setting
from fewbits.text.rounding import exact_twin

_LESSONS, _SIZES = 160, (4_000, 12_000, 30_000)
_FAVOURED = "*.log", "long.*", "*.csv", "books.txt", "prose.txt", "de.txt", "c.txt", "xml.txt"


def _lessons(tuning: Path) -> list[bytes]:
    rng, paths = random.Random(0), sorted(tuning.iterdir())
    paths = [path for path in paths if path.stat().st_size > 200_000]
    paths += [path for pattern in _FAVOURED for path in sorted(tuning.glob(pattern))]
    texts = (rng.choice(paths).read_bytes() for _ in range(_LESSONS))
    return [text[rng.randrange(len(text) // 2) :][: rng.choice(_SIZES)] for text in texts]


def _teach(model: ModelFile, setting: Setting, lessons: list[bytes]) -> export.Weights:
    """The mean of the later lessons' weights, so that the last one has no special say."""
    weights, kept = mixer.untrained(setting.inputs), []
    for number, text in enumerate(lessons):
        phase = setting.phases[-1 if number % 3 == 0 else 0]._replace(end=NEVER)
        ranked = number % 3 == 0 and setting.ranked_from < NEVER
        ranking = tree.ranking(np.frombuffer(text, np.uint8)) if ranked else b""
        weights = export.practise(model, setting._replace(phases=(phase,)), weights, text, ranking)
        kept.append(weights)
    later = kept[len(kept) // 2 :]
    return {n: np.mean([each[n] for each in later], 0).round().astype(np.int16) for n in weights}


def main(network: Path, tuning: Path, result: Path) -> None:
    model, lessons = exact_twin(ModelFile.read(network)), _lessons(tuning)
    learned = {setting: _teach(model, setting, lessons) for setting in settings.SETTINGS}
    result.write_bytes(export.with_mixers(model, learned).data)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
