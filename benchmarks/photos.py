"""BD-rates against JPEG from 30 to 36 dB, with each image in FOLDER as a file of its own."""

import itertools
from pathlib import Path

import click
import numpy as np

from benchmarks.processes import PATH
from fewbits import tables
from fewbits.base.modelfile import ModelFile
from fewbits.data.images import is_image_file, read_images
from fewbits.data.splits import list_files
from fewbits.evaluation import curves, latents
from fewbits.evaluation.image_baselines import FORMATS, pillow_codec
from fewbits.evaluation.images import as_lossy
from fewbits.evaluation.quality import measure
from fewbits.image.codec import ImageCodec


def _excess(codec: ImageCodec, pixels: np.ndarray) -> float:
    """How much larger the whole file is than the float prior's estimate."""
    coded = codec.compress_array(pixels)
    estimate = latents.bits(codec.model, codec.unpack(*codec.open(coded))[2]).sum() / 8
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
        click.echo(f"β {codec.model.vae.beta}: real size against the estimate, worst {worst:+.2%}")
    entries = [
        ("fewbits", f"β {codec.model.vae.beta}, level {level}", as_lossy(codec, effort, level))
        for codec, level in itertools.product(codecs, levels)
    ]
    entries += [
        (name, f"quality {quality}", pillow_codec(FORMATS[name], quality))
        for name in dict.fromkeys(["jpeg", *peers])
        for quality in FORMATS[name].qualities
    ]
    rows = [
        {"method": name, "setting": setting, **measure(lossy, files, timed=True)}
        for name, setting, lossy in entries
    ]
    click.echo(tables.to_markdown(rows))
    for name in ("fewbits", *peers):
        curve, jpeg = curves.points(rows, method=name), curves.points(rows, method="jpeg")
        rate = curves.bd_rate(curve, jpeg, curves.PHOTO_RANGE)
        click.echo(f"{name} against JPEG: {'no overlap' if rate is None else f'{rate:+.1f}%'}")


if __name__ == "__main__":
    main()
