"""The twin of networks/ladder.py: products in bytes, and the rest in exact float32."""

from typing import NamedTuple

import numpy as np

from fewbits.kernels import narrow
from fewbits.kernels.curves import LOG2_E, exp2, nearest, sigmoid, tanh, within
from fewbits.kernels.dense import aligned, aligned_zeros
from fewbits.kernels.jit import inline, routine
from fewbits.kernels.narrow import FIRST_OUTPUT, Matrices, multiply, outputs, store_inputs
from fewbits.kernels.simd import prefetch
from fewbits.kernels.vector import (
    WIDTH,
    element,
    highest,
    larger,
    load,
    running_sums,
    spread,
    store,
    total,
)
from fewbits.modelfile import ModelFile, damaged
from fewbits.text import grams
from fewbits.text.exact.predictor import SYMBOLS, advance, feed, frequencies
from fewbits.text.grams import GRAMS, PEAK, ROW
from fewbits.text.limits import MAX_HIDDEN, MAX_RUNGS, ladder_widths
from fewbits.text.sampling import FIRST_BYTE
from fewbits.units import LADDER_EMBEDDING, LADDER_STEP

INPUTS = 2 * ROW
TOTAL = 2.0**23  # of the frequencies, give or take their rounding
_BYTE, _LAST4, _WORD, _ROWS = range(4)  # columns of Ladder.pasts
_remember, _row = inline(grams.remember), inline(grams.row)


class Network(NamedTuple):
    rungs: Matrices  # each layer's gates
    embedding: np.ndarray  # float32 [256, INPUTS]
    table: np.ndarray  # uint8 [rows, WIDTH]: value i + PEAK in the low four bits, i + WIDTH above
    steps: np.ndarray  # uint8 [rows]
    starts: np.ndarray  # int64 [layers + 1]: where each layer's outputs lie in a lane's values


class Ladder(NamedTuple):
    network: Network
    exits: Matrices  # what each layer that runs adds to the logits
    pasts: np.ndarray  # int64 [lanes, _ROWS + GRAMS]
    values: np.ndarray  # uint8 [lanes, starts[-1]]: the inputs, then each layer's outputs
    cells: np.ndarray  # float32, laid out the same
    sums: np.ndarray  # int32 [lanes, the most outputs of a matrix]
    logits: np.ndarray  # float32 [lanes, the symbols that it predicts]
    shares: np.ndarray  # float32 [SYMBOLS]
    backwards: np.ndarray  # bool [1]


def _read_network(model: ModelFile) -> Network:
    hidden = model.number("hidden", 1, MAX_HIDDEN)
    if hidden % (2 * WIDTH):
        raise damaged(f"hidden is not a multiple of {2 * WIDTH}")
    widths = ladder_widths(model.number("layers", 1, MAX_RUNGS), hidden)
    starts, rows = np.cumsum([INPUTS, *widths]), grams.ROWS_PER_UNIT * hidden
    shapes = [(f"rung{n}", 4 * width, int(starts[n + 1])) for n, width in enumerate(widths)]
    embedding = model.integers("embedding", (SYMBOLS, INPUTS), -32767, 32767) / LADDER_EMBEDDING
    return Network(
        narrow.read_matrices(model, shapes),
        aligned(embedding.astype(np.float32)),
        aligned(model.integers("grams.table", (rows, WIDTH), 0, 255, np.uint8)),
        model.integers("grams.steps", (rows,), 0, 255, np.uint8),
        starts,
    )


def start(model: ModelFile, count: int, depth: int, symbols: np.ndarray) -> Ladder:
    network = model.part(_read_network)
    size, widths = int(network.starts[-1]), np.diff(network.starts)[:depth].tolist()
    shapes = [(f"exit{layer}", SYMBOLS, width) for layer, width in enumerate(widths)]

    def lanes(width: int, kind: type) -> np.ndarray:
        return aligned_zeros(count * width, kind).reshape(count, width)

    pasts, rows = lanes(_ROWS + GRAMS, np.int64), len(network.table)
    past = grams.remember(0, 0, FIRST_BYTE)
    pasts[:] = FIRST_BYTE, *past, *(grams.row(*past, gram, rows) for gram in range(GRAMS))
    values = lanes(size, np.uint8)
    values[:] = narrow.ZERO
    scratch = lanes(size, np.float32), lanes(4 * size, np.int32), lanes(len(symbols), np.float32)
    return Ladder(
        network,
        narrow.read_matrices(model, shapes, symbols),
        pasts,
        values,
        *scratch,
        aligned_zeros(SYMBOLS, np.float32),
        np.zeros(1, bool),
    )


