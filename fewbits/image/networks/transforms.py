"""Transforms from pixels in [0, 1] to latents and back: the β-VAE's encoder and decoder.

A gain above 1 spreads the latents, so that rounding them loses less. A released model names its
transform, so the arithmetic of an existing one must never change.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.image.networks.layers import (
    Down,
    Edges,
    Pointwise,
    Residual,
    Up,
    conv,
    describe,
    silenced,
)
from fewbits.system.hardware import full_precision


class Transform(nn.Module):
    """A side of `stride × n + margin` pixels becomes n latents."""

    stride: int
    margin = 0
    tile = 1  # n is a multiple of this
    reach = 6  # latents beyond which a change has no effect
    sparse = False  # whether most latents round to zero

    def __init__(self, channels: int, z_channels: int, width: int) -> None:
        super().__init__()

    def prepare(self, images: Tensor, beta: float) -> Tensor | None:
        """Sees sample images before training. May return each latent channel's spread."""
        return None

    def analyse(self, x: Tensor, gain: Tensor) -> Tensor:
        raise NotImplementedError

    def synthesise(self, z: Tensor, gain: Tensor) -> Tensor:
        raise NotImplementedError


class Plain(Transform):
    """An encoder and a decoder with nothing around them."""

    encoder: nn.Module
    decoder: nn.Module
    boost = 1.0  # Latents that start below the noise are never used.

    def analyse(self, x: Tensor, gain: Tensor) -> Tensor:
        return torch.mul(self.encoder(x).float(), gain * self.boost)

    def synthesise(self, z: Tensor, gain: Tensor) -> Tensor:
        return torch.as_tensor(self.decoder(z / gain)).float()


class Course(Plain):
    """Problem 10.2: two 5×5 convolutions of stride 2 each way, so 28×28 pixels give 4×4 latents."""

    stride, margin, boost = 4, 12, 3.0

    def __init__(self, channels: int, z_channels: int, width: int) -> None:
        super().__init__(channels, z_channels, width)
        self.encoder = nn.Sequential(
            nn.Conv2d(channels, width, 5, 2), nn.SiLU(), nn.Conv2d(width, z_channels, 5, 2)
        )
        self.decoder = nn.Sequential(
            nn.ConvTranspose2d(z_channels, width, 5, 2, output_padding=1),
            nn.SiLU(),
            nn.ConvTranspose2d(width, channels, 5, 2, output_padding=1),
            nn.Sigmoid(),
        )


class Conv(Plain):
    """A deeper network for small images, where each latent sees most of the picture."""

    stride, boost = 8, 3.0

    def __init__(self, channels: int, z_channels: int, width: int) -> None:
        super().__init__(channels, z_channels, width)
        half = width // 2
        self.encoder = nn.Sequential(
            *(Down(channels, half, 4), nn.ReLU(), Down(half, width, 2)),
            *(Residual(width), nn.ReLU(), conv(width, z_channels)),
        )
        self.decoder = nn.Sequential(
            *(conv(z_channels, width), Residual(width), nn.ReLU()),
            *(Up(width, half, 2), nn.ReLU(), Up(half, channels, 4)),
        )


class Tile(Plain):
    """For small, centred images such as digits. Its middle layers have a kernel and a stride of
    32 pixels, so every latent of a tile sees all of it, and knows where it looks."""

    stride, tile, reach, boost = 8, 4, 4, 5.0

    def __init__(self, channels: int, z_channels: int, width: int) -> None:
        super().__init__(channels, z_channels, width)
        thin = 12
        self.encoder = nn.Sequential(
            *(Down(channels, thin, 4), nn.ReLU(), nn.PixelUnshuffle(8)),
            *(Pointwise(64 * thin, width, 16 * z_channels), nn.PixelShuffle(4)),
        )
        self.decoder = nn.Sequential(
            *(nn.PixelUnshuffle(4), Pointwise(16 * z_channels, width, 64 * thin)),
            *(nn.PixelShuffle(8), nn.ReLU(), Up(thin, channels, 4)),
        )


class Block(Transform):
    """For photographs. It starts as the principal components of 8×8 blocks, which is already a
    good codec, and learns overlaps, corrections at latent resolution, and a filter on the pixels.

    Pixels are scaled so that the quantisation step is 1. Photographs look alike at any contrast,
    so one set of weights serves a range of gains."""

    stride, sparse = 8, True
    step_per_beta = 6.0  # the squared step that balances D + βR, given a dead zone
    scale: Tensor
    inverse_spread: Tensor

    def __init__(self, channels: int, z_channels: int, width: int) -> None:
        super().__init__(channels, z_channels, width)
        self.register_buffer("scale", torch.ones(1))
        self.register_buffer("inverse_spread", torch.ones(z_channels))
        self.linear_down = Down(channels, z_channels, 8, bias=False)
        self.linear_up = Up(z_channels, channels, 8, bias=False)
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
        self.scale.fill_((self.step_per_beta * beta) ** -0.5)
        spread = (
            F.pad(variances.flip(0)[:count], [0, spare]).clamp(min=0).sqrt().float() * self.scale
        )
        self.inverse_spread.copy_(1 / spread.clamp(min=1))
        return spread

    def analyse(self, x: Tensor, gain: Tensor) -> Tensor:
        with full_precision(x):
            y = self.linear_down((x - 0.5) * (self.scale * gain))
        return torch.add(y, self.before(describe(y, self.inverse_spread)))

    def synthesise(self, z: Tensor, gain: Tensor) -> Tensor:
        z = z + self.after(describe(z, self.inverse_spread))
        with full_precision(z):
            x = self.linear_up(z)
            edges = self.edges(x)
        x = torch.add(x, self.filter(edges), alpha=0.3)
        return x / (self.scale * gain) + 0.5


TRANSFORMS: dict[str, type[Transform]] = {
    "course": Course,
    "conv": Conv,
    "tile": Tile,
    "block": Block,
}
