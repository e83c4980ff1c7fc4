"""What splitting text and images have in common: finding files, and dealing them into parts."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fewbits.base.errors import FewbitsError
from fewbits.base.params import Split

TRAIN, VALIDATION, TEST = PARTS = "train", "validation", "test"
_IDX_ENDING = "-images-idx3-ubyte"
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}


class Source(NamedTuple):
    path: Path
    part: str | None  # for a ready-made part, or an out-of-distribution set's name


class Unit(NamedTuple):
    """A file, a block or an image: the least that goes to one part as a whole."""

    digest: bytes
    size: int
    part: str | None


@dataclass(frozen=True)
class Parts:
    """A folder with a file for each part, and split.json to describe them."""

    folder: Path
    names: list[str]  # PARTS, then the out-of-distribution sets
    sizes: list[int]  # bytes of text, or numbers of images
    digest: str  # of the data as it was read
    starter: bool  # whether it is all public data that came with the project

    def path(self, name: str) -> Path:
        return self.folder / f"{self.names.index(name)}.bin"

    @property
    def held_out(self) -> list[str]:
        return [name for name, size in zip(self.names[1:], self.sizes[1:], strict=True) if size]

    def facts(self) -> dict[str, object]:
        sizes = dict(zip(self.names, self.sizes, strict=True))
        return {"digest": self.digest, "starter": self.starter, "sizes": sizes}

    def save(self) -> "Parts":
        facts = {key: value for key, value in asdict(self).items() if key != "folder"}
        (self.folder / "split.json").write_text(json.dumps(facts, indent=2))
        sizes = (f"{name!r} {size:,}" for name, size in zip(self.names, self.sizes, strict=True))
        print(f"Split: {', '.join(sizes)}", file=sys.stderr)
        return self

    @classmethod
    def load(cls, folder: Path) -> "Parts":
        return cls(folder, **json.loads((folder / "split.json").read_text()))


def list_files(root: Path) -> list[Path]:
    """A file, or the files under a folder, in a fixed order and without hidden ones."""
    if root.is_file():
        return [root]
    if not root.is_dir():
        raise FewbitsError(f"{root} is not a file or a folder; check the path to the data")
    found = []
    for folder, subfolders, names in os.walk(root, onerror=_fail):
        subfolders[:] = filter(_wanted, subfolders)
        found += [Path(folder, name) for name in filter(_wanted, names)]
    return sorted(path for path in found if path.is_file())


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _CLUTTER


def _fail(error: OSError) -> None:
    raise error


def find_sources(roots: Iterable[Path], split: Split) -> list[Source]:
    sources = []
    for root in roots:
        for path in list_files(root):
            inside = path.relative_to(root).as_posix()  # "." when the root is itself a file
            foreign = inside.partition("/")[0] if "/" in inside else path.stem
            foreign = os.fsencode(foreign).decode(errors="replace").removesuffix(_IDX_ENDING)
            patterns = (
                (split.validation_files, VALIDATION),
                (split.test_files, TEST),
                (split.ood_files, f"{foreign} (ood)" if foreign in PARTS else foreign),
            )
            matches = (part for glob, part in patterns if glob and fnmatchcase(inside, glob))
            sources.append(Source(path, next(matches, None) if path != root else None))
    return sources


def deal(units: Sequence[Unit], split: Split, seed: int) -> list[str]:
    """Each unit's part. Equal units stay together, and never train if one of them is held out."""
    given = {unit.digest: unit.part for unit in units if unit.part}
    given |= {unit.digest: TEST for unit in units if unit.part == TEST}
    sizes: dict[bytes, int] = {}
    for unit in units:
        if unit.digest not in given:
            sizes[unit.digest] = sizes.get(unit.digest, 0) + unit.size
    free, total = sorted(sizes), sum(sizes.values())
    free = [free[i] for i in np.random.default_rng(seed).permutation(len(free))]
    for part, fraction in ((TEST, split.test), (VALIDATION, split.validation)):
        wanted = 0 if part in given.values() else fraction * total
        taken = 0
        # Stop at whichever is nearer the fraction, but never leave a part empty.
        while free and wanted and (not taken or taken + sizes[free[-1]] / 2 < wanted):
            taken += sizes[free[-1]]
            given[free.pop()] = part
    parts = [unit.part or given.get(unit.digest, TRAIN) for unit in units]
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
        with source.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    return bool(known) and all(digest(source) in known for source in sources)


def describe(
    folder: Path, sources: Sequence[Source], units: Sequence[Unit], parts: Sequence[str]
) -> Parts:
    sizes = dict.fromkeys(PARTS, 0)
    for unit, part in zip(units, parts, strict=True):
        sizes[part] = sizes.get(part, 0) + unit.size
    folder.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256(b"".join(unit.digest for unit in units)).hexdigest()
    return Parts(folder, list(sizes), list(sizes.values()), digest, _is_starter(sources))
