"""Large images made of small ones. Scaling a photograph up would make it easier to code."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.processes import FEWBITS, timed
from fewbits.data.image_files import is_image_file
from fewbits.data.sources import list_files
from fewbits.pictures import distortion
from fewbits.report import tables

_SIDE = 512


def collage(photos: list[Path], size: tuple[int, int]) -> Image.Image:
    canvas = Image.new("RGB", size)
    places = [(x, y) for y in range(0, size[1], _SIDE) for x in range(0, size[0], _SIDE)]
    for index, place in enumerate(places):
        canvas.paste(Image.open(photos[index % len(photos)]), place)
    return canvas


def whole(photos: Path, size: tuple[int, int], flag: str) -> tables.Row:
    """Whole processes, on a collage of this folder."""
    image = collage(list(filter(is_image_file, list_files(photos))), size)
    with tempfile.TemporaryDirectory() as name:
        image.save((folder := Path(name)) / "x.png", compress_level=1)
        there = timed(*FEWBITS, "compress", flag, "x.png", cwd=folder)
        back = timed(*FEWBITS, "decompress", "x.png.fewb", "-o", "y.png", cwd=folder)
        restored = np.asarray(Image.open(folder / "y.png"))
    if flag == "--lossless" and not np.array_equal(restored, image):
        raise SystemExit("The collage was not restored.")
    return {
        "MP": size[0] * size[1] / 1e6,
        "encode s": there.seconds,
        "decode s": back.seconds,
        "peak MB": max(there.megabytes, back.megabytes),
        "PSNR": distortion.psnr(np.asarray(image), restored),
    }
