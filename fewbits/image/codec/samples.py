"""Bytes that are kept exactly: alpha, the pixels of a drawing, and a profile."""

import math
import zlib

import numpy as np

from fewbits.errors import FormatError
from fewbits.formats.fields import inflate


def pack_samples(samples: np.ndarray, limit: float = math.inf) -> bytes:
    """Unsigned [rows, ...] without loss: each row minus the one above, deflated. Gives up,
    and returns nothing, as soon as that needs `limit` bytes."""
    deflater, pieces, size = zlib.compressobj(6, wbits=-15), [], 0
    rows = samples.reshape(len(samples), -1)
    step, above = max(1, (1 << 16) // rows.shape[1]), np.zeros_like(rows[:1])
    for top in range(0, len(rows), step):
        band = rows[top : top + step]
        pieces.append(
            deflater.compress(
                np.diff(band, axis=0, prepend=above).astype(f"<u{rows.itemsize}").tobytes()
            )
        )
        above, size = band[-1:], size + len(pieces[-1])
        if size >= limit:
            return b""
    packed = b"".join([*pieces, deflater.flush()])
    return packed if len(packed) < limit else b""


def unpack_samples(data: bytes, shape: tuple[int, ...], kind: type) -> np.ndarray:
    stored = np.dtype(kind).newbyteorder("<")
    raw = inflate(data, size := math.prod(shape) * stored.itemsize)
    if len(raw) != size:
        raise FormatError.damaged("its stored samples are incomplete")
    return np.frombuffer(raw, stored).reshape(shape).cumsum(axis=0, dtype=kind)
