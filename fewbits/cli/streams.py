"""Inputs as zstd treats them, files or pipes, and the progress of their bytes."""

import contextlib
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, BinaryIO

import click

from fewbits.base.console import EXPECTED, explain
from fewbits.base.errors import FewbitsError
from fewbits.base.transfer import read_up_to, write_all

PIPE = "-"


class Counted:
    """Counts the bytes that pass through a file. With no file, they are thrown away."""

    def __init__(self, file: BinaryIO | None) -> None:
        self.file, self.count = file, 0

    def read(self, size: int = sys.maxsize) -> bytes:
        data = read_up_to(self.file, size) if self.file else b""
        self.count += len(data)
        return data

    def write(self, data: bytes) -> int:
        self.count += len(data)
        if self.file:
            write_all(self.file, data)
        return len(data)

    def descriptor(self) -> int | None:
        """That of a regular file; a pipe has no size or permissions to pass on."""
        regular = self.file and stat.S_ISREG(os.fstat(self.file.fileno()).st_mode)
        return self.file.fileno() if self.file and regular else None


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
    if (out := sys.__stdout__) and sys.stdout is out:
        whole = _WholeWrites(out.fileno())
        sys.stdout = io.TextIOWrapper(whole, out.encoding, out.errors, write_through=True)


def for_each(names: Sequence[str], work: Callable[[str, Any], None]) -> None:
    """Opens each input for `work`. A bad one is reported, and fails the command at the end."""
    failed = False
    for name in names:
        try:
            if name == PIPE and (not sys.stdin or sys.stdin.isatty()):
                raise FewbitsError(
                    "standard input is a terminal, or closed; name a file, or pipe data in"
                )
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


@contextlib.contextmanager
def progress_bar(total: int | None, quiet: bool, unit: str = "B") -> Iterator[Callable[[int], Any]]:
    if quiet or not sys.stderr.isatty():
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, unit_scale=True, leave=False, delay=0.3) as bar:
        yield bar.update
