"""Training the text network on a split corpus."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fewbits import builtin, weights
from fewbits.data.parts import TRAIN, VALIDATION, Parts
from fewbits.errors import FewbitsError
from fewbits.modelfile import ModelFile
from fewbits.settings import Run
from fewbits.text import networks
from fewbits.text.networks.base import TextNetwork
from fewbits.text.networks.unrounding import unrounded
from fewbits.text.sampling import sample
from fewbits.text.settings import Text
from fewbits.training import loop
from fewbits.training.history import History, Validation

_VALIDATION_BYTES = 1 << 16
_VALIDATION_LANES, _VALIDATION_CHUNK = 32, 256


def _bits_per_byte(logits: Tensor, targets: Tensor) -> Tensor:
    """The mean over several sets of logits, if they come stacked."""
    targets = targets.expand(logits.shape[:-1]).flatten()
    return F.cross_entropy(logits.flatten(0, -2).float(), targets) / math.log(2)


def _detached(state: Any) -> Any:
    if isinstance(state, tuple | list):
        return type(state)(map(_detached, state))
    return state.detach() if isinstance(state, Tensor) else state


def _in_chunks(network: TextNetwork, text: Tensor, length: int) -> Iterator[Tensor]:
    state = None
    for chunk in text.split(length):
        logits, state = network(chunk, state)
        yield logits


@torch.no_grad()
def _check_causal(network: TextNetwork) -> None:
    """A network that sees ahead trains to a tiny loss, and then codes nothing well."""
    text = torch.arange(97, 121).view(-1, 2)
    whole, stepped = (torch.cat(list(_in_chunks(network.eval(), text, n))) for n in (len(text), 1))
    if not torch.allclose(whole, stepped, atol=1e-3):
        raise FewbitsError(
            "the network predicts otherwise when it gets a byte at a time; it must not see later "
            "bytes, and its state or window must hold all that it needs of earlier ones"
        )


class TextTask:
    def __init__(self, parts: Parts, params: Text, start: ModelFile | None) -> None:
        self.params, self.corpus = params, parts.path(TRAIN)
        self.config = start.config if start else params.model.model_dump()
        self.network = networks.read(unrounded(start)) if start else networks.build(self.config)
        self.network.requires_grad_()
        self.network.dropout = params.train.dropout
        self.network.weight_dropout = params.train.weight_dropout
        weights.check_count(self.network)
        _check_causal(self.network)
        self._by_byte = {
            f"{name}.weight"
            for name, module in self.network.named_modules()
            if isinstance(module, nn.Embedding) or name.partition(".")[0] == "output"
        }
        self.module: nn.Module = self.network
        self.identity: object = (
            parts.data,
            params.split,
            params.model,
            params.train,
            params.sample,
            start and start.id,
        )
        self.weight_decay = params.train.weight_decay
        held_out = np.frombuffer(parts.text(VALIDATION, _VALIDATION_BYTES), np.uint8)
        lanes = min(_VALIDATION_LANES, 1 + len(held_out) // 1024)
        self.validation = torch.tensor(held_out[: len(held_out) // lanes * lanes]).view(lanes, -1).T

    def adam_share(self, name: str, parameter: Tensor) -> float | None:
        """Muon suits the hidden matrices, and not those with a row for each byte."""
        return None if parameter.ndim > 1 and name not in self._by_byte else 1.5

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
            logits, state = self.network(chunk[:-1], state)
            state = _detached(state)
            yield _bits_per_byte(logits, chunk[1:])

    def validate(self, device: torch.device) -> Validation:
        text, state = self.validation.to(device).long(), None

        def feed(byte: int) -> np.ndarray:
            nonlocal state
            logits, state = self.network(torch.tensor([[byte]], device=device), state)
            return np.asarray(logits[0, 0].cpu())

        wanted = self.params.sample
        drawn = sample(feed, wanted.prime.encode(), wanted.length, wanted.temperature, seed=0)
        logits = torch.cat(list(_in_chunks(self.network, text[:-1], _VALIDATION_CHUNK)))
        loss = _bits_per_byte(logits, text[1:]).item()
        return Validation(loss, sample=drawn.decode(errors="replace"))


def train(
    parts: Parts,
    params: Text,
    run: Run,
    checkpoints: Path | None = None,
    start: ModelFile | None = None,
) -> tuple[ModelFile, History]:
    """From the model `start` if there is one, and else from what the params say."""
    loop.prepare(run)
    start = start or (builtin.load("text") if params.train.start == "builtin" else None)
    task = TextTask(parts, params, start)
    if start:
        print(f"Starting from model {start.id.hex()}, with its architecture.", file=sys.stderr)
    history = loop.fit(task, params.train, run, checkpoints, adapting=bool(start))
    return ModelFile.build("text", task.config, weights.arrays(task.network)), history
