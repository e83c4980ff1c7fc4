"""Finding the files of a data set, and accounting for those that cannot be read."""

import os
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from fewbits.data.archives import plain_name
from fewbits.data.parts import PARTS, TEST, VALIDATION
from fewbits.errors import FewbitsError
from fewbits.settings import Split
from fewbits.system.console import printable

_IDX_ENDING = "-images-idx3-ubyte"
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "__pycache__"}
_TOLERATED = 1 / 20


class Source(NamedTuple):
    path: Path
    size: int  # on disk, when it was found
    part: str | None  # for a ready-made part, or an out-of-distribution set's name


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
    return sorted(filter(Path.is_file, found), key=lambda path: (plain_name(path), path))


def _wanted(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _CLUTTER


def _fail(error: OSError) -> None:
    raise error


def find_sources(roots: Iterable[Path], split: Split) -> list[Source]:
    return [
        Source(path, path.stat().st_size, _part(path.relative_to(root), split))
        for root in roots
        for path in list_files(root)
    ]


def _part(inside: Path, split: Split) -> str | None:
    if not inside.parts:  # The root is itself a file.
        return None
    foreign = inside.parts[0] if len(inside.parts) > 1 else plain_name(inside).stem
    foreign = os.fsencode(foreign).decode(errors="replace").removesuffix(_IDX_ENDING)
    for glob, part in (
        (split.validation_files, VALIDATION),
        (split.test_files, TEST),
        (split.ood_files, f"{foreign} (ood)" if foreign in PARTS else foreign),
    ):
        if glob and any(
            fnmatchcase(each.as_posix(), glob) for each in (inside, plain_name(inside))
        ):
            return part
    return None


class Omissions:
    """The files that were left out. A few are normal in a real folder, and many are a mistake."""

    def __init__(self) -> None:
        self._errors: list[FewbitsError] = []
        self._amount = 0

    def add(self, error: FewbitsError, amount: int = 1) -> None:
        print(printable(f"Left out {error}"), file=sys.stderr)
        self._errors.append(error)
        self._amount += amount

    def settle(self, amount_read: int) -> None:
        count = f"{len(self._errors):,} file{'s' * (len(self._errors) != 1)}"
        if self._amount > _TOLERATED * (self._amount + amount_read):
            raise FewbitsError(
                f"over a twentieth of the data cannot be read, in {count}, "
                f"such as {self._errors[0]}"
            )
        if self._errors:
            print(f"Left out {count} in all.", file=sys.stderr)
