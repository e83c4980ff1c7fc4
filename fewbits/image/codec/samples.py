"""Bytes that are kept exactly: alpha, the pixels of a drawing, and a profile."""

import math
import zlib

import numpy as np

from fewbits.errors import FormatError


def pack_samples(samples: np.ndarray, limit: float = math.inf) -> bytes:
    """uint8 [rows, ...] without loss: each row minus the one above, deflated. Gives up, and
    returns nothing, as soon as that needs `limit` bytes."""
    deflater, pieces, size = zlib.compressobj(6, wbits=-15), [], 0
    rows = samples.reshape(len(samples), -1)
    step, above = max(1, (1 << 16) // rows.shape[1]), np.zeros_like(rows[:1])
    for top in range(0, len(rows), step):
        band = rows[top : top + step]
        pieces.append(deflater.compress(np.diff(band, axis=0, prepend=above).tobytes()))
        above, size = band[-1:], size + len(pieces[-1])
        if size >= limit:
            return b""
    packed = b"".join([*pieces, deflater.flush()])
    return packed if len(packed) < limit else b""


def unpack_samples(data: bytes, shape: tuple[int, ...]) -> np.ndarray:
    raw = inflate(data, math.prod(shape))
    if len(raw) != math.prod(shape):
        raise FormatError.damaged("its stored samples are incomplete")
    return np.frombuffer(raw, np.uint8).reshape(shape).cumsum(axis=0, dtype=np.uint8)


def inflate(data: bytes, limit: int) -> bytes:
    try:
        raw = zlib.decompressobj(wbits=-15).decompress(data, limit + 1)
    except zlib.error:
        raise FormatError.damaged("its stored samples do not inflate") from None
    if len(raw) > limit:
        raise FormatError.damaged("its stored samples are past their limit")
    return raw


def deflate(data: bytes) -> bytes:
    return data and zlib.compress(data, 9, wbits=-15)
