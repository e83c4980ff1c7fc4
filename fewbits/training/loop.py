"""The training loop: seeded, counted in steps, resumable, and keeping the best weights."""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from fewbits.errors import FewbitsError
from fewbits.settings import Run, Train
from fewbits.system import hardware
from fewbits.training.checkpoint import Checkpoint
from fewbits.training.history import Check, History, Validation
from fewbits.training.optimiser import Adam, Muon

ROUND = 32  # Steps between reseedings. No task keeps state across rounds, so a resume is exact.
_VALIDATIONS = 10
_PATIENCE = 4  # validations in a row without a new best; a small corpus gets there early
_WARM_UP = 30
_DECAY_SHARE = 0.8  # of the steps, over which the rate falls to zero


class Task(Protocol):
    module: nn.Module
    identity: object  # all the settings and data that decide the result
    weight_decay: float

    def adam_share(self, name: str, parameter: Tensor) -> float | None:
        """The part of the learning rate that Adam uses for a parameter, or None for Muon."""

    def losses(
        self, rng: np.random.Generator, device: torch.device, done: float
    ) -> Iterator[Tensor]:
        """The losses of one round, when the fraction `done` of training is over."""

    def validate(self, device: torch.device) -> Validation: ...


def prepare(run: Run) -> None:
    """Call before building a task, so that its first weights are seeded too."""
    torch.set_num_threads(run.threads)
    torch.set_flush_denormal(True)
    torch.backends.cudnn.deterministic = True
    torch.manual_seed(run.seed)


def fit(
    task: Task, train: Train, run: Run, checkpoints: Path | None = None, adapting: bool = False
) -> History:
    """Trains task.module, and leaves it on the CPU with the weights that validated best. When
    `adapting`, those that it began with compete too."""
    device = hardware.choose_device(run.device)
    dtype = hardware.choose_dtype(run.precision, device)
    module = task.module.to(device)
    optimisers = _optimisers(task, dtype)
    best = [weight.clone() for weight in _weights(module)]
    progress = [*best, *(tensor for each in optimisers for tensor in each.state)]
    checkpoint = checkpoints and Checkpoint(checkpoints, (task.identity, run, device, dtype))
    history = checkpoint.restore(_weights(module) + progress) if checkpoint else []
    step = history[-1].step if history else 0
    if step:
        print(f"Resuming from step {step}.", file=sys.stderr)
    elif adapting:
        module.eval()
        with torch.no_grad():
            first = task.validate(device)
        history.append(Check(0, first.loss, first))
        print(_describe(history[0], train.steps), file=sys.stderr)

    interval = ROUND * math.ceil(train.steps / _VALIDATIONS / ROUND)
    with tqdm(total=train.steps, initial=step, unit="step", leave=False, disable=None) as bar:
        # A trained model gets worse until the rate falls, so its start does not use up patience.
        while step < train.steps and _since_best(history[adapting:]) < _PATIENCE:
            seen = []
            module.train()
            for step in range(step, min(step + interval, train.steps)):  # noqa: B020
                if step % ROUND == 0:
                    rng = np.random.default_rng([run.seed, step])
                    torch.manual_seed(rng.integers(2**62))
                    losses = task.losses(rng, device, step / train.steps)
                with hardware.autocast(device, dtype):
                    loss = next(losses)
                seen.append(_finite(loss.item(), step))
                schedule = min((step + 1) / _WARM_UP, 1, (1 - step / train.steps) / _DECAY_SHARE)
                _descend(task, loss, optimisers, train.learning_rate * schedule)
                bar.update()
            step += 1
            module.eval()
            with torch.no_grad():
                history.append(Check(step, float(np.mean(seen)), task.validate(device)))
            _finite(history[-1].validation.loss, step)
            if _since_best(history) == 0:
                _copy(_weights(module), best)
            if checkpoint:
                checkpoint.save(_weights(module) + progress, history)
            bar.write(_describe(history[-1], train.steps), file=sys.stderr)
    _copy(best, _weights(module))
    module.cpu()
    if checkpoint:
        checkpoint.remove()
    return history


def _weights(module: nn.Module) -> list[Tensor]:
    """Good only until the next step, in which cuDNN may move them."""
    return list(module.state_dict().values())


def _optimisers(task: Task, dtype: torch.dtype) -> list[Muon | Adam]:
    groups: dict[float | None, list[Tensor]] = {}
    for name, parameter in task.module.named_parameters():
        groups.setdefault(task.adam_share(name, parameter), []).append(parameter)
    return [Adam(group, share) if share else Muon(group, dtype) for share, group in groups.items()]


def _descend(task: Task, loss: Tensor, optimisers: list[Muon | Adam], rate: float) -> None:
    task.module.zero_grad()
    torch.autograd.backward(loss)
    nn.utils.clip_grad_norm_(task.module.parameters(), 1, foreach=True)
    for optimiser in optimisers:
        optimiser.step(rate, task.weight_decay)


def _copy(sources: list[Tensor], targets: list[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)


def _since_best(history: History) -> int:
    return int(np.argmin([check.validation.loss for check in reversed(history)] or [0]))


def _finite(loss: float, step: int) -> float:
    if not math.isfinite(loss):
        raise FewbitsError(
            f"the loss became {loss} at step {step}, so no model was written; "
            "lower train.learning_rate"
        )
    return loss


def _describe(check: Check, steps: int) -> str:
    found = check.validation
    figures = {"train": check.train, "validation": found.loss} | found.figures
    facts = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
    return f"step {check.step}/{steps}: {facts}" + f"\n  {found.sample!r}" * bool(found.sample)
