"""Whole processes, with their time and peak memory."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

PATH = click.Path(exists=True, resolve_path=True, path_type=Path)
FEWBITS = sys.executable, "-m", "fewbits"


class Cost(NamedTuple):
    seconds: float
    megabytes: int


class Trip(NamedTuple):
    size: int
    encode: Cost
    decode: Cost


def timed(*command: str | Path, cwd: Path) -> Cost:
    """GNU time reads the peak: a direct child would inherit this process's."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    variables = os.environ | {"FEWBITS_STORE": str(cwd / "store"), "PATH": path}
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "--format=\n%M", *command], cwd=cwd, env=variables, capture_output=True
    )
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr.decode()}")
    return Cost(time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 // 10**6)


def _trip(path: Path, encode: list[str | Path], decode: list[str | Path]) -> Trip:
    """The commands turn the file x into x.coded, and that into y."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copyfile(path, folder / "x")
        costs = timed(*encode, cwd=folder), timed(*decode, cwd=folder)
        if (folder / "y").read_bytes() != path.read_bytes():
            sys.exit(f"{encode[0]} did not restore {path}")
        return Trip((folder / "x.coded").stat().st_size, *costs)


def zpaq(path: Path, method: str = "-m5") -> Trip:
    return _trip(
        path,
        ["zpaq", "add", "x.coded", "x", method, "-threads", "2"],
        ["zpaq", "extract", "x.coded", "x", "-to", "y", "-threads", "2"],
    )


def fewbits(path: Path, model: Path | str, *options: str) -> Trip:
    return _trip(
        path,
        [*FEWBITS, "compress", "x", "-m", model, "-o", "x.coded", *options],
        [*FEWBITS, "decompress", "x.coded", "-o", "y"],
    )
