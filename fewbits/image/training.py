"""Training a β-VAE on a split set of images."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fewbits import builtin, weights
from fewbits.data.parts import TRAIN, VALIDATION, Parts
from fewbits.errors import FewbitsError
from fewbits.image.augmenting import augmented
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.image.losses import loss_named, to_tensor
from fewbits.image.networks.vae import VAE
from fewbits.image.settings import Images
from fewbits.modelfile import ModelFile
from fewbits.settings import Run
from fewbits.training import loop
from fewbits.training.history import History, Validation

_WEIGHT_DECAY = 0.03
_SAMPLE_PIXELS = 1 << 20
_VALIDATION_PIXELS = 1 << 19
# A trained model takes small steps, and carries on near the end of the approach to rounding.
_ADAPTING_RATE, _ADAPTING_FROM = 0.05, 0.7


class ImageTask:
    def __init__(
        self,
        parts: Parts,
        params: Images,
        beta: float,
        z_channels: int,
        seed: int,
        start: ModelFile | None = None,
    ) -> None:
        self.train, self.images = params.train, parts.images(TRAIN)
        held_out = parts.images(VALIDATION)
        tested = (image for name in parts.held_out for image in parts.images(name))
        channels = max(image.shape[2] for image in itertools.chain(self.images, tested))
        usual = np.median([image.shape[:2] for image in self.images], axis=0)
        self.height, self.width = np.minimum(usual, params.train.crop).astype(int).tolist()
        loss_named(params.train.loss)  # An unknown one is refused before any work.
        loss = {} if params.train.loss == DEFAULT_LOSS else {"loss": params.train.loss}
        shape = _shape(params, z_channels) | {"channels": channels}
        if start:
            VAE.read(start)  # A damaged one is refused before its shape is used.
            shape = {key: start.config[key] for key in shape}
            if shape["channels"] < channels:
                raise FewbitsError("the images have colour, and the model to start from is grey")
        config = shape | {"beta": float(beta)} | loss
        self.vae = weights.filled(lambda: VAE(config), start) if start else VAE(config)
        weights.check_count(self.vae.requires_grad_())
        self.module: nn.Module = self.vae
        self.identity: object = parts.data, params.split, params.train, config, start and start.id
        self.weight_decay, self.begun = (0.0, _ADAPTING_FROM) if start else (_WEIGHT_DECAY, 0.0)

        rng, area = np.random.default_rng(seed), self.height * self.width
        picks = np.arange(max(_VALIDATION_PIXELS // area, 1)) % len(held_out)
        self.validation = self._crops([held_out[i] for i in picks], rng)
        if start:
            self.vae.transform.aim_at(beta)
            return
        sample = self.vae.pad(self._batch(max(_SAMPLE_PIXELS // area, 1), rng))
        if (spread := self.vae.transform.prepare(sample, beta)) is not None:
            self.vae.prior.prepare(spread)

    def _crops(self, images: Sequence[np.ndarray], rng: np.random.Generator) -> Tensor:
        crops = np.empty((len(images), self.height, self.width, self.vae.channels), np.uint8)
        for crop, image in zip(crops, images, strict=True):
            if image.shape[:2] != crop.shape[:2]:
                spare = np.subtract(image.shape[:2], crop.shape[:2])
                top, left = rng.integers(spare.clip(0) + 1)
                image = image[top : top + self.height, left : left + self.width]
                if spare.min() < 0:
                    image = np.pad(image, [(0, max(-n, 0)) for n in (*spare, 0)], "symmetric")
            crop[...] = image
        return to_tensor(crops)

    def _batch(self, count: int, rng: np.random.Generator) -> Tensor:
        return self._crops(
            [self.images[i] for i in rng.integers(len(self.images), size=count)], rng
        )

    def adam_share(self, name: str, parameter: Tensor) -> float | None:
        if "linear_" in name:  # These start near their best, and an error in them is costly.
            return 0.08
        return None if name.endswith("weight") and parameter.ndim > 1 else 0.5

    def losses(
        self, rng: np.random.Generator, device: torch.device, done: float
    ) -> Iterator[Tensor]:
        batch, done = self.train.batch, self.begun + (1 - self.begun) * done
        while True:
            x = self._batch(batch, rng).to(device)
            x = augmented(x) if self.train.augment else x
            share = (torch.arange(batch, device=device) + torch.rand(batch, device=device)) / batch
            gain = torch.exp((2 * share - 1) * self.train.rate_spread)
            distortion, rate = self.vae.loss(x, gain.view(-1, 1, 1, 1), done)
            # A gain g stands for β / g², and takes about g times the bits. All gains count alike.
            yield self._per_pixel(distortion * gain, rate / gain)

    def _per_pixel(self, distortion: Tensor, rate: Tensor) -> Tensor:
        """(D + βR) / β, in bits per pixel, which keeps gradients alike for every β."""
        return torch.div((distortion / self.vae.beta + rate).mean(), self.height * self.width)

    def validate(self, device: torch.device) -> Validation:
        x = self.validation.to(device)
        distortion, rate = self.vae.loss(x, torch.ones((), device=device), done=1)
        mean = distortion.sum() / x.numel() / loss_named(self.train.loss).weight
        figures = {
            "estimated_bpp": rate.mean().item() / (self.height * self.width),
            f"{self.train.loss} in dB": -10 * (mean + 1e-10).log10().item(),
        }
        return Validation(self._per_pixel(distortion, rate).item(), figures)


def _shape(params: Images, z_channels: int) -> dict[str, Any]:
    return params.model.model_dump() | {"z_channels": z_channels}


def _builtin_for(params: Images, z_channels: int) -> ModelFile | None:
    if params.train.start != "builtin":
        return None
    model = builtin.load("photos")
    for key, value in _shape(params, z_channels).items():
        if value != model.config[key]:
            print(f"The built-in model's {key} is {model.config[key]}.", end=" ", file=sys.stderr)
            return None
    return model


def train(
    parts: Parts,
    params: Images,
    run: Run,
    beta: float,
    z_channels: int,
    checkpoints: Path | None = None,
    start: ModelFile | None = None,
) -> tuple[ModelFile, History]:
    """From the model `start` if there is one, and else from what the params say."""
    loop.prepare(run)
    start = start or _builtin_for(params, z_channels)
    print(f"Starting from {f'model {start.id.hex()}' if start else 'scratch'}.", file=sys.stderr)
    task = ImageTask(parts, params, beta, z_channels, run.seed, start)
    rate = params.train.learning_rate * (_ADAPTING_RATE if start else 1)
    settings = params.train.model_copy(update={"learning_rate": rate})
    history = loop.fit(task, settings, run, checkpoints, adapting=bool(start))
    return task.vae.to_file(), history
