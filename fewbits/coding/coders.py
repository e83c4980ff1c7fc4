"""The three coders behind one call."""

import contextlib
from collections.abc import Iterator

import numpy as np

from fewbits.coding.prefix import code_word, huffman_lengths, shannon_lengths
from fewbits.coding.range import begin, code_symbol, finish
from fewbits.coding.stream import Stream, Streams
from fewbits.kernels.jit import inline

RANGE, HUFFMAN, SHANNON = range(3)
MAX_BYTES_PER_SYMBOL = 6


@contextlib.contextmanager
def running(coder: int, streams: Streams) -> Iterator[None]:
    """Goes round all the coding of these streams."""
    if coder == RANGE:
        begin(*streams)
    yield
    if coder == RANGE:
        finish(*streams)


@inline
def code(coder: int, stream: Stream, cumulative: np.ndarray, symbol: int, work: np.ndarray) -> int:
    """Codes one symbol. Every frequency must be positive, and their total below 2³²."""
    if coder == RANGE:
        return code_symbol(stream, cumulative, symbol)
    if coder == HUFFMAN:
        huffman_lengths(cumulative, work)
    else:
        shannon_lengths(cumulative, work)
    return code_word(stream, work[0, : len(cumulative) - 1], symbol, work)