@feed.register(Ladder)
def _take_in(ladder: Ladder, lane: int, byte: int) -> None:
    past, network = ladder.pasts[lane], ladder.network
    last4, word = _remember(int(past[_LAST4]), int(past[_WORD]), byte)
    past[_BYTE], past[_LAST4], past[_WORD] = byte, last4, word
    for gram in range(GRAMS):
        past[_ROWS + gram] = row = _row(last4, word, gram, len(network.table))
        prefetch(network.table, row * WIDTH)
        prefetch(network.steps, row)


@advance.register(Ladder)
def _climb(ladder: Ladder, count: int) -> None:
    network, values, sums = ladder.network, ladder.values, ladder.sums
    rungs, exits = network.rungs, ladder.exits
    backwards = ladder.backwards[0] = not ladder.backwards[0]
    for lane in range(count):
        _look_up(network, ladder.pasts[lane], values[lane])
    for layer in range(len(exits.layout)):
        first, end = network.starts[layer], network.starts[layer + 1]
        multiply(rungs, layer, values, 0, sums, count, backwards)
        for lane in range(count):
            cells = ladder.cells[lane, first:end]
            _gates(rungs, layer, sums[lane], cells, values[lane, first:end])
        multiply(exits, layer, values, first, sums, count, backwards)
        first_output = exits.layout[layer, FIRST_OUTPUT]
        for lane in range(count):
            logits = ladder.logits[lane]
            for at in range(0, len(logits), WIDTH):
                below = load(logits, at) if layer else spread(0)
                store(logits, at, below + outputs(exits, first_output, sums[lane], at))


@inline
def _look_up(network: Network, past: np.ndarray, values: np.ndarray) -> None:
    """Even grams add to the first half of the inputs, and odd ones to the second."""
    for half in range(2):
        at = past[_BYTE] * INPUTS + half * ROW
        low, high = load(network.embedding, at), load(network.embedding, at + WIDTH)
        for gram in range(half, GRAMS, 2):
            row = past[_ROWS + gram]
            both = load(network.table, row * WIDTH)
            upper = nearest((both - spread(7.5)) * spread(1 / 16))
            step = spread(network.steps[row]) * spread(1 / LADDER_STEP)
            low = low + (both - upper * spread(16) - spread(PEAK)) * step
            high = high + (upper - spread(PEAK)) * step
        store_inputs(values, half * ROW, within(low, 1))
        store_inputs(values, half * ROW + WIDTH, within(high, 1))


@routine
def _gates(
    matrices: Matrices, index: int, sums: np.ndarray, cells: np.ndarray, hidden: np.ndarray
) -> None:
    first, size = matrices.layout[index, FIRST_OUTPUT], len(cells)
    for at in range(0, size, WIDTH):
        admit = sigmoid(outputs(matrices, first, sums, at))
        keep = sigmoid(outputs(matrices, first, sums, size + at))
        new = tanh(outputs(matrices, first, sums, 2 * size + at))
        store(cells, at, keep * load(cells, at) + admit * new)
    for at in range(0, size, WIDTH):
        show = sigmoid(outputs(matrices, first, sums, 3 * size + at))
        store_inputs(hidden, at, show * tanh(load(cells, at)))


@frequencies.register(Ladder)
def _softmax(ladder: Ladder, lane: int, cumulative: np.ndarray) -> None:
    logits = ladder.logits[lane]
    top = load(logits, 0)
    for at in range(WIDTH, len(logits), WIDTH):
        top = larger(top, load(logits, at))
    top, summed = highest(top), spread(0)
    for at in range(0, len(logits), WIDTH):
        shares = exp2((load(logits, at) - top) * spread(LOG2_E))
        store(ladder.shares, at, shares)
        summed = summed + shares
    scale, before = spread(TOTAL) / total(summed), spread(0)
    for at in range(0, len(logits), WIDTH):
        sums = running_sums(load(ladder.shares, at) * scale + spread(1))
        store(cumulative, at + 1, before + sums)
        before = before + spread(element(sums, WIDTH - 1))
