"""A small network for each channel, which goes on learning from the image as it is coded.

Its first layer stays as it is: learning there would take a fifth more time, for 0.2%.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewbits.kernels.curves import rough_inverse_root, settled
from fewbits.kernels.dense import aligned, aligned_zeros
from fewbits.kernels.jit import inline, routine
from fewbits.kernels.product import ROWS, Part, multiply
from fewbits.kernels.vector import WIDTH, larger, load, smaller, spread, store
from fewbits.lossless.engine.front import LANES
from fewbits.lossless.engine.work import INPUTS, OUTPUTS

_BATCH = 64  # samples. Small ones follow the changes within an image.
_LASTING, _FIRST, _HALF_LIFE = 2e-4, 7e-4, 800  # the rate of learning
_WARM_UP, _MEMORY, _LEAST_SQUARE = 4, 0.01, 1e-3
_WEIGHT_STEP, _GRADIENT_STEP = 2.0**-20, 2.0**-12
_TURN_EVERY = 32  # updates
_FILLED, _UPDATES = range(2)
_ANY = -np.inf
Matrices = Sequence[np.ndarray]  # float32 [inputs, outputs], for each layer of one network


class Networks(NamedTuple):
    starts: np.ndarray  # int64 [layers + 2]: where the inputs and each layer's outputs lie in a row
    firsts: np.ndarray  # int64 [layers + 1]: where each layer's weights begin
    row: int
    weights: np.ndarray  # float32 [channels, each layer's inputs × outputs]
    turned: np.ndarray  # the same, transposed, as they were a few updates ago
    squares: np.ndarray  # the gradients' mean squares, laid out as the weights
    gradients: np.ndarray  # float32 [one channel's weights]
    inputs: np.ndarray  # float32 [INPUTS × LANES]: those of the open lanes, moved together
    values: np.ndarray  # float32 [channels, a row for each sample of a batch]
    slopes: np.ndarray  # the same
    counts: np.ndarray  # int64 [channels, 2]


def start(networks: Sequence[Matrices]) -> Networks:
    starts = np.cumsum([0, INPUTS, *(matrix.shape[1] for matrix in networks[0])])
    weights = aligned(np.array([np.concatenate([m.ravel() for m in each]) for each in networks]))
    row = int(starts[-1]) | WIDTH  # An odd number of cache lines uses all of the cache.

    def zeros(size: int) -> np.ndarray:
        return aligned_zeros(len(networks) * size, np.float32).reshape(-1, size)

    size, batch = weights.shape[1], (_BATCH + LANES + ROWS) * row
    return Networks(
        starts,
        np.cumsum([0, *(matrix.size for matrix in networks[0])]),
        row,
        weights,
        zeros(size),
        zeros(size),
        aligned_zeros(size, np.float32),
        aligned_zeros(INPUTS * LANES, np.float32),
        zeros(batch),
        zeros(batch),
        np.zeros((len(networks), 2), np.int64),
    )


@inline
def _take_inputs(networks: Networks, work: np.void, lanes: np.ndarray) -> None:
    if len(lanes) == LANES:
        for at in range(0, INPUTS * LANES, LANES):
            store(networks.inputs, at, load(work["inputs"], at))
        return
    for number, lane in enumerate(lanes):
        for at in range(0, INPUTS * LANES, LANES):
            networks.inputs[np.uint64(at + number)] = work["inputs"][np.uint64(at) + lane]


@routine
def predict(networks: Networks, channel: int, work: np.void, lanes: np.ndarray) -> None:
    starts, row, layers = networks.starts, networks.row, len(networks.starts) - 2
    values, first = networks.values[channel], networks.counts[channel, _FILLED] * row
    _take_inputs(networks, work, lanes)
    below = Part(networks.inputs, 0, 1, LANES)
    for layer in range(layers):
        inputs, outputs = starts[layer + 1] - starts[layer], starts[layer + 2] - starts[layer + 1]
        out = Part(values, first + starts[layer + 1], row, 1)
        weights = Part(networks.weights[channel], networks.firsts[layer], outputs, 1)
        multiply(
            below, weights, out, len(lanes), inputs, outputs, 0 if layer + 1 < layers else _ANY
        )
        below = out
    for number, lane in enumerate(lanes):
        for i in range(OUTPUTS):
            found = below.array[np.uint64(below.start + number * row + i)]
            work["outputs"][np.uint64(i * LANES) + lane] = found


@routine
def learn(networks: Networks, channel: int, work: np.void, lanes: np.ndarray) -> None:
    """Keeps the slopes, and takes a step when it has a batch."""
    counts, slopes, row = networks.counts[channel], networks.slopes[channel], networks.row
    at = counts[_FILLED] * row + networks.starts[-2]
    for lane in lanes:
        for i in range(OUTPUTS):
            slopes[np.uint64(at + i)] = work["slopes"][np.uint64(i * LANES) + lane]
        at += row
    counts[_FILLED] += len(lanes)
    if counts[_FILLED] >= _BATCH:
        _find_gradients(networks, channel, counts[_FILLED])
        counts[_FILLED], counts[_UPDATES] = 0, counts[_UPDATES] + 1
        _ascend(networks, channel, counts[_UPDATES])


@inline
def _find_gradients(networks: Networks, channel: int, count: int) -> None:
    starts, values, slopes = networks.starts, networks.values[channel], networks.slopes[channel]
    weights, turned, row = networks.weights[channel], networks.turned[channel], networks.row
    for layer in range(len(starts) - 3, 0, -1):
        begin, first = starts[layer], networks.firsts[layer]
        inputs, outputs = starts[layer + 1] - begin, starts[layer + 2] - starts[layer + 1]
        above, gradients = (
            Part(slopes, begin + inputs, row, 1),
            Part(networks.gradients, first, outputs, 1),
        )
        multiply(Part(values, begin, 1, row), above, gradients, inputs, count, outputs, _ANY)
        if layer == 1:
            return
        for i in range(inputs * (networks.counts[channel, _UPDATES] % _TURN_EVERY == 0)):
            for o in range(outputs):
                weight = weights[np.uint64(first + i * outputs + o)]
                turned[np.uint64(first + o * inputs + i)] = weight
        multiply(
            above,
            Part(turned, first, inputs, 1),
            Part(slopes, begin, row, 1),
            count,
            outputs,
            inputs,
            _ANY,
        )
        for number in range(count):
            for at in range(number * row + begin, number * row + begin + inputs, WIDTH):
                passed = smaller(load(values, at) * spread(2.0**64), spread(1))
                store(slopes, at, load(slopes, at) * passed)


@inline
def _ascend(networks: Networks, channel: int, updates: int) -> None:
    """RMSProp. Momentum would only make it slower to follow the image."""
    weights, squares = networks.weights[channel], networks.squares[channel]
    count, one = spread(updates), spread(1)
    falling = spread(_FIRST) * (spread(_HALF_LIFE) / (spread(_HALF_LIFE) + count))
    rate = (spread(_LASTING) + falling) * smaller(count / spread(_WARM_UP), one)
    memory = larger(one / count, spread(_MEMORY))
    for at in range(networks.firsts[1], len(weights), WIDTH):
        gradient, square = settled(load(networks.gradients, at), _GRADIENT_STEP), load(squares, at)
        square = square + (gradient * gradient + spread(_LEAST_SQUARE) - square) * memory
        store(squares, at, square)
        step = gradient * rate * rough_inverse_root(square)
        store(weights, at, settled(load(weights, at) + step, _WEIGHT_STEP))
