"""Other photographs that might have been taken, so that a long training learns no set by heart."""

import torch
from torch import Tensor
from torch.nn import functional as F

_GRAIN = 2.5 / 255


def augmented(x: Tensor) -> Tensor:
    """Each of [images, channels, height, width] may be mirrored, turned, recoloured, enlarged and
    given grain."""

    def chance() -> Tensor:
        return torch.rand(len(x), 1, 1, 1, device=x.device)

    def perhaps(share: float, other: Tensor) -> Tensor:
        return torch.where(chance() < share, other, x)

    height, width = x.shape[2:]
    x = perhaps(0.5, x.flip(2))
    x = perhaps(0.5, x.flip(3))
    x = perhaps(0.5, x.mT) if height == width else x
    x = perhaps(0.25, x.flip(1))
    x = perhaps(0.5, x.mean(1, keepdim=True).lerp(x, 0.4 + 0.7 * chance()))
    corner = x[..., : (3 * height + 3) // 4, : (3 * width + 3) // 4]
    x = perhaps(0.25, F.interpolate(corner, (height, width), mode="bicubic"))
    noise = torch.randn_like(x)
    grain = 0.5 * noise + 1.5 * noise.mean(1, keepdim=True)
    return perhaps(0.3, x + grain * (_GRAIN * chance())).clamp(0, 1)
