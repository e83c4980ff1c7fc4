"""Three measures of quality at equal size, for each image in FOLDER as a file of its own. It needs
libjxl's program `ssimulacra2`."""

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np
from PIL import Image
from scipy.interpolate import PchipInterpolator

from benchmarks.processes import PATH
from fewbits import builtin
from fewbits.data.image_files import is_image_file, read_images
from fewbits.data.sources import list_files
from fewbits.evaluation.image_baselines import FORMATS, lossy_codec
from fewbits.evaluation.images import as_lossy
from fewbits.evaluation.quality import Lossy, judge, round_trip
from fewbits.report import tables

_RATES = 0.25, 0.5, 1.0
_MEASURES = "PSNR", "MS-SSIM", "SSIMULACRA2"
_LEVELS, _QUALITIES = (-1600, -600, 200, 1100), (20, 38, 54, 72)


def _ssimulacra2(*images: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{n}.png") for n in range(len(images))]
        for image, path in zip(images, paths, strict=True):
            Image.fromarray(image[0].squeeze()).save(path, compress_level=0)
        return float(subprocess.check_output(["ssimulacra2", *paths]))


def _point(codec: Lossy, pixels: np.ndarray) -> list[float | None]:
    found = judge(pixels, trip := round_trip(codec, pixels))
    return [found.bpp, found.psnr, found.ms_ssim, _ssimulacra2(pixels, trip.decoded)]


def _rows(name: str, codecs: Iterable[Lossy], files: list[np.ndarray]) -> list[tables.Row]:
    """Means over the images, interpolated in log rate, and never extrapolated."""
    points = np.array([[_point(codec, each) for each in files] for codec in codecs], float).mean(1)
    curve = PchipInterpolator(np.log(points[:, 0]), points[:, 1:], extrapolate=False)
    return [
        {"bpp": rate, "codec": name, **dict(zip(_MEASURES, curve(np.log(rate)), strict=True))}
        for rate in _RATES
    ]


@click.command(help=__doc__)
@click.argument("folder", type=PATH)
@click.option("--model", default="builtin:photos")
def main(folder: Path, model: str) -> None:
    files = [read_images(path) for path in list_files(folder) if is_image_file(path)]
    ours, avif = builtin.named(model), FORMATS["avif"]
    rows = _rows("fewbits", (as_lossy(ours, level=level) for level in _LEVELS), files)
    for setting in avif.settings:
        rows += _rows(
            f"avif, {setting}", (lossy_codec(avif, setting, q) for q in _QUALITIES), files
        )
    click.echo(tables.to_markdown(sorted(rows, key=lambda row: row["bpp"])))


if __name__ == "__main__":
    main()
