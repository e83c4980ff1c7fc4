"""Priors over the latents, in floating point."""

import itertools
import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.image.networks.layers import describe
from fewbits.image.networks.layout import (
    CDF_SIZE,
    CDF_UNIT,
    LOG_SCALES,
    ONE,
    group_bounds,
    neighbours,
)
from fewbits.system.hardware import full_precision

FLOOR = 2.0**-24  # under every probability, as in the coder's tables
# For each latent: its mean, its log scale, and whatever else the prior's `bits` takes.
Law = tuple[Tensor, ...]


class Prior(nn.Module):
    """A density that is symmetric about a mean, with a scale."""

    def __init__(self, z_channels: int, width: int, radius: int) -> None:
        super().__init__()
        self.log_scale = nn.Parameter(torch.zeros(z_channels))

    @torch.no_grad()
    def prepare(self, spread: Tensor) -> None:
        """Starts from each channel's known spread."""
        self.log_scale.copy_(spread.clamp(min=0.05).log())

    def cdf(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, z: Tensor) -> Law:
        """The mean and log scale of each latent, given those coded before it."""
        return torch.zeros_like(z), self.log_scale[:, None, None].expand_as(z)

    def bits(self, z: Tensor, mean: Tensor, log_scale: Tensor) -> Tensor:
        """−log₂ of the mass within ±½ of z (Eq. 4). The lower tail keeps its precision."""
        inverse = torch.exp(-log_scale.clamp(*LOG_SCALES))
        tail = -(z - mean).abs()
        mass = self.cdf((tail + 0.5) * inverse) - self.cdf((tail - 0.5) * inverse)
        return -torch.log2(mass.clamp(min=0) + FLOOR)

    def passes(self, z: Tensor) -> Tensor:
        """The pass in which each latent is coded, in a shape that expands to z's. A prior with no
        exact twin may read only the latents of earlier passes, and is run once for each."""
        return z.new_zeros(())

    def cost(self, z: Tensor, context: Tensor) -> Tensor:
        """Bits for each latent, as predicted from `context`: z itself, or z without its noise."""
        return self.bits(z, *self(context))

    @torch.no_grad()
    def sampled_cdf(self) -> Tensor:
        """For the exact twin."""
        return self.cdf((torch.arange(CDF_SIZE + 1).double() - CDF_SIZE // 2) / CDF_UNIT)


class Factorised(Prior):
    """Problem 10.1: a zero-mean Gaussian with a learned scale for each channel."""

    def cdf(self, x: Tensor) -> Tensor:
        return 0.5 * torch.erfc(x * -math.sqrt(0.5))  # with Prior.bits, this is Eq. 6


class Context(Prior):
    """Predicts each latent from its neighbours above and to the left, and from the channels
    before it: by a network from earlier groups, and linearly from each earlier magnitude."""

    inverse_spread: Tensor

    def __init__(self, z_channels: int, width: int, radius: int) -> None:
        super().__init__(z_channels, width, radius)
        self.radius, self.offsets = radius, neighbours(radius)
        self.groups = list(itertools.pairwise(group_bounds(z_channels)))
        sizes, around = [end - start for start, end in self.groups], len(self.offsets)
        self.register_buffer("inverse_spread", torch.ones(z_channels))
        self.trunk = nn.Linear(around * (2 * z_channels + 1), width)
        self.linear_mean = nn.Parameter(torch.zeros(z_channels, around * z_channels))
        self.magnitudes = nn.Parameter(torch.zeros(z_channels, z_channels))
        self.middle = nn.ModuleList(nn.Linear(width, width) for _ in sizes)
        self.head = nn.ModuleList(nn.Linear(width, 2 * size) for size in sizes)
        self.absorb = nn.ModuleList(nn.Linear(2 * size, width) for size in sizes[:-1])
        for parameter in self.head.parameters():
            parameter.data *= 0.1

    @torch.no_grad()
    def prepare(self, spread: Tensor) -> None:
        super().prepare((0.3 * spread).clamp(max=2))
        # A multiple of 1 / ONE, so that the integer form sees exactly the same inputs.
        self.inverse_spread.copy_((ONE / spread.clamp(min=1)).ceil() / ONE)
        for offset in ((-1, 0), (0, -1)):  # Brightness continues from above and from the left.
            self.linear_mean[0, self.offsets.index(offset) * len(spread)] = 0.5

    def cdf(self, x: Tensor) -> Tensor:
        """Two logistic curves. The wide one pays for the cases where the scale is misjudged."""
        return 0.85 * torch.sigmoid(1.2 * x) + 0.15 * torch.sigmoid(0.5 * x)

    def passes(self, z: Tensor) -> Tensor:
        channel, row, column = torch.meshgrid(*map(torch.arange, z.shape[1:]), indexing="ij")
        return (column + row * (self.radius + 1)) * z.shape[1] + channel

    def _around(self, features: Tensor) -> Tensor:
        """[N, H, W, F] → [N, H, W, neighbours × F], with zeros outside."""
        r, (height, width) = self.radius, features.shape[1:3]
        padded = F.pad(features, [0, 0, r, r, r, 0])
        return torch.cat(
            [padded[:, r + y :, r + x :][:, :height, :width] for y, x in self.offsets], -1
        )

    def forward(self, z: Tensor) -> Law:
        values, sizes = describe(z, self.inverse_spread).permute(0, 2, 3, 1).chunk(2, -1)
        near = self._around(values)
        with full_precision(z):
            mean = F.linear(near, self.linear_mean) / self.inverse_spread
        inside = self._around(torch.ones_like(sizes[..., :1]))
        hidden = self.trunk(torch.cat([near, self._around(sizes), inside], -1))
        outputs = []
        for group, (start, end) in enumerate(self.groups):
            outputs.append(self.head[group](self.middle[group](hidden.relu()).relu_()).chunk(2, -1))
            if group < len(self.absorb):
                known = torch.cat([values[..., start:end], sizes[..., start:end]], -1)
                hidden = hidden + self.absorb[group](known)
        shifts, scales = (torch.cat(parts, -1) for parts in zip(*outputs, strict=True))
        log_scale = self.log_scale + scales + F.linear(sizes, self.magnitudes.tril(-1))
        return (mean + shifts).permute(0, 3, 1, 2), log_scale.permute(0, 3, 1, 2)
