"""BD-rate against the course's curve, with all the digits in FILE as one stream."""

from pathlib import Path

import click

from benchmarks.processes import PATH
from fewbits import tables
from fewbits.base.modelfile import ModelFile
from fewbits.data.arrays import read_images
from fewbits.evaluation import course, curves
from fewbits.evaluation.images import as_lossy
from fewbits.evaluation.quality import measure
from fewbits.image.codec import ImageCodec


@click.command(help=__doc__)
@click.argument("file", type=PATH)
@click.argument("models", nargs=-1, required=True, type=PATH)
@click.option("--effort", default=0)
def main(file: Path, models: tuple[Path, ...], effort: int) -> None:
    images, rows = read_images(file), []
    for path in models:
        codec = ImageCodec(ModelFile.read(path), keep_model=False)
        rows.append({"model": path.parent.name, **measure(as_lossy(codec, effort), [images])})
    click.echo(tables.to_markdown(rows))
    rate = curves.bd_rate(curves.points(rows), course.DIGITS)
    click.echo(f"Against the course: {'no overlap' if rate is None else f'{rate:+.1f}%'}")


if __name__ == "__main__":
    main()
