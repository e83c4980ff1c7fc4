"""Weighs the inputs' opinions of a choice, and learns from the outcome.

An input has two features: a vector of evidence for each branch, and the one branch that it would
bet on. A feature's weight is a sum: a part for the input's mood, and a part from each of several
sets, which are chosen by the situation. The weighted features add up to logits in base 2.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fewbits.kernels.curves import exp2
from fewbits.kernels.dense import aligned_zeros
from fewbits.kernels.jit import inline
from fewbits.kernels.vector import (
    WIDTH,
    Vector,
    highest,
    load,
    products,
    spread,
    store,
    total,
)
from fewbits.text.engine import contexts
from fewbits.text.engine.past import MATCHES
from fewbits.text.engine.slots import MOODS

NETWORK, ROUGH, FIRST_MATCH = range(3)  # the inputs
FIRST_CONTEXT = FIRST_MATCH + MATCHES
MAX_INPUTS = FIRST_CONTEXT + contexts.ALL
# How many sets each selector has. The stored ones know nothing of particular bytes.
STORED_SETS, OTHER_SETS = (15, 108, 48, 147), (768, 1024, 306, 1024, 1024, 1024, 243)
SETS = (*STORED_SETS, *OTHER_SETS)
FIRST_SETS = np.cumsum([0, *SETS])
UNIT = 4096  # of a stored weight
ONE_HOT = np.eye(WIDTH + 1, WIDTH, -1, np.float32).ravel()  # at WIDTH × a mark
_EVIDENCE, _BET, _RATE, _CELL = 0, 1, 2, 4  # a mood's values, and the room that they take

WORK = np.dtype(
    [
        ("evidence", np.float32, MAX_INPUTS * WIDTH),
        ("counts", np.float32, MAX_INPUTS * WIDTH),
        ("weights", np.float32, 2 * MAX_INPUTS),  # from the sets: of the evidence, then the bets
        ("slopes", np.float32, 2 * MAX_INPUTS),  # of the gain in log-probability, for each of those
        ("errors", np.float32, 2 * WIDTH),  # from WIDTH on, so that no bet, just before, has none
        ("bets", np.uint64, MAX_INPUTS),  # as marks
        ("moods", np.uint64, MAX_INPUTS),
        ("slots", np.int64, MAX_INPUTS),
        ("facts", np.int64, MAX_INPUTS),
        ("sets", np.uint64, len(SETS)),
    ],
    align=True,
)


class Rates(NamedTuple):
    """A learning rate is a lasting part, and one that falls as 1 / (the error met so far)."""

    lasting: np.float32
    first: np.float32
    fall: np.float32


class Mixer(NamedTuple):
    inputs: int
    room: int  # the inputs, rounded up to whole vectors
    selectors: int
    sets: np.ndarray  # float32 [sets × 2 × room]
    set_rates: np.ndarray  # float32 [sets]: the falling part
    moods: np.ndarray  # float32 [inputs × MOODS × _CELL]
    for_sets: Rates
    for_moods: Rates
    good_enough: np.float32  # as the block's phase has it


def shapes(inputs: int) -> dict[str, tuple[int, ...]]:
    """Of what a model stores."""
    return {"sets": (sum(STORED_SETS), 2, inputs), "moods": (inputs, MOODS, 2)}


def untrained(inputs: int) -> dict[str, np.ndarray]:
    tensors = {name: np.zeros(shape, np.int16) for name, shape in shapes(inputs).items()}
    tensors["moods"][..., _EVIDENCE] = UNIT // inputs
    tensors["moods"][NETWORK, :, _EVIDENCE] = UNIT // 2
    return tensors


def _views(mixer: Mixer) -> dict[str, np.ndarray]:
    sets = mixer.sets.reshape(-1, 2, mixer.room)[: sum(STORED_SETS), :, : mixer.inputs]
    return {"sets": sets, "moods": mixer.moods.reshape(-1, MOODS, _CELL)[..., :_RATE]}


def start(stored: Mapping[str, np.ndarray], selectors: int, rates: tuple[Rates, Rates]) -> Mixer:
    inputs, count = len(stored["moods"]), FIRST_SETS[selectors]
    room = -(-inputs // WIDTH) * WIDTH
    sets, set_rates = aligned_zeros(count * 2 * room, np.float32), np.full(count, rates[0].first)
    moods = aligned_zeros(inputs * MOODS * _CELL, np.float32)
    moods[_RATE::_CELL] = rates[1].first
    mixer = Mixer(inputs, room, selectors, sets, set_rates, moods, *rates, np.float32(0))
    for name, view in _views(mixer).items():
        view[:] = stored[name] / UNIT
    return mixer


def learned(mixer: Mixer) -> dict[str, np.ndarray]:
    return {
        name: np.rint(view * UNIT).clip(-32767, 32767).astype(np.int16)
        for name, view in _views(mixer).items()
    }


@inline
def _cell(work: np.void, i: int) -> int:
    return (i * MOODS + int(work["moods"][np.uint64(i)] & np.uint64(MOODS - 1))) * _CELL


@inline
def predict(mixer: Mixer, work: np.void, closed: Vector) -> Vector:
    """Each branch's chance."""
    weights, moods, span = work["weights"], mixer.moods, 2 * mixer.room
    for at in range(0, span, WIDTH):
        summed = spread(0)
        for selector in range(mixer.selectors):
            summed = summed + load(mixer.sets, int(work["sets"][selector]) * span + at)
        store(weights, at, summed)
    evidence, bets = closed, spread(0)
    for i in range(mixer.inputs):
        cell = _cell(work, i)
        weight = weights[i] + moods[np.uint64(cell + _EVIDENCE)]
        evidence = evidence + load(work["evidence"], i * WIDTH) * spread(weight)
        weight = weights[np.uint64(mixer.room + i)] + moods[np.uint64(cell + _BET)]
        bets = bets + load(ONE_HOT, int(work["bets"][i]) * WIDTH) * spread(weight)
    logits = evidence + bets
    shares = exp2(logits - highest(logits))
    return shares / total(shares)


