"""Classical image codecs as Pillow writes them, with its defaults apart from the quality."""

import functools
import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from fewbits.base.parallel import ordered_map
from fewbits.evaluation.quality import Lossy, measure


class Format(NamedTuple):
    name: str  # Pillow's
    qualities: Sequence[int]  # from 0 to 100
    options: Callable[[int], dict[str, Any]] = lambda quality: {"quality": quality}
    max_side: int = 65500


def _jpeg2000(quality: int) -> dict[str, Any]:
    # Pillow's defaults (reversible wavelet, no colour transform) would make it look far worse.
    ratio = 400 * 0.957**quality
    return {"quality_mode": "rates", "quality_layers": [ratio], "irreversible": True, "mct": 1}


FORMATS = {
    "jpeg": Format("JPEG", (1, 5, 12, 25, 45, 65, 80, 92)),
    "jpeg2000": Format("JPEG2000", (0, 20, 40, 55, 70, 85), _jpeg2000),
    "webp": Format("WEBP", (0, 8, 30, 60, 80, 92), max_side=16383),
    "avif": Format("AVIF", (0, 15, 32, 48, 62, 78), max_side=16384),
}
LOSSLESS = Format("PNG", (0,), lambda _: {"compress_level": 9})


def _grid(count: int) -> tuple[int, int]:
    columns = math.ceil(math.sqrt(count))
    return -(-count // columns), columns


def to_mosaic(images: np.ndarray) -> np.ndarray:
    """One picture of many small ones, for formats whose header would outweigh each."""
    (rows, columns), (count, height, width, channels) = _grid(len(images)), images.shape
    tiles = np.pad(images, [(0, rows * columns - count), (0, 0), (0, 0), (0, 0)])
    tiles = tiles.reshape(rows, columns, height, width, channels).swapaxes(1, 2)
    return tiles.reshape(rows * height, columns * width, channels)


def from_mosaic(mosaic: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    (rows, columns), (count, height, width, channels) = _grid(shape[0]), shape
    tiles = mosaic.reshape(rows, height, columns, width, channels).swapaxes(1, 2)
    return tiles.reshape(-1, height, width, channels)[:count]


def pillow_codec(format: Format, quality: int) -> Lossy:
    def compress(images: np.ndarray) -> bytes:
        mosaic, out = to_mosaic(images), io.BytesIO()
        image = Image.fromarray(mosaic[..., 0] if mosaic.shape[2] == 1 else mosaic)
        image.save(out, format.name, **format.options(quality))
        return out.getvalue()

    def decompress(data: bytes, shape: tuple[int, ...]) -> np.ndarray:
        image = Image.open(io.BytesIO(data)).convert("L" if shape[3] == 1 else "RGB")
        return from_mosaic(np.asarray(image), shape)

    return Lossy(compress, decompress)


def fits(format: Format, files: Sequence[np.ndarray]) -> bool:
    return all(max(np.multiply(_grid(len(f)), f.shape[1:3])) <= format.max_side for f in files)


def at_size(format: Format, images: np.ndarray, size: int) -> tuple[int, np.ndarray]:
    """The size and pixels at the lowest quality that takes at least `size` bytes."""
    low, high = 0, 100
    while low < high:
        middle = (low + high) // 2
        short = len(pillow_codec(format, middle).compress(images)) < size
        low, high = (middle + 1, high) if short else (low, middle)
    codec = pillow_codec(format, low)
    coded = codec.compress(images)
    return len(coded), codec.decompress(coded, images.shape)


def mean_image(training: Sequence[np.ndarray]) -> Lossy:
    """Zero bits: the training set's mean image, or its mean grey where none has this shape."""

    greys = [image.mean() for image in training]

    @functools.cache
    def mean(shape: tuple[int, ...]) -> np.ndarray:
        alike = [image for image in training if image.shape == shape] or greys
        return np.asarray(np.rint(sum(alike, np.zeros(1)) / len(alike)), np.uint8)

    return Lossy(lambda images: b"", lambda _, shape: np.broadcast_to(mean(shape[1:]), shape))


def curves(files: Sequence[np.ndarray], timed: bool = False) -> Iterator[dict[str, Any]]:
    """A row for each format at each quality."""
    formats = {name: f for name, f in (FORMATS | {"png": LOSSLESS}).items() if fits(f, files)}

    def row(job: tuple[str, int]) -> dict[str, Any]:
        name, quality = job
        found = measure(pillow_codec(formats[name], quality), files, timed)
        return {"method": name, "quality": quality, "lossy": name in FORMATS, **found}

    return ordered_map(
        row, [(name, q) for name, f in formats.items() for q in f.qualities], 1 if timed else 4
    )
