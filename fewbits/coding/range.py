"""A range coder with 56-bit registers, for totals up to 2³². It ends a stream with one byte."""

import numpy as np

from fewbits.coding.stream import (
    DECODING,
    END,
    LOW,
    POSITION,
    RANGE,
    START,
    Stream,
    Streams,
    move_bits,
)
from fewbits.kernels.jit import inline, int64, kernel

TOP = 1 << 56
BOTTOM = 1 << 48  # the range never stays below this, which bounds the rounding loss by 2^-16
_WINDOW = 7  # bytes that a decoder reads before its first symbol


@kernel
def begin(buffer: np.ndarray, states: np.ndarray) -> None:
    for state in states:
        state[RANGE] = TOP
        for _ in range(_WINDOW * state[DECODING]):
            state[LOW] = (state[LOW] << 8) | move_bits(Stream(buffer, state), 0, 8)


@kernel
def finish(buffer: np.ndarray, states: np.ndarray) -> None:
    """Writes the one byte that, followed by zeros, points into the last interval."""
    for state in states:
        if not state[DECODING]:
            narrow(Stream(buffer, state), BOTTOM - 1, BOTTOM - 1)


def unread(streams: Streams) -> np.ndarray:
    """The bytes of each decoded stream that follow the last one that its encoder wrote."""
    sizes = streams.states[:, END] - streams.states[:, START]
    return np.asarray(sizes - (streams.lengths() - _WINDOW + 1))


@inline
def narrow(stream: Stream, offset: int, width: int) -> None:
    """Keeps [offset, offset + width) of the range. A decoder's LOW is its code minus the start."""
    state = stream.state
    low = state[LOW] - offset if state[DECODING] else state[LOW] + offset
    if low >= TOP:
        _carry(stream)
        low -= TOP
    while width < BOTTOM:
        byte = move_bits(stream, low >> 48, 8)
        low = ((low & (BOTTOM - 1)) << 8) | (byte * state[DECODING])
        width <<= 8
    state[LOW], state[RANGE] = low, width


@inline
def _carry(stream: Stream) -> None:
    buffer, state = stream
    at = (state[POSITION] >> 3) - 1
    while state[START] <= at < state[END]:
        buffer[at] = (int(buffer[at]) + 1) & 255
        at = -1 if buffer[at] else at - 1


@inline
def code_symbol(stream: Stream, cumulative: np.ndarray, symbol: int) -> int:
    """Codes a symbol whose share is cumulative[symbol:symbol + 2] of cumulative[-1]."""
    state, count = stream.state, len(cumulative) - 1
    unit = state[RANGE] // int(cumulative[count])
    if state[DECODING]:
        target, symbol = state[LOW] // unit, 0
        for i in range(1, count):  # Counting vectorises; bisection would mispredict.
            symbol += int(cumulative[i]) <= target
    start = int(cumulative[symbol])
    narrow(stream, unit * start, unit * (int(cumulative[symbol + 1]) - start))
    return symbol


@inline
def code_bit(stream: Stream, chance: int, bit: int) -> int:
    """Codes a bit that is 1 with probability chance / 2¹⁶, for 0 < chance < 2¹⁶."""
    state = stream.state
    split = (state[RANGE] >> 16) * chance
    if state[DECODING]:
        bit = 1 if state[LOW] < split else 0
    narrow(stream, 0 if bit else split, split if bit else state[RANGE] - split)
    return bit


@inline
def lies_below(stream: Stream, end: int, total_bits: int) -> bool:
    """For a decoder: whether its symbol's share of 2^total_bits ends at or before `end`."""
    return bool(stream.state[LOW] < (stream.state[RANGE] >> total_bits) * end)


@inline
def code_share(stream: Stream, start: int, end: int, total_bits: int) -> None:
    """Codes the symbol that has [start, end) of 2^total_bits. A decoder must have found it."""
    unit = stream.state[RANGE] >> total_bits
    narrow(stream, unit * start, unit * (end - start))


@kernel
def code_bits(stream: Stream, chances: np.ndarray, bits: np.ndarray) -> None:
    """Many at once, for a caller in Python. A decoder fills `bits`."""
    for i in range(len(bits)):
        bits[i] = code_bit(stream, int64(chances[i]), int64(bits[i]))
