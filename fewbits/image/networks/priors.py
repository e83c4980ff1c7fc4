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
    CONTEXT,
    LOG_SCALES,
    MAX_VALUE,
    ONE,
    STACKED,
    USUAL_TAILS,
    neighbours,
)
from fewbits.system.hardware import full_precision

FLOOR = 2.0**-24  # under every probability, as in the coder's tables
# For each latent: its mean, its log scale, and whatever else the prior's `bits` takes.
Law = tuple[Tensor, ...]
_PLACES = (torch.arange(CDF_SIZE + 1).double() - CDF_SIZE // 2) / CDF_UNIT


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

    def mass(self, z: Tensor, mean: Tensor, log_scale: Tensor) -> Tensor:
        """Within ±½ of z (Eq. 4). The lower tail keeps its precision."""
        inverse = torch.exp(-log_scale.clamp(*LOG_SCALES))
        tail = -(z - mean).abs()
        return self.cdf((tail + 0.5) * inverse) - self.cdf((tail - 0.5) * inverse)

    def bits(self, z: Tensor, mean: Tensor, log_scale: Tensor, *more: Tensor) -> Tensor:
        return _bits(self.mass(z, mean, log_scale))

    def passes(self, z: Tensor) -> Tensor:
        """The pass in which each latent is coded, in a shape that expands to z's. A prior with no
        exact twin may read only the latents of earlier passes, and is run once for each."""
        return z.new_zeros(())

    def cost(self, z: Tensor) -> Tensor:
        """Bits for each latent."""
        return self.bits(z, *self(z))

    @torch.no_grad()
    def sampled_cdf(self) -> Tensor:
        """For the exact twin."""
        return self.cdf(_PLACES)


class Factorised(Prior):
    """Problem 10.1: a zero-mean Gaussian with a learned scale for each channel."""

    def cdf(self, x: Tensor) -> Tensor:
        return 0.5 * torch.erfc(x * -math.sqrt(0.5))  # with Prior.bits, this is Eq. 6


class Context(Prior):
    """Predicts each latent from its neighbours above and to the left, and from the channels
    before it: by a network from earlier groups, and linearly from each earlier magnitude."""

    layout = CONTEXT
    inverse_spread: Tensor

    def __init__(self, z_channels: int, width: int, radius: int) -> None:
        super().__init__(z_channels, width, radius)
        self.radius, self.offsets = radius, self.layout.nearest(radius)
        self.groups = list(itertools.pairwise(self.layout.bounds(z_channels)))
        sizes, outputs = [end - start for start, end in self.groups], self.layout.outputs
        self.register_buffer("inverse_spread", torch.ones(z_channels))
        self.trunk = nn.Linear(self.layout.trunk_inputs(z_channels, width, radius), width)
        self.linear_mean = nn.Parameter(torch.zeros(z_channels, len(self.offsets) * z_channels))
        self.magnitudes = nn.Parameter(torch.zeros(z_channels, z_channels))
        self.middle = nn.ModuleList(nn.Linear(width, width) for _ in sizes)
        self.head = nn.ModuleList(nn.Linear(width, outputs * size) for size in sizes)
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

    def surroundings(self, values: Tensor, sizes: Tensor) -> Tensor:
        """The trunk's input."""
        parts = values, sizes, torch.ones_like(sizes[..., :1])
        return torch.cat([_around(part, self.offsets) for part in parts], -1)

    def forward(self, z: Tensor) -> Law:
        values, sizes = describe(z, self.inverse_spread).permute(0, 2, 3, 1).chunk(2, -1)
        with full_precision(z):
            mean = F.linear(_around(values, self.offsets), self.linear_mean) / self.inverse_spread
        hidden, outputs = self.trunk(self.surroundings(values, sizes)), []
        for group, (start, end) in enumerate(self.groups):
            head = self.head[group](self.middle[group](hidden.relu()).relu_())
            outputs.append(head.unflatten(-1, (self.layout.outputs, -1)))
            if group < len(self.absorb):
                known = torch.cat([values[..., start:end], sizes[..., start:end]], -1)
                hidden = hidden + self.absorb[group](known)
        shifts, scales, *more = torch.cat(outputs, -1).float().unbind(-2)
        log_scale = self.log_scale + scales + F.linear(sizes, self.magnitudes.tril(-1))
        return tuple(part.permute(0, 3, 1, 2) for part in (mean + shifts, log_scale, *more))


class Stacked(Context):
    """Each position leaves a short summary of itself and its nearest neighbours, which is all that
    later ones read, so it sees further for less work. It also predicts how heavy a latent's tails
    are: the share of a wide logistic curve beside a narrow one."""

    layout = STACKED

    def __init__(self, z_channels: int, width: int, radius: int) -> None:
        super().__init__(z_channels, width, radius)
        summary = self.layout.summary(width)
        self.embed = nn.Linear(2 * z_channels, summary)
        self.stack = nn.Linear((len(self.offsets) + 1) * summary, summary)

    def surroundings(self, values: Tensor, sizes: Tensor) -> Tensor:
        own = self.embed(torch.cat([values, sizes], -1))
        summary = own + self.stack(_around(own.relu(), [*self.offsets, (0, 0)]))
        return _around(summary.clamp(-MAX_VALUE, MAX_VALUE), neighbours(self.radius))

    def cdf(self, x: Tensor) -> Tensor:
        """Of the narrow curve, and of the wide one."""
        return torch.sigmoid(torch.stack([1.4 * x, 0.4 * x]))

    def bits(self, z: Tensor, mean: Tensor, log_scale: Tensor, *more: Tensor) -> Tensor:
        narrow, wide = self.mass(z, mean, log_scale)
        return _bits(torch.lerp(narrow, wide, torch.sigmoid(more[0] + USUAL_TAILS)))


def _bits(mass: Tensor) -> Tensor:
    return -torch.log2(mass.clamp(min=0) + FLOOR)


def _around(features: Tensor, offsets: list[tuple[int, int]]) -> Tensor:
    """[N, H, W, F] → [N, H, W, offsets × F], with zeros outside."""
    r, (height, width) = -offsets[0][0], features.shape[1:3]
    padded = F.pad(features, [0, 0, r, r, r, 0])
    return torch.cat(
        [padded[:, r + y : r + y + height, r + x : r + x + width] for y, x in offsets], -1
    )
