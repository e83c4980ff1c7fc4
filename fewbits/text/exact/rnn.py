"""The network in integers: the same frequencies on every machine, for many lanes at once."""

from typing import NamedTuple

import numpy as np

from fewbits.kernels.dense import Layers, affine, clamp, padded, read_layers
from fewbits.kernels.jit import inline, int64, kernel, routine
from fewbits.modelfile import ModelFile
from fewbits.text.exact.predictor import EVERY_BYTE, SYMBOLS, advance, feed, frequencies
from fewbits.text.limits import GATES, MAX_HIDDEN, MAX_LAYERS
from fewbits.text.sampling import FIRST_BYTE
from fewbits.units import RNN_BITS as BITS

ONE = 1 << BITS
GATE_BITS = 15  # fractional bits of a sigmoid's value
SIGMOID_SIZE, SIGMOID_SHIFT = 4096, 4  # covers −8 to 8
EXP_SIZE, EXP_SHIFT = 1024, 6  # covers 0 to −16
MAX_FREQUENCY = 1 << 22
MAX_CELL = 64 * ONE
_LSTM_GATES = GATES["lstm"]


class Network(NamedTuple):
    layers: Layers  # input and recurrent matrices of each layer in turn, then the output's
    first_inputs: np.ndarray  # int32 [256, gates × hidden]: the first input layer, for each byte
    sigmoid: np.ndarray  # int32 [SIGMOID_SIZE]
    exp: np.ndarray  # int32 [EXP_SIZE]
    depth: int
    hidden: int
    gates: int


class Lanes(NamedTuple):
    """The network as a predictor: with its memory of each lane, and its scratch space."""

    network: Network
    symbols: np.ndarray  # uint8: those that it predicts, in order
    previous: np.ndarray  # int64 [lanes]: the last byte
    hidden: np.ndarray  # int16 [depth, lanes, hidden]
    cell: np.ndarray  # int32 [depth, lanes, hidden]
    inputs: np.ndarray  # int32 [lanes, gates × hidden]
    recurrent: np.ndarray  # int32 [lanes, gates × hidden]
    logits: np.ndarray  # int32 [lanes, 256]


def _read_network(model: ModelFile) -> Network:
    gates, depth = GATES[model.choice("cell", GATES)], model.number("layers", 1, MAX_LAYERS)
    hidden, width = model.number("hidden", 1, MAX_HIDDEN), model.number("embedding", 1, MAX_HIDDEN)
    shapes = []
    for layer in range(depth):
        shapes.append((f"input{layer}", gates * hidden, hidden if layer else width))
        shapes.append((f"recurrent{layer}", gates * hidden, hidden))
    layers = read_layers(model, [*shapes, ("output", SYMBOLS, hidden)])
    embedding = model.integers("embedding", (SYMBOLS, width), -32767, 32767).astype(np.int16)
    first_inputs = np.zeros((SYMBOLS, padded(gates * hidden)), np.int32)
    _embed(layers, np.pad(embedding, ((0, 0), (0, 1))), first_inputs)
    sigmoid = model.integers("sigmoid", (SIGMOID_SIZE,), 0, 1 << GATE_BITS)
    exp = model.integers("exp", (EXP_SIZE,), 1, MAX_FREQUENCY)
    return Network(layers, first_inputs, sigmoid, exp, depth, hidden, gates)


def start(model: ModelFile, count: int, symbols: np.ndarray = EVERY_BYTE) -> Lanes:
    """Fresh lanes, which are safe to use beside other threads."""
    network = model.part(_read_network)
    states = (network.depth, count, padded(network.hidden))
    gates = (count, network.first_inputs.shape[1])
    return Lanes(
        network._replace(layers=network.layers.for_thread()),
        symbols,
        np.full(count, FIRST_BYTE, np.int64),
        np.zeros(states, np.int16),
        np.zeros(states, np.int32),
        np.zeros(gates, np.int32),
        np.zeros(gates, np.int32),
        np.zeros((count, SYMBOLS), np.int32),
    )


@kernel
def _embed(layers: Layers, embedding: np.ndarray, out: np.ndarray) -> None:
    affine(layers, int64(0), embedding, out, len(out))


