"""Reads image data sets, and splits them into parts that fit in memory."""

import dataclasses
import functools
import gzip
import hashlib
import math
import struct
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from tqdm import tqdm

from fewbits.base.errors import FewbitsError
from fewbits.base.parallel import ordered_map
from fewbits.base.params import Split
from fewbits.data import pictures
from fewbits.data.splits import TRAIN, VALIDATION, Parts, Source, Unit, deal, describe, find_sources

_PICTURES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
_PICTURES |= {".jp2", ".ppm", ".pgm", ".pbm", ".heic", ".heif"}
_TRAIN_PIXELS = 120_000_000  # Past this, each training image gives one random window.
_MIN_WINDOW = 104
_VALIDATION_SIDE = 512
_RECORD = struct.Struct("<3I")  # a stored image's height, width and channels; its pixels follow


@functools.cache
def _tell_once(note: str) -> None:
    print(f"Note: {note}.", file=sys.stderr)


def is_image_file(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    return path.suffix.lower() in {*_PICTURES, ".npy", ".npz"} or name.endswith(
        ("idx3-ubyte", ".idx")
    )


def read_images(path: Path) -> np.ndarray:
    """The images in one file, as uint8 [images, height, width, 1 or 3]."""
    try:
        if path.suffix.lower() in _PICTURES:
            picture = pictures.read(path)
            for note in picture.notes:
                _tell_once(note)
            return picture.pixels[None]
        return _as_images(_read_array(path))
    except FewbitsError as error:
        raise FewbitsError(f"{path}: {error}") from None
    except (OSError, ValueError, EOFError, zlib.error, zipfile.BadZipFile, struct.error) as error:
        raise FewbitsError(f"{path}: the array cannot be read ({error}); save it again") from None


def _read_array(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        return np.asarray(np.load(path, mmap_mode="r"))
    if path.suffix.lower() == ".npz":
        with np.load(path) as archive:
            stacks = {key: array for key, array in archive.items() if array.ndim >= 3}
        if len(stacks) != 1:
            raise FewbitsError(f"it should hold one array of images, but has {sorted(stacks)}")
        return np.asarray(*stacks.values())
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        magic, *shape = struct.unpack(">4I", file.read(16))
        if magic != 0x0803:
            raise FewbitsError("this is not an IDX file of 8-bit images")
        return np.frombuffer(file.read(), np.uint8).reshape(shape)


def _as_images(array: np.ndarray) -> np.ndarray:
    images = array[..., None] if array.ndim == 3 else array
    if images.ndim == 4 and images.shape[3] not in (1, 3) and images.shape[1] in (1, 3):
        images = images.transpose(0, 2, 3, 1)
    if (
        images.ndim != 4
        or images.shape[3] not in (1, 3)
        or array.shape[2:] == (3,)
        or not array.size
    ):
        raise FewbitsError(f"its shape is {array.shape}; give [images, height, width(, 1 or 3)]")
    if images.dtype == np.uint8:
        return images
    if images.dtype == np.uint16:
        _tell_once("16-bit samples were scaled to 8 bits")
    white = {"f": 1, "b": 1, "i": 255, "u": 65535 if images.itemsize == 2 else 255}.get(
        images.dtype.kind
    )
    if white is None or not 0 <= images.min() <= images.max() <= white:
        raise FewbitsError(
            f"its {images.dtype} values are out of range; give uint8, or floats in [0, 1]"
        )
    return np.asarray(np.rint(images * np.float32(255 / white)), np.uint8)


def _each_image(sources: Sequence[Source], label: str) -> Iterator[tuple[Source, np.ndarray]]:
    stacks = ordered_map(lambda source: read_images(source.path), sources, most=4)
    for source, stack in zip(tqdm(sources, label, leave=False, disable=None), stacks, strict=True):
        for image in stack:
            yield source, image


def _window(image: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    top, left = (rng.integers(n - side) if n > side else 0 for n in image.shape[:2])
    return image[top : top + side, left : left + side]


def split_images(
    roots: Sequence[Path], split: Split, seed: int, max_pixels: int, folder: Path
) -> Parts:
    """Held-out parts take images until they have `max_pixels`. Test images are never cut."""
    sources = [source for source in find_sources(roots, split) if is_image_file(source.path)]
    if not sources:
        raise FewbitsError(
            f"{', '.join(map(str, roots))} has no images; give PNG, JPEG, WebP, TIFF or BMP files, "
            "or IDX, .npy or .npz arrays"
        )
    units, pixels = [], []
    for source, image in _each_image(sources, "Reading"):
        digest = hashlib.sha256(repr(image.shape).encode())
        digest.update(np.ascontiguousarray(image).data)
        units.append(Unit(digest.digest(), 1, source.part))
        pixels.append(image.shape[0] * image.shape[1])
    dealt = deal(units, split, seed)
    parts, rng = describe(folder, sources, units, dealt), np.random.default_rng(seed)

    sides = dict.fromkeys(parts.names, pictures.MAX_SIDE) | {VALIDATION: _VALIDATION_SIDE}
    if sum(n for n, name in zip(pixels, dealt, strict=True) if name == TRAIN) > _TRAIN_PIXELS:
        sides[TRAIN] = max(_MIN_WINDOW, math.isqrt(_TRAIN_PIXELS // parts.sizes[0]))
    room, kept = dict.fromkeys(parts.names, max_pixels) | {TRAIN: _TRAIN_PIXELS}, set()
    for index in rng.permutation(len(units)).tolist():
        if room[dealt[index]] > 0:
            room[dealt[index]] -= min(pixels[index], sides[dealt[index]] ** 2)
            kept.add(index)
    if len(kept) < len(units):
        counts = Counter(dealt[index] for index in kept)
        parts = dataclasses.replace(parts, sizes=[counts[name] for name in parts.names])
        print(
            f"Using {len(kept):,} of the {len(units):,} images, to bound memory.", file=sys.stderr
        )
    with ExitStack() as stack:
        outputs = {name: stack.enter_context(parts.path(name).open("wb")) for name in parts.names}
        for index, (_, image) in enumerate(_each_image(sources, "Splitting")):
            if index in kept:
                window = _window(image, sides[dealt[index]], rng)
                outputs[dealt[index]].write(_RECORD.pack(*window.shape) + window.tobytes())
    return parts.save()


def load_part(parts: Parts, name: str) -> list[np.ndarray]:
    """A part's images, each uint8 [height, width, 1 or 3]."""
    data, at, images = np.fromfile(parts.path(name), np.uint8), 0, []
    while at < len(data):
        shape, at = _RECORD.unpack_from(data.data, at), at + _RECORD.size
        images.append(data[at : at + math.prod(shape)].reshape(shape))
        at += math.prod(shape)
    return images
