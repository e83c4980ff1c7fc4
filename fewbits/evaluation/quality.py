"""Rate and quality of a set of images under any codec, by one averaging rule."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from fewbits.evaluation.results import Quality
from fewbits.pictures import distortion

_SCALE_WEIGHTS = 0.0448, 0.2856, 0.3001, 0.2363, 0.1333  # Wang, Simoncelli and Bovik, 2003
_MIN_SIDE = 11 << 4


class Lossy(NamedTuple):
    """Codes uint8 [images, height, width, channels] as one file."""

    compress: Callable[[np.ndarray], bytes]
    decompress: Callable[[bytes, tuple[int, ...]], np.ndarray]  # also given that shape


def batches(images: Sequence[np.ndarray], one_stream: bool) -> list[np.ndarray]:
    """What each file will hold: one image, or all those of one shape."""
    if not one_stream:
        return [image[None] for image in images]
    shapes = dict.fromkeys(image.shape for image in images)
    return [np.stack([image for image in images if image.shape == shape]) for shape in shapes]


class Trip(NamedTuple):
    coded: bytes
    decoded: np.ndarray
    encode_seconds: float
    decode_seconds: float


def round_trip(codec: Lossy, pixels: np.ndarray) -> Trip:
    start = time.perf_counter()
    coded = codec.compress(pixels)
    middle = time.perf_counter()
    decoded = codec.decompress(coded, pixels.shape)
    return Trip(coded, decoded, middle - start, time.perf_counter() - middle)


def judge(pixels: np.ndarray, trip: Trip, timed: bool = False) -> Quality:
    """Of one file."""
    mse, size = distortion.mean_squared_error(pixels, trip.decoded), len(trip.coded)
    times = [round(1e3 * trip.encode_seconds), round(1e3 * trip.decode_seconds)] * timed
    rate, similarity = 8 * size / pixels[..., 0].size, ms_ssim(pixels, trip.decoded)
    return Quality(rate, distortion.decibels(mse), mse, similarity, size, *times)


def average(results: Sequence[Quality], files: Sequence[np.ndarray]) -> Quality:
    """Each file's figures count as often as it has images. So photographs average their PSNRs, and
    one stream has the PSNR of its mean error."""
    rows = np.array([astuple(result) for result in results], float)  # None becomes NaN.
    bpp, psnr, mse, similarity = np.average(rows[:, :4], 0, list(map(len, files))).tolist()
    times = [round(each) for each in rows[:, 5:].mean(0).tolist() if not math.isnan(each)]
    size = sum(result.bytes for result in results)
    return Quality(bpp, psnr, mse, None if math.isnan(similarity) else similarity, size, *times)


def measure(codec: Lossy, files: Sequence[np.ndarray], timed: bool = False) -> Quality:
    return average([judge(pixels, round_trip(codec, pixels), timed) for pixels in files], files)


def ms_ssim(original: np.ndarray, decoded: np.ndarray) -> float | None:
    """Multi-scale SSIM, averaged over the channels. None for images too small for five scales."""
    if min(original.shape[1:3]) < _MIN_SIDE:
        return None
    pairs = zip(
        *(np.moveaxis(x, 3, 1).reshape(-1, *x.shape[1:3]) for x in (original, decoded)), strict=True
    )
    return float(
        np.mean([_plane_ms_ssim(a / np.float32(255), b / np.float32(255)) for a, b in pairs])
    )


def _plane_ms_ssim(a: np.ndarray, b: np.ndarray) -> float:
    def blur(plane: np.ndarray) -> np.ndarray:
        return np.asarray(gaussian_filter(plane, 1.5, radius=5)[5:-5, 5:-5])

    def halve(plane: np.ndarray) -> np.ndarray:
        rows = plane[:-1:2] + plane[1::2]
        return np.asarray((rows[:, :-1:2] + rows[:, 1::2]) / 4)

    score = 1.0
    for weight in _SCALE_WEIGHTS:
        mean_a, mean_b = blur(a), blur(b)
        product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
        term = (2 * (blur(a * b) - product) + 0.03**2) / (blur(a * a + b * b) - squares + 0.03**2)
        if weight == _SCALE_WEIGHTS[-1]:
            term *= (2 * product + 0.01**2) / (squares + 0.01**2)
        score *= max(float(term.mean()), 0) ** weight
        a, b = halve(a), halve(b)
    return score
