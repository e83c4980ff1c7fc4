"""Training the text network on a split corpus."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits.data.parts import TRAIN, VALIDATION, Parts
from fewbits.modelfile import ModelFile
from fewbits.settings import Run
from fewbits.text.networks.rnn import CharRNN
from fewbits.text.sampling import sample
from fewbits.text.settings import Text
from fewbits.training import loop
from fewbits.training.history import History, Validation

_VALIDATION_BYTES = 1 << 16
_VALIDATION_LANES = 32


def _bits_per_byte(logits: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(logits.flatten(0, 1), targets.flatten()) / math.log(2)


class TextTask:
    def __init__(self, parts: Parts, params: Text) -> None:
        self.params, self.corpus = params, parts.path(TRAIN)
        self.network = CharRNN(**params.model.model_dump())
        self.module: nn.Module = self.network
        self.identity: object = (
            parts.data,
            params.split,
            params.model,
            params.train,
            params.sample,
        )
        self.weight_decay = params.train.weight_decay
        held_out = np.frombuffer(parts.text(VALIDATION, _VALIDATION_BYTES), np.uint8)
        lanes = min(_VALIDATION_LANES, 1 + len(held_out) // 1024)
        self.validation = torch.tensor(held_out[: len(held_out) // lanes * lanes]).view(lanes, -1).T

    def adam_share(self, name: str, parameter: Tensor) -> float | None:
        return None if name.startswith("rnn.weight") else 1.5

    def losses(
        self, rng: np.random.Generator, device: torch.device, done: float
    ) -> Iterator[Tensor]:
        """Each row of the batch reads on from a random place, and carries its state along."""
        train, size = self.params.train, self.corpus.stat().st_size
        span = loop.ROUND * train.length + 1
        rows = []
        for start in rng.integers(size, size=train.batch):
            row = np.fromfile(self.corpus, np.uint8, span, offset=start)
            wrapped = np.resize(
                np.fromfile(self.corpus, np.uint8, span - len(row)), span - len(row)
            )
            rows.append(np.concatenate([row, wrapped]))
        text, state = torch.from_numpy(np.stack(rows, 1)).to(device).long(), None
        for start in range(0, span - 1, train.length):
            chunk = text[start : start + train.length + 1]
            logits, state = self.network(chunk[:-1], state, train.dropout, train.weight_dropout)
            state = tuple(s.detach() for s in state) if isinstance(state, tuple) else state.detach()
            yield _bits_per_byte(logits, chunk[1:])

    def validate(self, device: torch.device) -> Validation:
        text, state = self.validation.to(device).long(), None

        def feed(byte: int) -> np.ndarray:
            nonlocal state
            logits, state = self.network(torch.tensor([[byte]], device=device), state)
            return np.asarray(logits[0, 0].cpu())

        wanted = self.params.sample
        drawn = sample(feed, wanted.prime.encode(), wanted.length, wanted.temperature, seed=0)
        loss = _bits_per_byte(self.network(text[:-1])[0], text[1:]).item()
        return Validation(loss, sample=drawn.decode(errors="replace"))


def train(
    parts: Parts, params: Text, run: Run, checkpoints: Path | None = None
) -> tuple[ModelFile, History]:
    loop.prepare(run)
    task = TextTask(parts, params)
    history = loop.fit(task, params.train, run, checkpoints)
    return task.network.to_file(), history
