"""What an image model can be trained for. A loss is one function, and its line in LOSSES."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fewbits.errors import FewbitsError

_SCALE_WEIGHTS = 0.0448, 0.2856, 0.3001, 0.2363, 0.1333  # Wang, Simoncelli and Bovik, 2003
_WINDOW, _SIGMA = 11, 1.5
MS_SSIM_SIDE = _WINDOW << (len(_SCALE_WEIGHTS) - 1)  # the least for a whole window at every scale


class Loss(NamedTuple):
    # Of [images, channels, height, width] in [0, 1], decoded and original: for each image, the sum
    # of the distortion over its samples.
    distortion: Callable[[Tensor, Tensor], Tensor]
    weight: float = 1  # in D, so that a β gives about the rate that it gives with squared error


def to_tensor(pixels: np.ndarray, peak: int = 255) -> Tensor:
    """[N, H, W, C] → [N, C, H, W] in [0, 1]."""
    return torch.from_numpy(np.moveaxis(pixels, 3, 1).astype(np.float32, order="C")).div_(peak)


def squared_error(decoded: Tensor, original: Tensor) -> Tensor:
    return (decoded - original).square().sum((1, 2, 3))


def dissimilarity(decoded: Tensor, original: Tensor) -> Tensor:
    return (1 - ms_ssim(decoded, original)) * original[0].numel()


def ms_ssim(a: Tensor, b: Tensor) -> Tensor:
    """For each image, the mean over its channels. Where it is too small, the window shrinks."""
    score = torch.ones((), device=a.device)
    for weight in _SCALE_WEIGHTS:
        mean_a, mean_b, squares, product = _blur(torch.cat([a, b, a * a + b * b, a * b], 1)).chunk(
            4, 1
        )
        mean_product, mean_squares = mean_a * mean_b, mean_a**2 + mean_b**2
        term = (2 * (product - mean_product) + 0.03**2) / (squares - mean_squares + 0.03**2)
        if weight == _SCALE_WEIGHTS[-1]:
            term = term * (2 * mean_product + 0.01**2) / (mean_squares + 0.01**2)
        score = score * term.mean((2, 3)).clamp(min=1e-6) ** weight
        a, b = (F.avg_pool2d(x, [min(side, 2) for side in x.shape[2:]]) for x in (a, b))
    return score.mean(1)


def _blur(x: Tensor) -> Tensor:
    x = x.contiguous(memory_format=torch.channels_last)
    for axis in (2, 3):
        size = min(_WINDOW, x.shape[axis])
        bell = torch.exp(-(((torch.arange(size) - (size - 1) / 2) / _SIGMA) ** 2) / 2).to(x)
        kernel = (bell / bell.sum()).view((size, 1) if axis == 2 else (1, size))
        x = F.conv2d(x, kernel.expand(x.shape[1], 1, -1, -1), groups=x.shape[1])
    return x


LOSSES = {"mse": Loss(squared_error), "ms-ssim": Loss(dissimilarity, weight=0.03)}


def loss_named(name: str) -> Loss:
    if name not in LOSSES:
        raise FewbitsError(f"train.loss is {name!r}; use one of {', '.join(LOSSES)}")
    return LOSSES[name]
