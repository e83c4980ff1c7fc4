"""What every transform has.

A gain above 1 spreads the latents, so that rounding them loses less. A released model names its
transform, so the arithmetic of an existing one must never change.
"""

from torch import Tensor, nn

from fewbits.image.networks.layers import box_sample


class Transform(nn.Module):
    """A side of `stride × n + margin` pixels becomes n latents."""

    stride: int
    margin = 0
    tile = 1  # n is a multiple of this
    reach = 6  # latents beyond which a change has no effect
    rounded_from = 0.88  # of training; then the decoder and the prior adapt to true rounding

    def __init__(self, channels: int, z_channels: int, width: int) -> None:
        super().__init__()

    def prepare(self, images: Tensor, beta: float) -> Tensor | None:
        """Sees sample images before training. May return each latent channel's spread."""
        return None

    def aim_at(self, beta: float) -> None:
        """Moves what it can of a trained model to another β."""

    def sample(self, y: Tensor, done: float) -> Tensor:
        """What stands in for rounding, when this fraction of training is over."""
        return box_sample(y)

    def analyse(self, x: Tensor, gain: Tensor) -> Tensor:
        raise NotImplementedError

    def synthesise(self, z: Tensor, gain: Tensor) -> Tensor:
        raise NotImplementedError
