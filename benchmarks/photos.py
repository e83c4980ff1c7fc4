"""BD-rates against plain JPEG, with each image in FOLDER as a file of its own. The quality is that
which the first model was trained for: PSNR from 30 to 36 dB, or else all that the curves share."""

import itertools
from pathlib import Path

import click
import numpy as np

from benchmarks.collages import whole
from benchmarks.processes import PATH
from fewbits import builtin
from fewbits.data.image_files import is_image_file, read_images
from fewbits.data.sources import list_files
from fewbits.evaluation import curves, image_baselines, images
from fewbits.evaluation.image_baselines import FORMATS, LOSSLESS
from fewbits.evaluation.quality import measure
from fewbits.evaluation.results import Trial
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.modelfile import ModelFile
from fewbits.report import tables
from fewbits.report.rows import trial_row

_LARGE = (768, 512), (6000, 4000)


def _excess(model: ModelFile, pixels: np.ndarray) -> float:
    """How much larger the whole file is than the float prior's estimate."""
    coded = images.as_lossy(model).compress(pixels)
    return float(
        8 * len(coded) / images.estimate(model, images.unpack(model, coded).values).sum() - 1
    )


@click.command(help=__doc__)
@click.argument("folder", type=PATH)
@click.argument("paths", nargs=-1, required=True, metavar="MODEL...")
@click.option("--effort", default=1)
@click.option("--level", "levels", multiple=True, default=[0], help="Gains to add to the curve.")
@click.option("--peer", "peers", multiple=True, default=[*FORMATS, *LOSSLESS])
@click.option("--large", is_flag=True, help="Also time the commands, with the built-in model.")
def main(
    folder: Path,
    paths: tuple[str, ...],
    effort: int,
    levels: list[int],
    peers: list[str],
    large: bool,
) -> None:
    files = [read_images(path) for path in list_files(folder) if is_image_file(path)]
    models = {f"β {model.config['beta']}": model for model in map(builtin.named, paths)}
    loss = next(iter(models.values())).config.get("loss", DEFAULT_LOSS)
    for name, model in models.items():
        worst = max((_excess(model, pixels) for pixels in files), key=abs)
        click.echo(f"{name}: real size against the estimate, worst {worst:+.2%}")
    rows = [
        Trial("fewbits", name, n, measure(images.as_lossy(model, effort, n), files, loss, True))
        for (name, model), n in itertools.product(models.items(), levels)
    ]
    found = curves.by_method(rows)
    for name in dict.fromkeys([curves.PLAIN_JPEG, *(peer for peer in peers if peer in FORMATS)]):
        for setting in image_baselines.settings_for(name, loss):
            rows += (theirs := image_baselines.curve(name, setting, files, loss, timed=True))
            found[f"{name}, {setting}"] = curves.by_method(theirs)[name]
    rows += image_baselines.trials(files, loss, True, [peer for peer in peers if peer in LOSSLESS])
    click.echo(tables.to_markdown(list(map(trial_row, rows))))
    scale = curves.by_method(rows)[curves.PLAIN_JPEG]
    within = curves.PHOTO_RANGE if loss == DEFAULT_LOSS else curves.FULL_RANGE
    rates = [
        {
            "codec": name,
            "% against plain JPEG": curves.bd_rate(curve, scale, within),
            "fewbits against it": curves.bd_rate(found["fewbits"], curve, within),
        }
        for name, curve in found.items()
    ]
    click.echo(f"\n{tables.to_markdown(rates)}")
    if large:
        click.echo(tables.to_markdown([whole(folder, size, "--lossy") for size in _LARGE]))


if __name__ == "__main__":
    main()
