"""Makes the images for the lossless model. Those in validation/ also tuned its engine."""

import gzip
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
from corpus import drawings, instruments
from corpus.sources import OPEN, files
from PIL import Image

_HELD_OUT = 8  # one source in this many
_MANUALS = "python3.11-doc", "postgresql-doc-15", "sqlite3-doc", "python-django-doc", "apache2-doc"
_MORE_MANUALS = "python-astropy-doc", "nodejs-doc"
_FIGURES = {"python-astropy-doc": 40, "python-django-doc": 19, "sqlite3-doc": 9, "rust-src": 16}
_FONTS = "fonts-dejavu-core", "fonts-liberation2"
Made = tuple[str, Image.Image | np.ndarray]


def _from_photo(number: int, path: Path) -> Iterator[Made]:
    yield "photo", (photo := Image.open(path).convert("RGB"))
    if number % 5 == 0:
        yield "grey", photo.convert("L")
    if number % 5 in (1, 2):
        yield "deep", instruments.measured(photo, np.random.default_rng(number))
    if number % 15 == 3:
        palette = photo.quantize(256 if number % 4 else 16)
        yield "palette", photo.quantize(palette=palette) if number % 2 else palette
    if number % 35 == 4:
        yield "bilevel", photo.convert("1")


def _from_page(number: int, path: Path) -> Iterator[Made]:
    yield "screen", (shot := drawings.web_page(path, random.Random(number)))
    if number % 3 == 0:
        yield "palette", shot.quantize(16 if number % 2 else 200)


def _sources(data: Path) -> Iterator[tuple[int, Iterator[Made] | list[Made]]]:
    """Each with its number among those of its kind."""
    for number, path in enumerate(files(data, OPEN, "photos/*.webp")):
        yield number, _from_photo(number, path)
    manuals = [*_MANUALS, *_MORE_MANUALS]
    pages = [
        [p for p in files(data, name, "*.html") if p.stat().st_size > 15_000][:6]
        for name in manuals
    ]
    for number, path in enumerate(page for some in pages for page in some):
        yield number, _from_page(number, path.resolve())
    for package, count in _FIGURES.items():
        large = [path for path in files(data, package, "*.png") if path.stat().st_size > 8192]
        for number, path in enumerate(large[:count]):
            yield number, [("figure", Image.open(path))]
    fonts = [font for package in _FONTS for font in files(data, package, "*.ttf")]
    for number, path in enumerate(files(data, "python3-astropy", "core.py")[:16]):
        rng, code = random.Random(number), path.read_text()[-6000:]
        font = rng.choice([font for font in fonts if "Mono" in font.name])
        yield number, [("terminal", drawings.terminal(code, font, rng))]
    for number, path in enumerate(files(data, OPEN, "novels-eng/*")[:24]):
        rng = random.Random(number)
        yield (
            number,
            [("scan", drawings.scan(path.read_text()[5000:12000], rng.choice(fonts), rng))],
        )
    # Real 16-bit images are scarce, so they only validate: a head's MRI, and a map of heights.
    (head,), (heights,) = (
        files(data, "python-matplotlib-data", name) for name in ("s1045*", "jacksboro*")
    )
    yield 0, [("deep", np.frombuffer(gzip.decompress(head.read_bytes()), ">u2").reshape(256, 256))]
    yield 0, [("deep", np.load(heights)["elevation"])]


def main(data: Path, corpus: Path) -> None:
    counts = Counter[str]()
    for number, made in _sources(data):
        folder = corpus / ("train" if number % _HELD_OUT else "validation")
        folder.mkdir(parents=True, exist_ok=True)
        for kind, image in made:
            counts[kind] += 1
            path = folder / f"{kind}-{counts[kind]}.png"
            if isinstance(image, np.ndarray):
                path.write_bytes(imagecodecs.png_encode(image.astype(np.uint16)))
            else:
                image.save(path, compress_level=1)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