@inline
def _fallen(rate: np.float32, rates: Rates, miss: np.float32) -> np.float32:
    return rate - rate * rate * (rates.fall * miss)


@inline
def learn(mixer: Mixer, work: np.void, error: Vector, miss: np.float32) -> None:
    """One step of gradient descent on the choice's cost. `miss` is the true branch's error."""
    slopes, moods, span = work["slopes"], mixer.moods, 2 * mixer.room
    store(work["errors"], WIDTH, error)
    for at in range(0, mixer.room, WIDTH):
        store(slopes, at, products(work["evidence"], at * WIDTH, error) * spread(1 / 16))
    for i in range(mixer.inputs):
        cell, slope = _cell(work, i), work["errors"][work["bets"][i] + np.uint64(WIDTH - 1)]
        slopes[np.uint64(mixer.room + i)] = slope
        falling = moods[np.uint64(cell + _RATE)]
        rate = mixer.for_moods.lasting + falling
        moods[np.uint64(cell + _EVIDENCE)] += rate * slopes[i]
        moods[np.uint64(cell + _BET)] += rate * slope
        moods[np.uint64(cell + _RATE)] = _fallen(falling, mixer.for_moods, miss)
    for selector in range(mixer.selectors):
        chosen = work["sets"][selector]
        falling, first = mixer.set_rates[chosen], int(chosen) * span
        mixer.set_rates[chosen] = _fallen(falling, mixer.for_sets, miss)
        step = spread(mixer.for_sets.lasting + falling)
        for at in range(0, span, WIDTH):
            store(mixer.sets, first + at, load(mixer.sets, first + at) + load(slopes, at) * step)
