"""NumPy arrays as stacks, and back in the same shape."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewbits.errors import FewbitsError
from fewbits.rasters.stack import Stack


class Axes(NamedTuple):
    """Which of them an array has, besides rows and columns."""

    pages: bool
    channels: bool

    @classmethod
    def usual_for(cls, stacks: Sequence[Stack]) -> Axes:
        first = stacks[0]
        return cls(len(first.samples) > 1, first.samples.shape[3] > 1 or first.palette is not None)


def stack_of(array: np.ndarray) -> tuple[Stack, Axes]:
    if array.dtype.str[1:] not in ("u1", "u2", "i2"):
        raise FewbitsError(f"its type is {array.dtype}; give uint8, uint16 or int16")
    channels = array.ndim > 2 and array.shape[-1] <= 4
    if not array.size or array.ndim - channels not in (2, 3):
        raise FewbitsError(
            f"its shape is {array.shape}; give [images,] height, width[, 1 to 4 channels]"
        )
    axes = Axes(array.ndim - channels == 3, channels)
    samples = np.asarray(array, array.dtype.newbyteorder("="))
    samples = samples if axes.channels else samples[..., None]
    return Stack(samples if axes.pages else samples[None], 256**array.itemsize - 1), axes


def array_of(stacks: Sequence[Stack], axes: Axes) -> np.ndarray:
    if len(stacks) > 1:
        raise FewbitsError("its pages differ in size or kind; decompress it to a TIFF")
    samples = stacks[0].colours()
    return samples[slice(None) if axes.pages else 0, ..., slice(None) if axes.channels else 0]
