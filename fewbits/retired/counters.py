"""Bit statistics for hashed contexts, learned from the text as it is coded.

A bucket is one cache line of int32: a tag, then a node for each of the 15 ways into half a byte.
A node packs a probability (16 bits), a count (8) and its last bits behind a leading 1 (7).
"""

import numpy as np

from fewbits.kernels.jit import inline
from fewbits.kernels.simd import prefetch

BUCKET = 16
MAX_COUNT = 255
HISTORIES = 256
_WAYS = 4
FRESH = (1 << 15 << 15) | 1


@inline
def _bucket(table: np.ndarray, key: int) -> int:
    return (key * BUCKET) & (len(table) - 1)


@inline
def warm(table: np.ndarray, key: int) -> None:
    for way in range(_WAYS):
        prefetch(table, _bucket(table, key ^ way))


@inline
def find(table: np.ndarray, key: int) -> int:
    """The context's bucket, out of a few. A new context replaces the one that was used least."""
    least, tag = _bucket(table, key), (key >> 1) | 1
    for way in range(_WAYS):
        at = _bucket(table, key ^ way)
        if table[at] == tag:
            return at
        if count(int(table[at + 1])) < count(int(table[least + 1])):
            least = at
    bucket = table[least:]
    for node in range(BUCKET):
        bucket[node] = FRESH
    bucket[0] = tag
    return least


@inline
def chance(node: int) -> int:
    return node >> 15


@inline
def count(node: int) -> int:
    return (node >> 7) & MAX_COUNT


@inline
def history(node: int) -> int:
    """The last six bits or fewer, and whether the node has seen many more."""
    return (node & 127) | ((count(node) >= 15) << 7)


@inline
def updated(node: int, bit: int, rates: np.ndarray) -> int:
    seen, bits = count(node), ((node & 127) << 1) | bit
    moved = chance(node) + (((bit * 65535 - chance(node)) * int(rates[seen])) >> 16)
    return (
        (moved << 15) | (min(seen + 1, MAX_COUNT) << 7) | ((bits & 63) | 64 if bits > 127 else bits)
    )
