"""What `fewbits train text` buys: on the course's files, and on the last lines of each log."""

import tempfile
import time
from pathlib import Path

import click

from benchmarks.processes import PATH
from fewbits import builtin
from fewbits.evaluation.text import modes
from fewbits.evaluation.text_baselines import round_trip
from fewbits.recipes import train_model
from fewbits.report import tables
from fewbits.text.codec.api import TextCodec

_HELD_OUT = 300  # lines of each log


def _rows(name: str, training: Path, tests: list[bytes]) -> list[dict[str, object]]:
    start = time.perf_counter()
    adapted = train_model("text", [training], [])
    seconds, rows = round(time.perf_counter() - start), []
    for model, took in ((builtin.load("text"), 0), (adapted, seconds)):
        sizes = {
            mode: sum(len(round_trip(mode, each, text).coded) for text in tests)
            for mode, each in modes(TextCodec(model, keep_model=False)).items()
        }
        rows.append({"data": name, "bytes": sum(map(len, tests)), "training s": took, **sizes})
    return rows


@click.command(help=__doc__)
@click.argument("course", type=PATH)
@click.argument("logs", type=PATH)
def main(course: Path, logs: Path) -> None:
    test = (course / "shakespeare.test.txt").read_bytes()
    rows, ends = _rows("course", course / "shakespeare.train.txt", [test]), []
    with tempfile.TemporaryDirectory() as folder:
        for log in sorted(logs.iterdir()):
            lines = log.read_bytes().splitlines(keepends=True)
            Path(folder, log.name).write_bytes(b"".join(lines[:-_HELD_OUT]))
            ends.append(b"".join(lines[-_HELD_OUT:]))
        rows += _rows("logs", Path(folder), ends)
    click.echo(tables.to_markdown(rows))


if __name__ == "__main__":
    main()
