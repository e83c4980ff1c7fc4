"""Splits text by whole files, cutting only large ones into long blocks. Bytes never change."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from io import BufferedRandom
from pathlib import Path

from fewbits.data.archives import copy_plain, is_packed
from fewbits.data.dealing import Unit, deal, describe, originals
from fewbits.data.parts import TRAIN, VALIDATION, Parts
from fewbits.data.sources import Omissions, Source, find_sources
from fewbits.errors import FewbitsError
from fewbits.settings import Branch

MIN_BYTES = 4096
_BLOCKS = 40  # a single file becomes this many, so that the fractions are met to about 1%
_MAX_BLOCK = 1 << 25
_USUAL_RATIO = 10  # stands in for that of a packed file that cannot be read


def _gather(sources: Sequence[Source], spool: BufferedRandom) -> list[tuple[int, Unit]]:
    """Reads each file once, into the spool. Returns where each distinct one starts, and what it
    is. Whatever happens to the files after that changes nothing."""
    found, omissions = [], Omissions()
    for source in sources:
        start = spool.tell()
        try:
            copy_plain(source.path, source.size, spool)
        except FewbitsError as error:
            usual = source.size * (_USUAL_RATIO if is_packed(source.path) else 1)
            omissions.add(error, max(usual, spool.tell() - start))
            continue
        spool.seek(start)
        digest = hashlib.file_digest(spool, "sha256").digest()
        found.append((start, Unit(digest, spool.tell() - start, source.part)))
    omissions.settle(sum(unit.size for _, unit in found))
    return [found[index] for index in originals([unit for _, unit in found])]


def _blocks(
    spool: BufferedRandom, files: Sequence[tuple[int, Unit]], size: int
) -> Iterator[tuple[str | None, bytes]]:
    for start, file in files:
        spool.seek(start)
        for left in range(file.size, 0, -size):
            yield file.part, spool.read(min(size, left))


def split(roots: Sequence[Path], branch: Branch, seed: int, folder: Path) -> Parts:
    sources = find_sources(roots, branch.split)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as spool, ExitStack() as stack:
        files = _gather(sources, spool)
        total = sum(file.size for _, file in files if not file.part)
        if total < MIN_BYTES:
            raise FewbitsError(
                f"{', '.join(map(str, roots))} has {total} bytes of text to train on, not counting "
                f"copies; give at least {MIN_BYTES}"
            )
        size = min(-(-total // _BLOCKS), _MAX_BLOCK)
        units = [
            Unit(hashlib.sha256(block).digest(), len(block), part)
            for part, block in _blocks(spool, files, size)
        ]
        dealt = deal(units, branch.split, seed)
        parts = Parts(folder, describe(sources, units, dealt))
        for name in (TRAIN, VALIDATION):
            if parts.data.sizes[name] < 2:
                raise FewbitsError(f"the {name} part has a single byte; give it more text")
        outputs = {
            name: stack.enter_context(parts.path(name).open("wb")) for name in parts.data.sizes
        }
        for (_, block), part in zip(_blocks(spool, files, size), dealt, strict=True):
            if part:
                outputs[part].write(block)
    return parts.save()
