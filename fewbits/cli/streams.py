"""Inputs as zstd treats them, files or pipes, and the progress of their bytes."""

import contextlib
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, cast

import click

from fewbits.errors import FewbitsError
from fewbits.system.console import EXPECTED, explain
from fewbits.system.transfer import read_up_to, write_all

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

PIPE = "-"


class Counted:
    """Counts the bytes that pass through a file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.count = file, 0

    def read(self, size: int) -> bytes:
        data = read_up_to(self._file, size)
        self.count += len(data)
        return data

    def write(self, data: bytes) -> int:
        write_all(self._file, data)
        self.count += len(data)
        return len(data)

    def peek(self, size: int) -> bytes:
        """Only for a file that was opened by its name."""
        return cast(io.BufferedReader, self._file).peek(size)

    def descriptor(self) -> int | None:
        """That of a regular file; a pipe has no size or permissions to pass on."""
        number = self._file.fileno()
        return number if stat.S_ISREG(os.fstat(number).st_mode) else None


class _WholeWrites(io.FileIO):
    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._raw = io.FileIO(descriptor, "w", closefd=False)

    def write(self, data: ReadableBuffer, /) -> int:
        write_all(self._raw, data := bytes(data))
        return len(data)


def guard_standard_output() -> None:
    """Python's own drops the rest of a short write under PYTHONUNBUFFERED, and otherwise may meet
    a full disk only on its way out."""
    if (out := sys.__stdout__) and sys.stdout is out:
        whole = _WholeWrites(out.fileno())
        sys.stdout = io.TextIOWrapper(whole, out.encoding, out.errors, write_through=True)


def for_each(names: Sequence[str], work: Callable[[str, Counted], None]) -> None:
    """Opens each input for `work`. A bad one is reported, and fails the command at the end."""
    failed = False
    for name in names:
        try:
            if name == PIPE and (not sys.stdin or sys.stdin.isatty()):
                raise FewbitsError(
                    "standard input is a terminal, or closed; name a file, or pipe data in"
                )
            with click.open_file(name, "rb") as file:
                work(name, Counted(file))
        except BrokenPipeError:
            raise
        except EXPECTED as error:
            click.echo(f"fewbits: {explain(error, label(name))}", err=True)
            failed = True
    if failed:
        sys.exit(1)


def label(name: str) -> str:
    return "(pipe)" if name == PIPE else name


@contextlib.contextmanager
def progress_bar(total: int | None, quiet: bool) -> Iterator[Callable[[int], object]]:
    if quiet or not sys.stderr.isatty():
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit="B", unit_scale=True, leave=False, delay=0.3) as bar:
        yield bar.update
