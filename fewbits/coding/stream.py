"""The buffer and registers that every coder works on."""

from typing import Any, NamedTuple

import numpy as np

from fewbits.errors import FormatError
from fewbits.kernels.jit import inline

# Columns of Stream.state. POSITION counts bits, and LOW and RANGE belong to the range coder.
DECODING, START, END, POSITION, LOW, RANGE = range(6)
_SLACK = 8  # bytes that a coder may write to end a stream, or read ahead


class Stream(NamedTuple):
    """One coded stream in buffer[START:END]. Past END, writes are dropped and reads give zero,
    but the position advances: an encoder with no room measures a length without writing."""

    buffer: np.ndarray  # uint8
    state: np.ndarray  # int64 [6]


class Streams(NamedTuple):
    """Several streams in one buffer."""

    buffer: np.ndarray
    states: np.ndarray  # int64 [streams, 6]

    @classmethod
    def for_writing(cls, capacities: list[int]) -> Streams:
        return cls._over(np.zeros(sum(capacities), np.uint8), capacities, decoding=False)

    @classmethod
    def for_symbols(cls, counts: list[int], growth: int) -> Streams:
        """With room for this many symbols each, at up to `growth` bytes a symbol."""
        return cls.for_writing([count * growth + _SLACK for count in counts])

    @classmethod
    def for_reading(cls, payloads: list[bytes]) -> Streams:
        buffer = np.frombuffer(bytearray().join(payloads), np.uint8)
        return cls._over(buffer, [len(payload) for payload in payloads], decoding=True)

    @classmethod
    def _over(cls, buffer: np.ndarray, sizes: list[int], decoding: bool) -> Streams:
        states = np.zeros((len(sizes), 6), np.int64)
        states[:, DECODING], states[:, END] = decoding, np.cumsum(sizes)
        states[:, START] = states[:, END] - sizes
        states[:, POSITION] = 8 * states[:, START]
        return cls(buffer, states)

    def stream(self, index: int = 0) -> Stream:
        return Stream(self.buffer, self.states[index])

    def lengths(self) -> np.ndarray:
        """Bytes written or read so far, for each stream."""
        return np.asarray(-(-self.states[:, POSITION] // 8) - self.states[:, START])

    def payloads(self) -> list[bytes]:
        starts = self.states[:, START]
        if ((ends := starts + self.lengths()) > self.states[:, END]).any():
            raise ValueError("a stream outgrew its buffer")
        return [self.buffer[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]

    def refuse_overrun(self) -> None:
        if _overran(self.states.T).all():
            raise FormatError.damaged("its payload ends too early")


def _overran(state: np.ndarray) -> Any:
    """Whether a decoder has read further than any encoder's output would make it."""
    return state[DECODING] * (state[POSITION] // 8 - state[END]) > _SLACK


_overran_compiled = inline(_overran)


@inline
def has_overrun(stream: Stream) -> bool:
    return bool(_overran_compiled(stream.state))


@inline
def is_decoding(stream: Stream) -> bool:
    return bool(stream.state[DECODING])


@inline
def move_bits(stream: Stream, value: int, count: int) -> int:
    """Writes or reads `count` bits, the highest first. They must lie within one byte."""
    buffer, state = stream
    position = state[POSITION]
    at, shift = position >> 3, 8 - count - (position & 7)
    state[POSITION] = position + count
    if state[DECODING]:
        return (int(buffer[at]) >> shift) & ((1 << count) - 1) if at < state[END] else 0
    if at < state[END]:
        buffer[at] |= value << shift
    return value
