"""Transforms from pixels in [0, 1] to latents and back: the β-VAE's encoder and decoder."""

import torch
from torch import Tensor, nn

from fewbits.image.networks.base import Transform
from fewbits.image.networks.blocks import Block, Gated
from fewbits.image.networks.layers import Down, Pointwise, Residual, Up, conv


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


TRANSFORMS: dict[str, type[Transform]] = {
    "course": Course,
    "conv": Conv,
    "tile": Tile,
    "block": Block,
    "gated": Gated,
}
