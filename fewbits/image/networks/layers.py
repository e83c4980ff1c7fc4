"""Building blocks of the transforms."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.image.networks.layout import (
    BEND_OFFSETS,
    BEND_REACH,
    BEND_SPACINGS,
    BENT_CHANNELS,
    MAX_ACTIVATION,
    MAX_BEND,
    MAX_SIZE,
    MAX_VALUE,
)


def conv(inputs: int, outputs: int, size: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, padding=size // 2)


def silenced(layer: nn.Conv2d) -> nn.Conv2d:
    """The layer set to zero, so that the residual branch that it ends starts as no change."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def describe(z: Tensor, inverse_spread: Tensor) -> Tensor:
    """Latents [N, C, H, W] as a network wants them: at unit scale, and as log magnitudes."""
    values = (z * inverse_spread[:, None, None]).clamp(-MAX_VALUE, MAX_VALUE)
    return torch.cat([values, z.abs().clamp(max=MAX_SIZE).log1p()], 1)


def bends(z: Tensor) -> Tensor:
    """How far the first channels lie from straight lines through the latents around them, near and
    far. Rounding cuts a gentle slope into terraces, which this finds; a real edge counts as 0."""
    z, (height, width) = z[:, :BENT_CHANNELS], z.shape[2:]
    wide = F.pad(z, [BEND_REACH] * 4, "replicate")

    def at(down: int, right: int) -> Tensor:
        top, left = BEND_REACH + down, BEND_REACH + right
        return wide[..., top : top + height, left : left + width]

    found = []
    for n in BEND_SPACINGS:
        bend = torch.stack([at(n * y, n * x) + at(-n * y, -n * x) for y, x in BEND_OFFSETS]) / 2 - z
        found.append((bend * (1 - bend.abs() / MAX_BEND).relu()).sum(0))
    return torch.cat(found, 1)


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.wide, self.narrow = conv(width, width), conv(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(x, self.narrow(self.wide(x.relu()).relu_()))


def bounded(least: float = -MAX_ACTIVATION) -> nn.Module:
    return nn.Hardtanh(least, MAX_ACTIVATION)


class Gate(nn.Module):
    """A residual step in which each channel looks around by itself, and a gate lets it through."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.wide, self.narrow = conv(width, 2 * width, 1), conv(width, width, 1)
        self.around, self.bound = nn.Conv2d(width, width, 3, padding=1, groups=width), bounded()

    def forward(self, x: Tensor) -> Tensor:
        value, gate = self.bound(self.wide(x)).chunk(2, 1)
        passed = self.bound(self.around(value) * F.hardsigmoid(2 * gate))
        return torch.as_tensor(self.bound(x + self.narrow(passed)))


class Pointwise(nn.Module):
    """A residual network of 1×1 convolutions, as matrix products."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(inputs, width), nn.Linear(width, outputs)
        self.middle = nn.ModuleList(nn.Linear(width, width) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x.permute(0, 2, 3, 1))
        for layer in self.middle:
            x = x + layer(F.silu(x))
        return torch.permute(self.last(F.silu(x)), (0, 3, 1, 2))


class Down(nn.Conv2d):
    """A convolution with this stride and a kernel of twice that. Written as a shuffle and a 2×2
    convolution, it trains twice as fast on a CPU."""

    def __init__(self, inputs: int, outputs: int, factor: int, bias: bool = True) -> None:
        super().__init__(inputs * factor**2, outputs, 2, bias=bias)
        self.factor = factor

    def forward(self, x: Tensor) -> Tensor:
        blocks = F.pixel_unshuffle(F.pad(x, [self.factor // 2] * 4, "replicate"), self.factor)
        blocks = blocks.contiguous(memory_format=torch.channels_last)
        return F.conv2d(blocks, self.kernel(), self.bias)

    def kernel(self) -> Tensor:
        return self.weight


class Edges(Down):
    """Blind to flat colour, which would drown the small steps between blocks."""

    def kernel(self) -> Tensor:
        colours = self.weight.unflatten(1, (-1, self.factor**2))
        return torch.flatten(3 * (colours - colours.mean((2, 3, 4), keepdim=True)), 1, 2)


class Up(nn.Conv2d):
    """The transpose of Down."""

    def __init__(self, inputs: int, outputs: int, factor: int, bias: bool = True) -> None:
        super().__init__(inputs, outputs * factor**2, 2, bias=bias)
        self.factor = factor

    def forward(self, x: Tensor) -> Tensor:
        blocks, edge = super().forward(F.pad(x, [1] * 4, "replicate")), self.factor // 2
        return F.pixel_shuffle(blocks, self.factor)[..., edge:-edge, edge:-edge]


def straight_through(y: Tensor) -> Tensor:
    """Rounds, and passes the gradient on as if it had not."""
    return y + (y.round() - y).detach()


def soft_round(y: Tensor, temperature: float, noise: Tensor) -> Tensor:
    """Noise between two smooth steps, which become rounding as the temperature falls."""

    def step(y: Tensor) -> Tensor:
        middle, height = y.detach().floor() + 0.5, 0.5 / math.tanh(0.5 / temperature)
        return middle + torch.tanh((y - middle) / temperature) * height

    return step(step(y) + noise)


def box_sample(y: Tensor) -> Tensor:
    """A draw from the posterior of Eq. 2."""
    return y + torch.rand_like(y) - 0.5
