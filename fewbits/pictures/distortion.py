"""How far a decoded picture is from its original."""

import math

import numpy as np


def mean_squared_error(original: np.ndarray, decoded: np.ndarray, peak: int = 255) -> float:
    """Of pixels, scaled to [0, 1]. In pieces, as a large image in floats is gigabytes."""
    a, b, step = original.reshape(-1), decoded.reshape(-1), 1 << 20
    pieces = (a[i : i + step].astype(np.int64) - b[i : i + step] for i in range(0, len(a), step))
    return sum(int(np.square(piece).sum()) for piece in pieces) / len(a) / peak**2


def decibels(mse: float) -> float:
    """PSNR. A perfect copy counts as 100 dB, so that it stays a number in JSON and in means."""
    return -10 * math.log10(max(mse, 1e-10))


def psnr(original: np.ndarray, decoded: np.ndarray, peak: int = 255) -> float:
    return decibels(mean_squared_error(original, decoded, peak))
