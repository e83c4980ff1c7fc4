"""Priors that send side latents first, and the mean-scale hyperprior as an example."""

import torch
from torch import Tensor, nn

from fewbits.image.networks.layers import box_sample, conv, describe, silenced, straight_through
from fewbits.image.networks.priors import Factorised, Law, Prior


class WithSide(Prior):
    side_prior: Prior

    def summarise(self, z: Tensor) -> Tensor:
        """The side latents, before they are rounded."""
        raise NotImplementedError

    def predict(self, z: Tensor, side: Tensor) -> Law:
        """As Prior.forward, for a decoder that has the side latents."""
        raise NotImplementedError

    def side(self, z: Tensor) -> Tensor:
        return (box_sample if self.training else straight_through)(self.summarise(z).float())

    def forward(self, z: Tensor) -> Law:
        return self.predict(z, self.side(z))

    def cost(self, z: Tensor) -> Tensor:
        """An image's latents share the bits of its side latents equally."""
        side = self.side(z)
        share = self.side_prior.cost(side).mean((1, 2, 3), keepdim=True) * side[0].numel()
        return self.bits(z, *self.predict(z, side)) + share / z[0].numel()


class Hyperprior(WithSide, Factorised):
    """After Minnen, Ballé and Toderici, 2018: Gaussians whose means and scales come from side
    latents at a quarter of the resolution. These are made from the latents after rounding."""

    spread: Tensor

    def __init__(self, z_channels: int, width: int, radius: int) -> None:
        super().__init__(z_channels, width, radius)
        sides = max(width // 4, 1)
        self.register_buffer("spread", torch.ones(z_channels))
        self.side_prior = Factorised(sides, width, radius)
        self.down = nn.Sequential(
            *(conv(2 * z_channels, width, 1), nn.ReLU(), nn.Conv2d(width, width, 3, 2, 1)),
            *(nn.ReLU(), nn.Conv2d(width, sides, 3, 2, 1)),
        )
        self.up = nn.Sequential(
            *(conv(sides, 4 * width), nn.PixelShuffle(2), nn.ReLU()),
            *(conv(width, 4 * width, 1), nn.PixelShuffle(2), nn.ReLU()),
            silenced(conv(width, 2 * z_channels, 1)),
        )

    @torch.no_grad()
    def prepare(self, spread: Tensor) -> None:
        super().prepare(spread)
        self.spread.copy_(spread.clamp(min=1))

    def summarise(self, z: Tensor) -> Tensor:
        return torch.mul(self.down(describe(z, 1 / self.spread)), 4)  # to start above the noise

    def predict(self, z: Tensor, side: Tensor) -> Law:
        mean, log_scale = self.up(side / 4).float()[..., : z.shape[2], : z.shape[3]].chunk(2, 1)
        return mean * self.spread[:, None, None], log_scale + self.log_scale[:, None, None]
