"""BD-rate against the course's curve, with all the digits in FILE as one stream."""

from pathlib import Path

import click

from benchmarks.processes import PATH
from fewbits.data.image_files import read_images
from fewbits.evaluation import course, curves
from fewbits.evaluation.images import as_lossy
from fewbits.evaluation.quality import measure
from fewbits.evaluation.results import Trial
from fewbits.modelfile import ModelFile
from fewbits.report import tables
from fewbits.report.rows import trial_row


@click.command(help=__doc__)
@click.argument("file", type=PATH)
@click.argument("models", nargs=-1, required=True, type=PATH)
@click.option("--effort", default=2)
def main(file: Path, models: tuple[Path, ...], effort: int) -> None:
    images, trials = read_images(file), []
    for path in models:
        model = ModelFile.read(path)
        trials.append(
            Trial("fewbits", path.parent.name, 0, measure(as_lossy(model, effort), [images]))
        )
    click.echo(tables.to_markdown(list(map(trial_row, trials))))
    rate = curves.bd_rate(curves.by_method(trials)["fewbits"], course.DIGITS)
    click.echo(f"Against the course: {'no overlap' if rate is None else f'{rate:+.1f}%'}")


if __name__ == "__main__":
    main()
