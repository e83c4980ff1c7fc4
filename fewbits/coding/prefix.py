"""Huffman and Shannon coding: two rules for code lengths, and one canonical code for both."""

import numpy as np

from fewbits.coding.stream import DECODING, Stream, move_bits
from fewbits.kernels.jit import routine

MAX_LENGTH = 60  # Huffman depth stays below 47 while the total is below 2³²


def workspace(symbols: int) -> np.ndarray:
    """Scratch rows for the functions here. The code lengths are left in the first."""
    return np.zeros((4, max(2 * symbols, MAX_LENGTH + 1)), np.int64)


@routine
def shannon_lengths(cumulative: np.ndarray, work: np.ndarray) -> None:
    """⌈−log₂ p⌉ for each symbol, without floating point."""
    lengths, total = work[0, : len(cumulative) - 1], int(cumulative[-1])
    for symbol in range(len(lengths)):
        frequency, short = int(cumulative[symbol + 1] - cumulative[symbol]), 0
        if frequency < total:
            for step in (16, 8, 4, 2, 1):  # the longest length that is still too short
                short += step if frequency <= (total - 1) >> (short + step) else 0
            short += 1
        lengths[symbol] = short


@routine
def huffman_lengths(cumulative: np.ndarray, work: np.ndarray) -> None:
    """Optimal lengths. Ties go to the lower symbol, and to a leaf before a merged node."""
    count = len(cumulative) - 1
    lengths, keys, weights, parents = work[0, :count], work[1], work[2], work[3]
    for symbol in range(count):
        keys[symbol] = int(cumulative[symbol + 1] - cumulative[symbol]) * count + symbol
    for symbol in range(count):  # Sorting by counting is quadratic, but has no branches.
        rank, key = 0, keys[symbol]
        for other in range(count):
            rank += keys[other] < key
        lengths[symbol], weights[rank] = rank, cumulative[symbol + 1] - cumulative[symbol]
    leaf, merged, root = 0, count, 2 * count - 2
    for node in range(count, root + 1):  # Merged nodes arise in order, so two queues suffice.
        weights[node] = 0
        for _ in range(2):
            if leaf < count and (merged == node or weights[leaf] <= weights[merged]):
                child, leaf = leaf, leaf + 1
            else:
                child, merged = merged, merged + 1
            weights[node] += weights[child]
            parents[child] = node
    depths = weights
    depths[root] = 0
    for node in range(root - 1, -1, -1):
        depths[node] = depths[parents[node]] + 1
    for symbol in range(count):
        lengths[symbol] = depths[lengths[symbol]]


@routine
def code_word(stream: Stream, lengths: np.ndarray, symbol: int, work: np.ndarray) -> int:
    """Codes a symbol in the canonical code: words count up in order of length, then of symbol."""
    first = 0  # the lowest word of the current length
    counts = work[1, : MAX_LENGTH + 1]
    counts[:] = 0
    for length in lengths:
        counts[length] += 1
    if not stream.state[DECODING]:
        for length in range(lengths[symbol]):
            first = (first + counts[length]) << 1
        for other in range(symbol):
            first += lengths[other] == lengths[symbol]
        for shift in range(lengths[symbol] - 1, -1, -1):
            move_bits(stream, (first >> shift) & 1, 1)
        return symbol
    word = 0
    for length in range(MAX_LENGTH):
        if word - first < counts[length]:
            for symbol in range(len(lengths)):
                first += lengths[symbol] == length
                if first > word:
                    return symbol
        first, word = (first + counts[length]) << 1, (word << 1) | move_bits(stream, 0, 1)
    return 0  # A Shannon code leaves words unused. Only damage gets here, and the checksum tells.
