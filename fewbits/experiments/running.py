"""Running one stage through DVC, here or on a worker."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from fewbits.experiments.tools import dvc

Plan = Mapping[str, set[str]]  # each stage to run, and those of them that it waits for
Outcomes = Iterator[tuple[str, BaseException | None]]


class StageError(Exception):
    """Its arguments are the stage that failed, and the end of its output."""


def run_stage(name: str, *options: str, cwd: Path | None = None, **variables: str) -> None:
    done = dvc("--wait-for-lock", "repro", *options, name, cwd=cwd, **variables)
    if done.returncode:
        raise StageError(name, "\n".join(done.stdout.strip().splitlines()[-6:]))
