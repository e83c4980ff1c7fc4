"""The transforms for photographs."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.image.networks.base import Transform
from fewbits.image.networks.layers import (
    Down,
    Edges,
    Gate,
    Residual,
    Up,
    bends,
    bounded,
    conv,
    describe,
    silenced,
    soft_round,
)
from fewbits.image.networks.layout import (
    BEND_SPACINGS,
    BENT_CHANNELS,
    DECODER_GATES,
    ENCODER_GATES,
    FILTER_SHARE,
)
from fewbits.system.hardware import full_precision


class Block(Transform):
    """For photographs. It starts as the principal components of 8×8 blocks, which is already a
    good codec, and learns overlaps, corrections at latent resolution, and a filter on the pixels.

    Pixels are scaled so that the quantisation step is 1. Photographs look alike at any contrast,
    so one set of weights serves a range of gains."""

    stride, rounded_from = 8, 0.95
    step_per_beta = 6.0  # the squared step that balances D + βR, given a dead zone
    scale: Tensor
    inverse_spread: Tensor

    def __init__(self, channels: int, z_channels: int, width: int) -> None:
        super().__init__(channels, z_channels, width)
        self.register_buffer("scale", torch.ones(1))
        self.register_buffer("inverse_spread", torch.ones(z_channels))
        self.linear_down = Down(channels, z_channels, 8, bias=False)
        self.linear_up = Up(z_channels, channels, 8, bias=False)
        self.build(channels, z_channels, width)

    def build(self, channels: int, z_channels: int, width: int) -> None:
        self.before, self.after = (
            nn.Sequential(
                conv(2 * z_channels, width, 1),
                Residual(width),
                nn.ReLU(),
                silenced(conv(width, z_channels, 1)),
            )
            for _ in range(2)
        )
        thin = max(width // 3, 2)
        self.edges = Edges(channels, thin, 2)
        self.filter = nn.Sequential(
            *(nn.ReLU(True), conv(thin, thin), nn.ReLU(True), conv(thin, thin), nn.ReLU(True)),
            silenced(Up(thin, channels, 2)),
        )

    @torch.no_grad()
    def prepare(self, images: Tensor, beta: float) -> Tensor:
        count, channels = self.linear_down.out_channels, images.shape[1]
        blocks = F.unfold(images - 0.5, 8, stride=8).mT.flatten(0, 1).double()
        variances, vectors = torch.linalg.eigh(blocks.T @ blocks / len(blocks))
        spare = max(count - len(variances), 0)  # Grey blocks have only 64 components.
        basis = F.pad(vectors.flip(1).T[:count], [0, 0, 0, spare]).reshape(count, channels, 8, 8)
        quarters = F.pixel_unshuffle(F.pad(basis, [4] * 4), 8)
        self.linear_down.weight.copy_(quarters)
        self.linear_up.weight.copy_(quarters.flip(2, 3).transpose(0, 1))
        self.aim_at(beta)
        spread = (
            F.pad(variances.flip(0)[:count], [0, spare]).clamp(min=0).sqrt().float() * self.scale
        )
        self.inverse_spread.copy_(1 / spread.clamp(min=1))
        return spread

    def aim_at(self, beta: float) -> None:
        self.scale.fill_((self.step_per_beta * beta) ** -0.5)

    def sample(self, y: Tensor, done: float) -> Tensor:
        """Most of a photograph's latents are zero, and a box of noise on each would hide that."""
        return soft_round(y, 0.3 - 0.2 * done, (0.25 - 0.15 * done) * torch.randn_like(y))

    def features(self, z: Tensor) -> Tensor:
        return describe(z, self.inverse_spread)

    def analyse(self, x: Tensor, gain: Tensor) -> Tensor:
        with full_precision(x):
            y = self.linear_down((x - 0.5) * (self.scale * gain))
        return torch.add(y, self.before(self.features(y)))

    def synthesise(self, z: Tensor, gain: Tensor) -> Tensor:
        z = z + self.after(self.features(z))
        with full_precision(z):
            x = self.linear_up(z)
            edges = self.edges(x)
        x = torch.add(x, self.filter(edges), alpha=FILTER_SHARE)
        return x / (self.scale * gain) + 0.5


class Gated(Block):
    """With deeper corrections that cost less, and activations that fit its exact twin's 16 bits."""

    reach = 13

    def features(self, z: Tensor) -> Tensor:
        return torch.cat([super().features(z), bends(z)], 1)

    def build(self, channels: int, z_channels: int, width: int) -> None:
        inputs = 2 * z_channels + len(BEND_SPACINGS) * min(z_channels, BENT_CHANNELS)
        self.before, self.after = (
            nn.Sequential(
                *(conv(inputs, width, 1), bounded()),
                *(Gate(width) for _ in range(gates)),
                silenced(conv(width, z_channels, 1)),
            )
            for gates in (ENCODER_GATES, DECODER_GATES)
        )
        thin = max(width // 4, 2)
        self.edges = Edges(channels, thin, 2)
        self.filter = nn.Sequential(
            *(bounded(0), conv(thin, thin), bounded(0), conv(thin, thin), bounded(0)),
            silenced(Up(thin, channels, 2)),
        )
