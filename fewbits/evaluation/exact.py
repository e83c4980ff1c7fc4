"""The compression test of exact images, under any codec."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fewbits.errors import FewbitsError
from fewbits.evaluation.results import ExactSize
from fewbits.system.parallel import ordered_map


class Exact(NamedTuple):
    """Codes [images, height, width, channels] as one file, within an error."""

    compress: Callable[[np.ndarray, int], bytes]
    decompress: Callable[[bytes, np.ndarray, int], np.ndarray]  # also given the original's form
    fits: Callable[[np.ndarray], bool] = lambda images: True


class Trip(NamedTuple):
    bytes: int
    pixels: int
    encode_seconds: float
    decode_seconds: float


def round_trip(name: str, codec: Exact, images: np.ndarray, error: int) -> Trip:
    start = time.perf_counter()
    coded = codec.compress(images, error)
    middle = time.perf_counter()
    decoded = codec.decompress(coded, np.empty_like(images), error)
    end = time.perf_counter()
    if (
        decoded.shape != images.shape
        or np.abs(np.subtract(decoded, images, dtype=np.int32)).max() > error
    ):
        raise FewbitsError(f"{name} did not decode to within {error}; please report this")
    return Trip(len(coded), images[..., 0].size, middle - start, end - middle)


def total(trips: Sequence[Trip]) -> Trip:
    return Trip(*map(sum, zip(*trips, strict=True)))


def sizes(
    codecs: Mapping[str, Exact], split: str, files: Sequence[np.ndarray], errors: Sequence[int]
) -> list[ExactSize]:
    """Of each codec that can hold every file."""

    def measure(job: tuple[int, str]) -> ExactSize:
        error, name = job
        found = total([round_trip(name, codecs[name], images, error) for images in files])
        return ExactSize(split, name, error, found.bytes, found.pixels)

    able = [name for name, codec in codecs.items() if all(map(codec.fits, files))]
    return list(ordered_map(measure, itertools.product(sorted(errors), able), most=2))
