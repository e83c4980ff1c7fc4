"""Rate and quality of a set of images under any codec, by one averaging rule."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fewbits.evaluation.results import Quality
from fewbits.image import losses
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.image.losses import to_tensor
from fewbits.pictures import distortion


class Lossy(NamedTuple):
    """Codes uint8 [images, height, width, channels] as one file."""

    compress: Callable[[np.ndarray], bytes]
    decompress: Callable[[bytes, tuple[int, ...]], np.ndarray]  # also given that shape


class Trip(NamedTuple):
    coded: bytes
    decoded: np.ndarray
    encode_seconds: float = 0
    decode_seconds: float = 0


def round_trip(codec: Lossy, pixels: np.ndarray) -> Trip:
    start = time.perf_counter()
    coded = codec.compress(pixels)
    middle = time.perf_counter()
    decoded = codec.decompress(coded, pixels.shape)
    return Trip(coded, decoded, middle - start, time.perf_counter() - middle)


@torch.no_grad()
def judge(pixels: np.ndarray, trip: Trip, loss: str = DEFAULT_LOSS, timed: bool = False) -> Quality:
    """Of one file."""

    def mean(function: Callable[[Tensor, Tensor], Tensor], channels: Sequence[slice]) -> float:
        pairs = ((to_tensor(x[..., each]) for x in (trip.decoded, pixels)) for each in channels)
        return float(np.mean([function(*pair).mean() for pair in pairs]))

    mse, size = distortion.mean_squared_error(pixels, trip.decoded), len(trip.coded)
    chosen = mse
    if loss != DEFAULT_LOSS:
        chosen = mean(losses.loss_named(loss).distortion, [slice(None)]) / pixels[0].size
    similarity = None
    if min(pixels.shape[1:3]) >= losses.MS_SSIM_SIDE:  # A channel at a time needs less memory.
        similarity = mean(losses.ms_ssim, [slice(c, c + 1) for c in range(pixels.shape[3])])
    times = [round(1e3 * trip.encode_seconds), round(1e3 * trip.decode_seconds)] * timed
    rate, psnr = 8 * size / pixels[..., 0].size, distortion.decibels(mse)
    return Quality(rate, psnr, mse, chosen, distortion.decibels(chosen), similarity, size, *times)


def average(results: Sequence[Quality], files: Sequence[np.ndarray], loss: str) -> Quality:
    """Each file's figures count as often as it has images. As is usual in papers, photographs
    average their PSNRs, and any other loss is averaged before it is put in dB."""
    rows = np.array([astuple(result) for result in results], float)  # None becomes NaN.
    means = np.average(rows[:, :6], 0, list(map(len, files))).tolist()
    bpp, psnr, mse, chosen, _, similarity = means
    return Quality(
        *(bpp, psnr, mse, chosen, psnr if loss == DEFAULT_LOSS else distortion.decibels(chosen)),
        None if math.isnan(similarity) else similarity,
        sum(result.bytes for result in results),
        *(round(each) for each in rows[:, 7:].mean(0).tolist() if not math.isnan(each)),
    )


def measure(
    codec: Lossy, files: Sequence[np.ndarray], loss: str = DEFAULT_LOSS, timed: bool = False
) -> Quality:
    results = [judge(pixels, round_trip(codec, pixels), loss, timed) for pixels in files]
    return average(results, files, loss)
