"""The β-VAE of Problem 10.1: a transform, a box posterior of width 1, and a prior."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits import weights
from fewbits.errors import FewbitsError
from fewbits.image.limits import DEFAULT_LOSS, MAX_CHANNELS, MAX_RADIUS, MAX_WIDTH
from fewbits.image.losses import loss_named
from fewbits.image.networks.priors import Context, Factorised, Prior, Stacked
from fewbits.image.networks.side import Hyperprior
from fewbits.image.networks.transforms import TRANSFORMS
from fewbits.modelfile import ModelFile, damaged
from fewbits.system.hardware import full_precision

PRIORS: dict[str, type[Prior]] = {
    "factorised": Factorised,
    "context": Context,
    "stacked": Stacked,
    "hyperprior": Hyperprior,
}


class VAE(nn.Module):
    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        for key, known in (("transform", TRANSFORMS), ("prior", PRIORS)):
            if config[key] not in known:
                raise FewbitsError(f"model.{key} is {config[key]!r}; use one of {', '.join(known)}")
        self.config, self.beta = dict(config), float(config["beta"])
        self.loss_name = str(config.get("loss", DEFAULT_LOSS))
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

    def rate(self, z: Tensor) -> Tensor:
        """Bits for each latent (Eq. 3)."""
        return self.prior.cost(z)

    def distortion(self, decoded: Tensor, x: Tensor) -> Tensor:
        """D for each image. Going past black or white is free where that is the target, because the
        decoder clips; clipping everywhere would kill the gradient."""
        decoded, loss = decoded[..., : x.shape[2], : x.shape[3]].float(), loss_named(self.loss_name)
        free = ((x == 0) & (decoded < 0)) | ((x == 1) & (decoded > 1))
        with full_precision(x):
            return loss.weight * loss.distortion(torch.where(free, x, decoded), x)

    def loss(self, x: Tensor, gain: Tensor, done: float) -> tuple[Tensor, Tensor]:
        """D and R for each image, of the loss D + βR (Eq. 1), when this fraction of training is
        over. Near its end, both are what a file would get, and the encoder learns no more."""
        rounded = done >= self.transform.rounded_from
        with torch.set_grad_enabled(torch.is_grad_enabled() and not rounded):
            y = self.analyse(x, gain)
        z = y.round() if rounded else self.transform.sample(y, done)
        return self.distortion(self.transform.synthesise(z, gain), x), self.rate(z).sum((1, 2, 3))

    def to_file(self) -> ModelFile:
        """A prior that has an exact twin adds its distribution function, for export."""
        cdf = {"prior.cdf": self.prior.sampled_cdf().numpy()} if _has_twin(self.prior) else {}
        return ModelFile.build("image", self.config, weights.arrays(self) | cdf)

    @classmethod
    def read(cls, model: ModelFile) -> VAE:
        model.choice("transform", TRANSFORMS)
        model.choice("prior", PRIORS)
        model.number("z_channels", 1, MAX_CHANNELS)
        model.number("width", 2, MAX_WIDTH)
        model.number("prior_width", 2, MAX_WIDTH)
        model.number("prior_radius", 1, MAX_RADIUS)
        beta = model.config.get("beta")
        if model.number("channels", 1, 3) == 2 or type(beta) is not float or not 0 < beta < 1e30:
            raise damaged("its channels or beta make no sense")
        return weights.filled(lambda: cls(model.config), model)


def _has_twin(prior: Prior) -> bool:
    """The twins take any `cdf`, and nothing else that is new."""

    def parts(kind: type) -> list[object]:
        return [getattr(kind, name, None) for name in ("forward", "surroundings", "mass", "bits")]

    return parts(type(prior)) in map(parts, (Prior, Context, Stacked))
