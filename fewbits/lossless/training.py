"""Training a lossless model on a split set of images."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from fewbits import builtin
from fewbits.data.parts import TRAIN, VALIDATION, Parts
from fewbits.errors import FewbitsError
from fewbits.lossless import model, notes
from fewbits.lossless.floating import Network, matrices_of
from fewbits.lossless.notes import Pool
from fewbits.lossless.settings import Lossless
from fewbits.modelfile import ModelFile
from fewbits.settings import Run
from fewbits.training import loop
from fewbits.training.history import History, Validation

_VALIDATION_SHARE = 8  # It has this many times fewer samples.
_CHUNK = 1 << 13


def _bits(network: Network, pool: Pool, first: int, count: int, device: torch.device) -> Tensor:
    parts = (torch.from_numpy(part[first : first + count]).to(device).float().T for part in pool)
    inputs, edges, guesses = parts
    return torch.sum(network(inputs, edges.contiguous(), guesses.contiguous()))


class LosslessTask:
    weight_decay = 0.01

    def __init__(self, parts: Parts, params: Lossless, seed: int, start: ModelFile) -> None:
        matrices, self.batch = start.part(model.read), params.train.batch
        self.networks = [Network(each) for each in matrices]
        self.module: nn.Module = nn.ModuleList(self.networks)
        self.identity: object = parts.data, params.split, params.max_errors, params.train, start.id
        wanted = {
            TRAIN: params.train.samples,
            VALIDATION: params.train.samples // _VALIDATION_SHARE,
        }
        self.training, self.validation = (
            notes.gather(matrices, parts.images(name), params.max_errors, count, seed)
            for name, count in wanted.items()
        )
        if not all(any(len(p.edges) for p in pools) for pools in (self.training, self.validation)):
            raise FewbitsError("the images are blank, or too few to learn from; add others")

    def adam_share(self, name: str, parameter: Tensor) -> float | None:
        return None

    def losses(
        self, rng: np.random.Generator, device: torch.device, done: float
    ) -> Iterator[Tensor]:
        """In bits a sample. A network that these images do not use stays as it is."""
        used = [
            (n, pool)
            for n, pool in zip(self.networks, self.training, strict=True)
            if len(pool.edges)
        ]
        while True:
            total, samples = torch.zeros((), device=device), 0
            for network, pool in used:
                count = min(self.batch, len(pool.edges))
                first = int(rng.integers(len(pool.edges) - count + 1))
                total, samples = total + _bits(network, pool, first, count, device), samples + count
            yield total / samples

    def validate(self, device: torch.device) -> Validation:
        total = sum(
            _bits(network, pool, first, _CHUNK, device).item()
            for network, pool in zip(self.networks, self.validation, strict=True)
            for first in range(0, len(pool.edges), _CHUNK)
        )
        return Validation(total / sum(len(pool.edges) for pool in self.validation))


def train(
    parts: Parts,
    params: Lossless,
    run: Run,
    checkpoints: Path | None = None,
    start: ModelFile | None = None,
) -> tuple[ModelFile, History]:
    """From the model `start` if there is one, and else from what the params say."""
    loop.prepare(run)
    start = start or (builtin.load("lossless") if params.train.start == "builtin" else None)
    if start:
        print(f"Starting from model {start.id.hex()}, with its architecture.", file=sys.stderr)
    first = start or model.untrained(params.model.layers, params.model.hidden, run.seed)
    task = LosslessTask(parts, params, run.seed, first)
    history = loop.fit(task, params.train, run, checkpoints, adapting=bool(start))
    return model.build(first.config, matrices_of(task.networks)), history
