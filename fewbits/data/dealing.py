"""What splitting text and images have in common: dealing the data into parts."""

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fewbits.data.parts import PARTS, TEST, TRAIN, VALIDATION, DataSet
from fewbits.data.sources import Source
from fewbits.errors import FewbitsError
from fewbits.settings import Split


class Unit(NamedTuple):
    """A file, a block or an image: the least that goes to one part as a whole."""

    digest: bytes
    size: int
    part: str | None


def originals(units: Sequence[Unit]) -> list[int]:
    """The indices of the units that count. Of copies, that is one in each set that is tested; or
    else one that is for validation; or else the first."""
    first = {(unit.digest, unit.part): index for index, unit in reversed(list(enumerate(units)))}
    tested = {digest for digest, part in first if part not in (None, VALIDATION)}
    return sorted(
        index
        for (digest, part), index in first.items()
        if not (part == VALIDATION and digest in tested)
        and not (part is None and (digest in tested or (digest, VALIDATION) in first))
    )


def deal(units: Sequence[Unit], split: Split, seed: int) -> list[str | None]:
    """Each unit's part, or None for a copy. Ready-made parts keep all that they are given."""
    sizes = {units[i].digest: units[i].size for i in originals(units) if not units[i].part}
    free, total = sorted(sizes), sum(sizes.values())
    free = [free[i] for i in np.random.default_rng(seed).permutation(len(free))]
    chosen = dict.fromkeys(free, TRAIN)
    for part, fraction in ((TEST, split.test), (VALIDATION, split.validation)):
        if not fraction or any(unit.part == part for unit in units):
            continue
        taken = 0
        while free and taken + sizes[free[-1]] / 2 < fraction * total:  # whichever is nearer
            taken += sizes[free[-1]]
            chosen[free.pop()] = part
        if free and not taken:  # Its first unit would overshoot, so it takes the best fit.
            best = min(reversed(free), key=lambda digest: abs(sizes[digest] - fraction * total))
            chosen[best] = part
            free.remove(best)
    parts = [unit.part or chosen.pop(unit.digest, None) for unit in units]
    if TRAIN not in parts or VALIDATION not in parts:
        raise FewbitsError(
            f"the data is too small to split: it has {len(sizes)} distinct pieces to share between "
            "training, validation and test; add more"
        )
    return parts


def _is_starter(sources: Sequence[Source]) -> bool:
    """By content, so that a user's file is private in whichever folder it lies."""
    listing = Path("data/SHA256SUMS")
    known = set(listing.read_text().split()) if listing.is_file() else set()

    def digest(source: Source) -> str:
        with contextlib.suppress(OSError), source.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return ""

    return bool(known) and all(digest(source) in known for source in sources)


def describe(
    sources: Sequence[Source], units: Sequence[Unit], parts: Sequence[str | None]
) -> DataSet:
    sizes = dict.fromkeys(PARTS, 0)
    for unit, part in zip(units, parts, strict=True):
        if part:
            sizes[part] = sizes.get(part, 0) + unit.size
    digest = hashlib.sha256(b"".join(unit.digest for unit in units)).hexdigest()
    return DataSet(digest, _is_starter(sources), sizes)
