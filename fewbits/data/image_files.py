"""Reads the images in one file of a data set: a picture, or an IDX, .npy or .npz array."""

import struct
import tempfile
from collections.abc import Callable, Iterator, Sequence, Sized
from pathlib import Path

import numpy as np
from tqdm import tqdm

from fewbits.data.archives import copy_plain, is_packed, plain_name
from fewbits.data.sources import Omissions
from fewbits.errors import FewbitsError
from fewbits.pictures import reading
from fewbits.system.parallel import ordered_map

_PICTURES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"}
_PICTURES |= {".jp2", ".ppm", ".pgm", ".pbm", ".pnm", ".heic", ".heif"}
_IDX = struct.Struct(">4I")  # a type, then the number of images, their height and their width
_IDX_IMAGES = 0x0803


def is_image_file(path: Path) -> bool:
    name = plain_name(path).name.lower()
    return name.endswith((*_PICTURES, ".npy", ".npz", "idx3-ubyte", ".idx"))


def read_each[Found: Sized](
    paths: Sequence[Path], label: str, read: Callable[[Path], Found]
) -> Iterator[tuple[Path, Found]]:
    """The files that can be read, with their images. Other pictures are named and counted."""

    def attempt(path: Path) -> Found | FewbitsError:
        try:
            return read(path)
        except FewbitsError as error:
            if plain_name(path).suffix.lower() not in _PICTURES:  # It may hold most of the set.
                raise
            return error

    omissions, count, results = Omissions(), 0, ordered_map(attempt, paths, most=4)
    for path, found in zip(tqdm(paths, label, leave=False, disable=None), results, strict=True):
        if isinstance(found, FewbitsError):
            omissions.add(found)
        else:
            count += len(found)
            yield path, found
    omissions.settle(count)


def read_images(path: Path) -> np.ndarray:
    """As uint8 [images, height, width, 1 or 3]."""
    return read_file(path, lambda data: reading.read(data).pixels[None], _as_images)


def read_file[Found: Sized](
    path: Path, picture: Callable[[bytes], Found], array: Callable[[np.ndarray], Found]
) -> Found:
    """What these functions make of it."""
    if not is_packed(path):
        return _read_plain(path, path, picture, array)
    with tempfile.NamedTemporaryFile() as plain:
        copy_plain(path, 0, plain)
        plain.flush()
        return _read_plain(Path(plain.name), path, picture, array)


def _read_plain[Found: Sized](
    path: Path,
    origin: Path,
    picture: Callable[[bytes], Found],
    array: Callable[[np.ndarray], Found],
) -> Found:
    suffix = plain_name(origin).suffix.lower()
    try:
        if suffix in _PICTURES:
            return picture(path.read_bytes())
        return array(_read_array(path, suffix))
    except FewbitsError as error:
        raise FewbitsError(f"{origin}: {error}") from None
    except OSError as error:
        raise FewbitsError(f"{origin}: it cannot be read ({error.strerror or error})") from None
    except MemoryError:
        raise
    except Exception as error:  # NumPy's parsers raise almost any type on a damaged file.
        raise FewbitsError(f"{origin}: the array cannot be read ({error}); save it again") from None


def _read_array(path: Path, suffix: str) -> np.ndarray:
    if suffix == ".npy":
        return np.asarray(np.load(path, mmap_mode="r"))
    if suffix == ".npz":
        with np.load(path) as archive:
            stacks = {key: array for key, array in archive.items() if array.ndim >= 3}
        if len(stacks) != 1:
            raise FewbitsError(f"it should hold one array of images, but has {sorted(stacks)}")
        return np.asarray(*stacks.values())
    with path.open("rb") as file:
        kind, *shape = _IDX.unpack(file.read(_IDX.size))
    if kind != _IDX_IMAGES:
        raise FewbitsError("this is not an IDX file of 8-bit images")
    return np.asarray(np.memmap(path, np.uint8, "r", _IDX.size)).reshape(shape)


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
    return images if images.dtype == np.uint8 else _as_bytes(images)


def _as_bytes(images: np.ndarray) -> np.ndarray:
    """Another type is taken only if it holds nothing but the 256 levels of a byte."""
    kind = images.dtype.kind
    white = {"f": 1, "b": 1, "i": 255, "u": 65535 if images.itemsize == 2 else 255}.get(kind)
    if white is None or not 0 <= images.min() <= images.max() <= white:
        raise FewbitsError(
            f"its {images.dtype} values are out of range; give uint8, or floats in [0, 1]"
        )
    levels = images.astype(np.float32) * np.float32(255 / white)
    precision = 2**-10 if images.dtype == np.float16 else 2**-21
    if not np.allclose(levels, rounded := np.rint(levels), rtol=precision, atol=0):
        raise FewbitsError(
            f"its {images.dtype} values have more than 8 bits, and only 8 would be kept; "
            "scale and round them to uint8"
        )
    return np.asarray(rounded, np.uint8)
