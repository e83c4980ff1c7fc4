"""Times the experiment loop in fresh clones of this project and, beside it, of RELEASE.

The settings are those in each one's docs/experiments.md. Compiling is not timed."""

import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.processes import FEWBITS, timed
from fewbits.report import tables

_DVC = sys.executable, "-m", "dvc"
_SET = """
import sys
from dvc.utils.hydra import apply_overrides
apply_overrides("params.yaml", sys.argv[1:])
"""
_COMPILE = """
import fewbits, numpy
for coder in (None, "range"):
    fewbits.load("tests/golden/lstm.safetensors").compress(b"text", coder=coder)
for name in ("tile", "course"):
    codec = fewbits.load(f"tests/golden/{name}.safetensors")
    codec.compress_array(numpy.zeros((1, 28, 28, 1), "uint8"))
"""


def _clone(revision: str, folder: Path) -> Path:
    clone = Path(tempfile.mkdtemp(dir=folder))
    subprocess.run(["git", "clone", "--quiet", ".", clone], check=True)
    subprocess.run(["git", "checkout", "--quiet", revision], cwd=clone, check=True)
    (clone / "stages/__init__.py").touch()  # or an editable install's stages would be run
    timed(sys.executable, "-c", _COMPILE, cwd=clone)
    return clone


def _preset(project: Path, title: str) -> list[str]:
    page = (project / "docs/experiments.md").read_text()
    command = re.findall(f"(?s){title}.*?dvc exp run(.*?)```", page)[0]
    return shlex.split(command.replace("\\\n", ""))[1::2]


def _smoke(project: Path, settings: list[str]) -> float:
    return timed(*_DVC, "exp", "run", *(f"-S{each}" for each in settings), cwd=project).seconds


def _with(project: Path, settings: list[str], *command: str) -> float:
    timed(sys.executable, "-c", _SET, *settings, cwd=project)
    return timed(*command, cwd=project).seconds


def _against_the_course(project: Path) -> str:
    return re.findall(r'vs_course": (\S+?),?\n', (project / "metrics/summary.json").read_text())[0]


@click.command(help=__doc__)
@click.argument("release")
@click.argument("runs", nargs=-1, required=True, type=click.Choice(["smoke", "grid", "sweep"]))
def main(release: str, runs: tuple[str, ...]) -> None:
    def show(run: str, before: float, after: float) -> None:
        click.echo(
            tables.to_text([{"run": run, "s": before, "then s": after, "ratio": after / before}])
        )

    sweep, alone = (*FEWBITS, "sweep", "-j", "2"), ["run.threads=1"]
    with tempfile.TemporaryDirectory() as name:
        for run in runs:
            old = _clone("HEAD" if run == "sweep" else release, Path(name))
            new = _clone("HEAD", Path(name))
            if run == "smoke":
                before = _smoke(old, _preset(old, "A smoke run"))
                show("smoke", before, _smoke(new, _preset(new, "A smoke run")))
                same = _smoke(_clone("HEAD", Path(name)), _preset(old, "A smoke run"))
                show("smoke, with the release's settings", before, same)
            elif run == "grid":
                before = _with(old, _preset(old, "grid of 27"), *_DVC, "repro")
                show("grid", before, _with(new, _preset(new, "grid of 27") + alone, *sweep))
                click.echo(f"BD-rates: {_against_the_course(old)} and {_against_the_course(new)}")
            else:
                before = _with(old, alone, *_DVC, "repro", "test_digits")
                show("repro, then sweep", before, _with(new, alone, *sweep, "test_digits"))


if __name__ == "__main__":
    main()
