"""Several small images in one file."""

import math
from collections.abc import Sequence

import numpy as np


def batches(images: Sequence[np.ndarray], one_stream: bool) -> list[np.ndarray]:
    """What each file will hold: one image, or all those of one shape and type."""
    if not one_stream:
        return [image[None] for image in images]
    kinds = dict.fromkeys((image.shape, image.dtype) for image in images)
    return [
        np.stack([image for image in images if (image.shape, image.dtype) == kind])
        for kind in kinds
    ]


def grid(count: int) -> tuple[int, int]:
    columns = math.ceil(math.sqrt(count))
    return -(-count // columns), columns


def to_mosaic(images: np.ndarray) -> np.ndarray:
    """One picture of many small ones, for formats whose header would outweigh each."""
    (rows, columns), (count, height, width, channels) = grid(len(images)), images.shape
    tiles = np.pad(images, [(0, rows * columns - count), (0, 0), (0, 0), (0, 0)])
    tiles = tiles.reshape(rows, columns, height, width, channels).swapaxes(1, 2)
    return tiles.reshape(rows * height, columns * width, channels)


def from_mosaic(mosaic: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    (rows, columns), (count, height, width, channels) = grid(shape[0]), shape
    tiles = mosaic.reshape(rows, height, columns, width, channels).swapaxes(1, 2)
    return tiles.reshape(-1, height, width, channels)[:count]
