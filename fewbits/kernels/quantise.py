"""Rounds a float layer to the integers that dense.py multiplies."""

import numpy as np

from fewbits.units import SCALE_BITS


def quantise(
    name: str, weight: np.ndarray, bias: np.ndarray | float, units: tuple[int, int], peak: int
) -> dict[str, np.ndarray]:
    """A float layer as tensors for a model file. `units` are the integers that mean 1.0 in its
    input and output, and each row's largest weight becomes ±peak."""
    steps = np.abs(weight).max(axis=1).clip(min=1e-9).astype(np.float64) / peak
    scales = np.ceil(steps * units[1] / units[0] * 2**SCALE_BITS).clip(max=2**31 - 1)
    steps = scales / 2**SCALE_BITS * units[0] / units[1]
    integers = np.rint(weight / steps[:, None]).clip(-peak, peak)
    return {
        f"{name}.weight": integers.astype(np.int8 if peak < 128 else np.int16),
        f"{name}.scale": scales.astype(np.int32),
        f"{name}.bias": np.rint(np.broadcast_to(bias, len(weight)) * units[1]).astype(np.int32),
    }
