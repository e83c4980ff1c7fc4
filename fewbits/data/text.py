"""Splits text by whole files, cutting only large ones into long blocks. Bytes never change."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from fewbits.base.errors import FewbitsError
from fewbits.base.params import Split
from fewbits.data.splits import TRAIN, VALIDATION, Parts, Source, Unit, deal, describe, find_sources

MIN_BYTES = 4096
_BLOCKS = 40  # a single file becomes this many, so that the fractions are met to about 1%
_MAX_BLOCK = 1 << 25


def _blocks(sources: Sequence[Source], size: int) -> Iterator[tuple[Source, bytes]]:
    for source in sources:
        with source.path.open("rb") as file:
            while block := file.read(size):
                yield source, block


def split_text(roots: Sequence[Path], split: Split, seed: int, folder: Path) -> Parts:
    sources = find_sources(roots, split)
    total = sum(source.path.stat().st_size for source in sources if not source.part)
    if total < MIN_BYTES:
        raise FewbitsError(
            f"{', '.join(map(str, roots))} has {total} bytes of text to train on; "
            f"give at least {MIN_BYTES}"
        )
    size = min(-(-total // _BLOCKS), _MAX_BLOCK)
    units = [
        Unit(hashlib.sha256(block).digest(), len(block), source.part)
        for source, block in _blocks(sources, size)
    ]
    dealt = deal(units, split, seed)
    parts = describe(folder, sources, units, dealt)
    for name in (TRAIN, VALIDATION):
        if parts.sizes[parts.names.index(name)] < 2:
            raise FewbitsError(f"the {name} part has a single byte; give it more text")
    with ExitStack() as stack:
        outputs = {name: stack.enter_context(parts.path(name).open("wb")) for name in parts.names}
        for (_, block), name in zip(_blocks(sources, size), dealt, strict=True):
            outputs[name].write(block)
    return parts.save()


def read_spread(path: Path, limit: int, runs: int = 8) -> bytes:
    """The whole file, or `limit` bytes of it in a few evenly spread runs."""
    size = path.stat().st_size
    if size <= limit:
        return path.read_bytes()
    with path.open("rb") as file:
        pieces = []
        for run in range(runs):
            file.seek(run * size // runs)
            pieces.append(file.read((limit + run) // runs))
        return b"".join(pieces)
