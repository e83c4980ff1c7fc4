"""The one way in which a command writes a file that the user names."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from fewbits.cli.streams import PIPE, Counted
from fewbits.errors import FewbitsError
from fewbits.system import files

_NOT_FOR_TERMINALS = "binary data is not written to a terminal; use -o FILE or a pipe"
_MAX_LINKS = 40


class _Terminal(Counted):
    def write(self, data: bytes) -> int:
        if b"\0" in data:
            raise FewbitsError(_NOT_FOR_TERMINALS)
        return super().write(data)


class Outputs:
    """Replaces only regular files, only with `force`, and never one that the command needs."""

    def __init__(self, force: bool, inputs: Iterable[str | Path], model: str | None = None) -> None:
        from fewbits.formats import store

        self._force, self._needed = force, dict[tuple[int, int], str]()
        self._protect([model, os.environ.get("FEWBITS_MODEL"), *store.copies()], "a model")
        self._protect((0 if name == PIPE else name for name in inputs), "an input")

    @contextlib.contextmanager
    def open(
        self, name: str, like: int | None = None, mode: int = 0o666, binary: bool = True
    ) -> Iterator[Counted]:
        """`like` and `mode` are as in files.atomic."""
        if name.endswith(os.sep):
            raise FewbitsError(f"{name} is a folder; name a file for the output")
        place = 1 if name == PIPE else _follow(Path(name))
        self._check(name, place)
        if isinstance(place, Path) and (place.is_file() or not place.exists()):
            with files.atomic(place, like, mode) as file:
                yield Counted(file)
                self._check(name, place)  # It may have appeared in the meantime.
            self._protect([place], "the output for an earlier file")
            return
        with _open_in_place(place) as stream:
            if binary and stream.isatty():
                raise FewbitsError(_NOT_FOR_TERMINALS)
            yield (_Terminal if stream.isatty() else Counted)(stream)
            stream.flush()

    def _protect(self, places: Iterable[str | Path | int | None], role: str) -> None:
        for place in places:
            if place is not None and (status := _storage(place)):
                self._needed[status.st_dev, status.st_ino] = role

    def _check(self, name: str, place: Path | int) -> None:
        if status := _storage(place):
            if role := self._needed.get((status.st_dev, status.st_ino)):
                subject = "standard output" if name == PIPE else name
                raise FewbitsError(f"{subject} is {role}; choose another name for the output")
            if isinstance(place, Path) and not self._force:
                raise FewbitsError(
                    f"{name} already exists; use -f to overwrite it, or choose another name"
                )


def _storage(place: str | Path | int) -> os.stat_result | None:
    """The status of a file or a disk. Pipes and terminals hold nothing that could be lost."""
    try:
        status = os.stat(place)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) or stat.S_ISBLK(status.st_mode) else None


def _follow(path: Path) -> Path | int:
    """Where links lead: to a path, or to a descriptor that is open already, as /dev/stdout does."""
    for _ in range(_MAX_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            return path
        if path.lstat().st_uid not in (0, os.geteuid()):  # It could aim us at any file of ours.
            raise FewbitsError(f"{path} is another user's link; name the file that it leads to")
        path = path.parent / path.readlink()
    raise FewbitsError(f"{path} is a loop of links; choose another name")


def _open_in_place(place: Path | int) -> contextlib.AbstractContextManager[IO[bytes]]:
    if place == 1 and sys.stdout:
        return contextlib.nullcontext(sys.stdout.buffer)
    return open(place, "wb", closefd=isinstance(place, Path))
