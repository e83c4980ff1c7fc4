"""BD-rates against plain JPEG from 30 to 36 dB, with each image in FOLDER as a file of its own."""

import itertools
from pathlib import Path

import click
import numpy as np

from benchmarks.processes import PATH
from fewbits.data.image_files import is_image_file, read_images
from fewbits.data.sources import list_files
from fewbits.evaluation import curves, image_baselines, latents
from fewbits.evaluation.image_baselines import FORMATS
from fewbits.evaluation.images import as_lossy
from fewbits.evaluation.quality import measure
from fewbits.evaluation.results import Trial
from fewbits.image.codec.api import ImageCodec
from fewbits.image.codec.tiles import TiledVAE
from fewbits.modelfile import ModelFile
from fewbits.report import tables
from fewbits.report.rows import trial_row


def _excess(codec: ImageCodec, pixels: np.ndarray) -> float:
    """How much larger the whole file is than the float prior's estimate."""
    coded = codec.compress_array(pixels)
    estimate = latents.bits(codec.model.part(TiledVAE), codec.unpack(coded)[2]).sum() / 8
    return float(len(coded) / estimate - 1)


@click.command(help=__doc__)
@click.argument("folder", type=PATH)
@click.argument("models", nargs=-1, required=True, type=PATH)
@click.option("--effort", default=1)
@click.option("--level", "levels", multiple=True, default=[0], help="Gains to add to the curve.")
@click.option("--peer", "peers", multiple=True, default=FORMATS, type=click.Choice(FORMATS))
def main(
    folder: Path, models: tuple[Path, ...], effort: int, levels: list[int], peers: list[str]
) -> None:
    files = [read_images(path) for path in list_files(folder) if is_image_file(path)]
    codecs = [ImageCodec(ModelFile.read(path), keep_model=False) for path in models]
    for codec in codecs:
        worst = max((_excess(codec, pixels) for pixels in files), key=abs)
        click.echo(
            f"β {codec.model.config['beta']}: real size over the estimate, worst {worst:+.2%}"
        )
    rows = [
        Trial("fewbits", path.parent.name, n, measure(as_lossy(codec, effort, n), files, True))
        for (path, codec), n in itertools.product(zip(models, codecs, strict=True), levels)
    ]
    found = curves.by_method(rows)
    for name in dict.fromkeys([curves.PLAIN_JPEG, *peers]):
        for setting in FORMATS[name].settings:
            rows += (theirs := image_baselines.curve(name, setting, files, timed=True))
            found[f"{name}, {setting}"] = curves.by_method(theirs)[name]
    rows += image_baselines.trials(files, timed=True, names=image_baselines.LOSSLESS)
    click.echo(tables.to_markdown(list(map(trial_row, rows))))
    scale = curves.by_method(rows)[curves.PLAIN_JPEG]
    rates = [
        {
            "codec": name,
            "% against plain JPEG": curves.bd_rate(curve, scale, curves.PHOTO_RANGE),
            "fewbits against it": curves.bd_rate(found["fewbits"], curve, curves.PHOTO_RANGE),
        }
        for name, curve in found.items()
    ]
    click.echo(f"\n{tables.to_markdown(rates)}")


if __name__ == "__main__":
    main()