@feed.register(Lanes)
def _remember(lanes: Lanes, lane: int, byte: int) -> None:
    lanes.previous[lane] = byte


@advance.register(Lanes)
def _run_layers(lanes: Lanes, count: int) -> None:
    """From each lane's previous byte to its logits."""
    network = lanes.network
    layers, size = network.layers, network.hidden
    for layer in range(network.depth):
        if layer:
            affine(layers, 2 * layer, lanes.hidden[layer - 1], lanes.inputs, count)
        affine(layers, 2 * layer + 1, lanes.hidden[layer], lanes.recurrent, count)
        for lane in range(count):
            inputs = lanes.inputs[lane] if layer else network.first_inputs[lanes.previous[lane]]
            hidden, cell = lanes.hidden[layer, lane, :size], lanes.cell[layer, lane]
            if network.gates == _LSTM_GATES:
                _lstm(network.sigmoid, inputs, lanes.recurrent[lane], cell, hidden)
            else:
                _gru(network.sigmoid, inputs, lanes.recurrent[lane], hidden)
    affine(layers, 2 * network.depth, lanes.hidden[network.depth - 1], lanes.logits, count)


@inline
def _apply_sigmoid(table: np.ndarray, values: np.ndarray) -> None:
    """In place. Kept apart from the look-ups, the arithmetic here and in the cells vectorises."""
    for i in range(len(values)):
        index = (int(values[i]) >> SIGMOID_SHIFT) + SIGMOID_SIZE // 2
        values[i] = clamp(index, 0, SIGMOID_SIZE - 1)
    for i in range(len(values)):
        values[i] = table[values[i] & (SIGMOID_SIZE - 1)]


@inline
def _tanh(sigmoid_of_double: int) -> int:
    return (sigmoid_of_double >> (GATE_BITS - BITS - 1)) - ONE


@inline
def _gate(value: int) -> int:
    """Rounds away the fractional bits that multiplying by a gate added."""
    return (value + (1 << (GATE_BITS - 1))) >> GATE_BITS


@routine
def _lstm(
    table: np.ndarray, inputs: np.ndarray, gates: np.ndarray, cell: np.ndarray, hidden: np.ndarray
) -> None:
    size = len(hidden)
    admit, keep, new, show = gates, gates[size:], gates[2 * size : 3 * size], gates[3 * size :]
    for i in range(4 * size):
        gates[i] += inputs[i]
    for i in range(size):
        new[i] *= 2
    _apply_sigmoid(table, gates[: 4 * size])
    for i in range(size):
        value = _gate(int(keep[i]) * int(cell[i]) + int(admit[i]) * _tanh(int(new[i])))
        cell[i] = value = clamp(value, -MAX_CELL, MAX_CELL)
        new[i] = 2 * value
    _apply_sigmoid(table, new)
    for i in range(size):
        hidden[i] = _gate(int(show[i]) * _tanh(int(new[i])))


@routine
def _gru(table: np.ndarray, inputs: np.ndarray, gates: np.ndarray, hidden: np.ndarray) -> None:
    size = len(hidden)
    reset, keep, new, offered = gates, gates[size:], gates[2 * size : 3 * size], inputs[2 * size :]
    for i in range(2 * size):
        gates[i] += inputs[i]
    _apply_sigmoid(table, gates[: 2 * size])
    for i in range(size):
        new[i] = 2 * (int(offered[i]) + _gate(int(reset[i]) * int(new[i])))
    _apply_sigmoid(table, new)
    for i in range(size):
        value = _tanh(int(new[i]))
        hidden[i] = value + _gate(int(keep[i]) * (int(hidden[i]) - value))


@frequencies.register(Lanes)
def _softmax(lanes: Lanes, lane: int, cumulative: np.ndarray) -> None:
    logits, exp = lanes.logits[lane], lanes.network.exp
    top, total = logits[0], 0
    for symbol in range(SYMBOLS):
        top = max(top, logits[symbol])
    for place, symbol in enumerate(lanes.symbols):
        total += int(exp[clamp(int(top - logits[symbol]) >> EXP_SHIFT, 0, EXP_SIZE - 1)])
        cumulative[place + 1] = total
