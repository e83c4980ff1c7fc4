"""Inputs and outputs as zstd treats them: files or pipes, and nothing overwritten by accident."""

import contextlib
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import click

from fewbits.base import files
from fewbits.base.console import EXPECTED, explain
from fewbits.base.errors import FewbitsError
from fewbits.base.transfer import read_up_to, write_all

PIPE = "-"
_NOT_FOR_TERMINALS = "binary data is not written to a terminal; use -o FILE or a pipe"


class Counted:
    """Counts the bytes that pass through a file."""

    def __init__(self, file: BinaryIO | None) -> None:
        self.file, self.count = file, 0

    def read(self, size: int = -1) -> bytes:
        data = read_up_to(self.file, sys.maxsize if size < 0 else size) if self.file else b""
        self.count += len(data)
        return data

    def write(self, data: bytes) -> None:
        self.count += len(data)
        if self.file:
            write_all(self.file, data)

    def status(self) -> os.stat_result | None:
        """That of a regular file; a pipe has no size or permissions to pass on."""
        status = os.fstat(self.file.fileno()) if self.file else None
        return status if status and stat.S_ISREG(status.st_mode) else None


class _Terminal(Counted):
    def write(self, data: bytes) -> None:
        if b"\0" in data:
            raise FewbitsError(_NOT_FOR_TERMINALS)
        super().write(data)


class _WholeWrites(io.FileIO):
    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._raw = io.FileIO(descriptor, "w", closefd=False)

    def write(self, data: Any, /) -> int:
        write_all(self._raw, data)
        return len(data)


def guard_standard_output() -> None:
    """Python's own drops the rest of a short write under PYTHONUNBUFFERED, and otherwise may meet
    a full disk only on its way out."""
    if (out := sys.stdout) and out is sys.__stdout__:
        whole = _WholeWrites(out.fileno())
        sys.stdout = io.TextIOWrapper(whole, out.encoding, out.errors, write_through=True)


def for_each(names: Sequence[str], work: Callable[[str, Any], None]) -> None:
    """Opens each input for `work`. A bad one is reported, and fails the command at the end."""
    failed = False
    for name in names:
        try:
            if name == PIPE and sys.stdin.isatty():
                raise FewbitsError("standard input is a terminal; name a file, or pipe data in")
            with click.open_file(name, "rb") as file:
                work(name, Counted(file))  # type: ignore[arg-type]
        except BrokenPipeError:
            raise
        except EXPECTED as error:
            click.echo(f"fewbits: {explain(error, label(name))}", err=True)
            failed = True
    if failed:
        sys.exit(1)


def label(name: str) -> str:
    return "(pipe)" if name == PIPE else name


def refuse_existing(path: Path, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise FewbitsError(f"{path} already exists; use -f to overwrite it, or choose another name")


@contextlib.contextmanager
def output(name: str, source: Counted, force: bool, binary: bool) -> Iterator[Any]:
    path, like = Path(name), source.status()
    if name == PIPE:
        if binary and sys.stdout.isatty():
            raise FewbitsError(_NOT_FOR_TERMINALS)
        yield (_Terminal if sys.stdout.isatty() else Counted)(sys.stdout.buffer)
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():  # /dev/null or a named pipe must not be replaced.
        with path.open("wb") as file:
            yield Counted(file)
    else:
        if like and path.exists() and os.path.samestat(like, path.stat()):
            raise FewbitsError("the output is the input itself; choose another name")
        refuse_existing(path, force)
        with files.atomic(path, like) as partial:
            yield Counted(partial)
            refuse_existing(path, force)  # It may have appeared in the meantime.


@contextlib.contextmanager
def progress_bar(total: int | None, quiet: bool, unit: str = "B") -> Iterator[Callable[[int], Any]]:
    if quiet or not sys.stderr.isatty():
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, unit_scale=True, leave=False, delay=0.3) as bar:
        yield bar.update
