"""A linear prediction of each sample, fitted by weighted least squares to the samples before it.

A pixel's sums are its own products, plus the faded sums of the pixels to its west and north-east.
Its weights start from theirs too, so that a sweep of Gauss–Seidel keeps them solved.
"""

from typing import NamedTuple

import numpy as np

from fewbits.kernels.curves import settled, within
from fewbits.kernels.dense import aligned_zeros
from fewbits.kernels.jit import inline, routine
from fewbits.kernels.vector import WIDTH, Vector, element, load, shifted, spread, store

_MAX_WEIGHT, _WEIGHT_STEP = 4, 2.0**-18
_RIDGE = 0.5


class Fit(NamedTuple):
    taps: int
    fade: float
    # For each tap i, vectors of: its weight; its sum with the target; and those with taps 0 to i.
    state: np.ndarray  # float32 [channels, entries × WIDTH]
    carry: np.ndarray  # float32 [channels, delay, entries]: the last lane's, for the row below
    later: np.ndarray  # float32 [taps × WIDTH]: what the taps after each one explain of its sum
    weights: np.ndarray  # float32 [channels, taps × WIDTH]


def start(taps: int, fade: float, channels: int, delay: int) -> Fit:
    entries = taps * (taps + 5) // 2
    return Fit(
        taps,
        fade,
        aligned_zeros(channels * entries * WIDTH, np.float32).reshape(channels, -1),
        np.zeros((channels, delay, entries), np.float32),
        aligned_zeros(taps * WIDTH, np.float32),
        aligned_zeros(channels * taps * WIDTH, np.float32).reshape(channels, -1),
    )


@inline
def predict(fit: Fit, channel: int, x: np.ndarray) -> Vector:
    weights, found = fit.weights[channel], spread(0)
    for at in range(0, fit.taps * WIDTH, WIDTH):
        found = found + load(weights, at) * load(x, at)
    return found


@inline
def _gathered(own: Vector, entry: int, outgoing: np.ndarray, incoming: np.ndarray) -> Vector:
    outgoing[np.uint64(entry)] = element(own, WIDTH - 1)
    return own + shifted(own, incoming[np.uint64(entry)])


@routine
def learn(fit: Fit, channel: int, step: int, x: np.ndarray, target: Vector, trust: Vector) -> None:
    """Takes in this step's samples, and solves for the next step's."""
    state, weights, later = fit.state[channel], fit.weights[channel], fit.later
    carry = fit.carry[channel]
    outgoing, incoming = carry[step % len(carry)], carry[(step + 1) % len(carry)]
    fade, entry = spread(fit.fade / 2), 0
    for i in range(fit.taps):
        weight = _gathered(load(weights, i * WIDTH), entry, outgoing, incoming) * spread(0.5)
        store(weights, i * WIDTH, weight)
        own = load(x, i * WIDTH) * trust
        summed = load(state, (entry + 1) * WIDTH) + own * target
        store(state, (entry + 1) * WIDTH, _gathered(summed, entry + 1, outgoing, incoming) * fade)
        entry += 2
        for j in range(i + 1):
            summed = load(state, (entry + j) * WIDTH) + own * load(x, j * WIDTH)
            summed = _gathered(summed, entry + j, outgoing, incoming) * fade
            store(state, (entry + j) * WIDTH, summed)
            store(later, j * WIDTH, load(later, j * WIDTH) + summed * weight)
        store(later, i * WIDTH, spread(0))
        entry += i + 1
    _sweep(state, weights, later, fit.taps)


@inline
def _sweep(state: np.ndarray, weights: np.ndarray, later: np.ndarray, taps: int) -> None:
    entry = 0
    for i in range(taps):
        rest = load(state, (entry + 1) * WIDTH) - load(later, i * WIDTH)
        entry += 2
        inverse = spread(1) / (load(state, (entry + i) * WIDTH) + spread(_RIDGE))
        for j in range(i):
            rest = rest - load(state, (entry + j) * WIDTH) * load(weights, j * WIDTH)
        store(weights, i * WIDTH, settled(within(rest * inverse, _MAX_WEIGHT), _WEIGHT_STEP))
        entry += i + 1
