"""The β-VAE of Problem 10.1: a transform, a box posterior of width 1, and a prior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.errors import FewbitsError
from fewbits.image.limits import MAX_CHANNELS, MAX_RADIUS, MAX_WIDTH
from fewbits.image.networks.priors import PRIORS
from fewbits.image.networks.transforms import TRANSFORMS
from fewbits.modelfile import ModelFile, damaged


def to_tensor(pixels: np.ndarray) -> Tensor:
    """uint8 [N, H, W, C] → [N, C, H, W] in [0, 1]."""
    return torch.from_numpy(np.moveaxis(pixels, 3, 1).astype(np.float32, order="C")).div_(255)


def straight_through(y: Tensor) -> Tensor:
    """Rounds, and passes the gradient on as if it had not."""
    return y + (y.round() - y).detach()


def box_sample(y: Tensor) -> Tensor:
    """A draw from the posterior of Eq. 2."""
    return y + torch.rand_like(y) - 0.5


def squared_error(reconstruction: Tensor, x: Tensor) -> Tensor:
    """D for each image. Going past black or white is free where that is the target, because the
    decoder clips; clipping everywhere would kill the gradient."""
    error = reconstruction[..., : x.shape[2], : x.shape[3]] - x
    free = ((x == 0) & (error < 0)) | ((x == 1) & (error > 0))
    return error.masked_fill(free, 0).square().sum((1, 2, 3))


class VAE(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        for key, known in (("transform", TRANSFORMS), ("prior", PRIORS)):
            if config[key] not in known:
                raise FewbitsError(f"model.{key} is {config[key]!r}; use one of {', '.join(known)}")
        self.config, self.beta = dict(config), float(config["beta"])
        self.channels, self.z_channels = int(config["channels"]), int(config["z_channels"])
        self.transform = TRANSFORMS[config["transform"]](
            self.channels, self.z_channels, config["width"]
        )
        self.prior = PRIORS[config["prior"]](
            self.z_channels, config["prior_width"], config["prior_radius"]
        )

    def latents_for(self, pixels: int) -> int:
        """How many latents cover a side of this many pixels."""
        stride, tile = self.transform.stride, self.transform.tile
        return tile * max(1, -(-(pixels - self.transform.margin) // (stride * tile)))

    def pad(self, x: Tensor) -> Tensor:
        height, width = (
            self.latents_for(side) * self.transform.stride + self.transform.margin - side
            for side in x.shape[2:]
        )
        return F.pad(x, [0, width, 0, height], "replicate") if height or width else x

    def analyse(self, x: Tensor, gain: Tensor) -> Tensor:
        return self.transform.analyse(self.pad(x), gain)

    def rate(self, z: Tensor, context: Tensor | None = None) -> Tensor:
        """Bits for each latent (Eq. 3)."""
        return self.prior.bits(z, *self.prior(z if context is None else context))

    def loss(self, x: Tensor, gain: Tensor, rounded: bool) -> tuple[Tensor, Tensor]:
        """D and R for each image, of the loss D + βR (Eq. 1). With `rounded`, both are what a
        file would get, and only the decoder and the prior can learn from them."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and not rounded):
            y = self.analyse(x, gain)
        z = y.round() if rounded else box_sample(y)
        # Most of a photograph's latents are zero, and noise on all of them would hide that.
        seen = straight_through(y) if self.transform.sparse else z
        distortion = squared_error(self.transform.synthesise(seen, gain), x)
        return distortion, self.rate(z, seen).sum((1, 2, 3))

    def to_file(self) -> ModelFile:
        tensors = {**self.state_dict(), "prior.cdf": self.prior.sampled_cdf().detach()}
        return ModelFile.build("image", self.config, {n: t.numpy() for n, t in tensors.items()})

    @classmethod
    def read(cls, model: ModelFile) -> "VAE":
        model.choice("transform", TRANSFORMS)
        model.choice("prior", PRIORS)
        model.number("z_channels", 1, MAX_CHANNELS)
        model.number("width", 2, MAX_WIDTH)
        model.number("prior_width", 2, MAX_WIDTH)
        model.number("prior_radius", 1, MAX_RADIUS)
        beta = model.config.get("beta")
        if model.number("channels", 1, 3) == 2 or type(beta) is not float or not 0 < beta < 1e30:
            raise damaged("its channels or beta make no sense")
        with torch.random.fork_rng(devices=[]):  # Loading must not disturb the caller's seed.
            vae = cls(model.config)
        for name, tensor in vae.state_dict().items():
            stored = model.tensors.get(name)
            if stored is None or stored.shape != tensor.shape or not np.isfinite(stored).all():
                raise damaged(f"{name} is not a finite tensor of shape {tuple(tensor.shape)}")
            tensor.copy_(torch.from_numpy(stored.astype(np.float32)))
        return vae.requires_grad_(False)
