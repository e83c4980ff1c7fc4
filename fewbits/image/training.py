"""Training a β-VAE on a split set of images."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from fewbits import weights
from fewbits.data.parts import TRAIN, VALIDATION, Parts
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.image.losses import loss_named, to_tensor
from fewbits.image.networks.vae import VAE
from fewbits.image.settings import Images
from fewbits.modelfile import ModelFile
from fewbits.settings import Run
from fewbits.training import loop
from fewbits.training.history import History, Validation

_ROUNDED_FROM = 0.88  # of training; then the decoder and the prior adapt to true rounding
_SAMPLE_PIXELS = 1 << 20
_VALIDATION_PIXELS = 1 << 19


class ImageTask:
    def __init__(
        self, parts: Parts, params: Images, beta: float, z_channels: int, seed: int
    ) -> None:
        self.train, self.images = params.train, parts.images(TRAIN)
        held_out = parts.images(VALIDATION)
        tested = (image for name in parts.held_out for image in parts.images(name))
        self.channels = max(image.shape[2] for image in itertools.chain(self.images, tested))
        usual = np.median([image.shape[:2] for image in self.images], axis=0)
        self.height, self.width = np.minimum(usual, params.train.crop).astype(int).tolist()
        cell = {"channels": self.channels, "z_channels": z_channels, "beta": float(beta)}
        loss_named(params.train.loss)  # An unknown one is refused before any work.
        loss = {} if params.train.loss == DEFAULT_LOSS else {"loss": params.train.loss}
        self.vae = VAE(params.model.model_dump() | cell | loss)
        weights.check_count(self.vae)
        self.module: nn.Module = self.vae
        self.identity: object = (
            parts.data,
            params.split,
            params.train,
            self.vae.config,
        )
        self.weight_decay = 0.0

        rng, area = np.random.default_rng(seed), self.height * self.width
        picks = np.arange(max(_VALIDATION_PIXELS // area, 1)) % len(held_out)
        self.validation = self._crops([held_out[i] for i in picks], rng)
        sample = self.vae.pad(self._batch(max(_SAMPLE_PIXELS // area, 1), rng))
        if (spread := self.vae.transform.prepare(sample, beta)) is not None:
            self.vae.prior.prepare(spread)

    def _crops(self, images: Sequence[np.ndarray], rng: np.random.Generator) -> Tensor:
        crops = np.empty((len(images), self.height, self.width, self.channels), np.uint8)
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
        while True:
            x = self._batch(self.train.batch, rng).to(device)
            gain = torch.exp((torch.rand(len(x), device=device) * 2 - 1) * self.train.rate_spread)
            distortion, rate = self.vae.loss(x, gain.view(-1, 1, 1, 1), done >= _ROUNDED_FROM)
            yield self._per_pixel(distortion * gain**2, rate)  # A gain g stands for β / g².

    def _per_pixel(self, distortion: Tensor, rate: Tensor) -> Tensor:
        """(D + βR) / β, in bits per pixel, which keeps gradients alike for every β."""
        return torch.div((distortion / self.vae.beta + rate).mean(), self.height * self.width)

    def validate(self, device: torch.device) -> Validation:
        x = self.validation.to(device)
        distortion, rate = self.vae.loss(x, torch.ones((), device=device), rounded=True)
        mean = distortion.sum() / x.numel() / loss_named(self.train.loss).weight
        figures = {
            "estimated_bpp": rate.mean().item() / (self.height * self.width),
            f"{self.train.loss} in dB": -10 * (mean + 1e-10).log10().item(),
        }
        return Validation(self._per_pixel(distortion, rate).item(), figures)


def train(
    parts: Parts,
    params: Images,
    run: Run,
    beta: float,
    z_channels: int,
    checkpoints: Path | None = None,
) -> tuple[ModelFile, History]:
    loop.prepare(run)
    task = ImageTask(parts, params, beta, z_channels, run.seed)
    history = loop.fit(task, params.train, run, checkpoints)
    return task.vae.to_file(), history
