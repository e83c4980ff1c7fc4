"""Netpbm's formats, whose highest value may be any up to 65,535. Pillow would scale the samples."""

import re
from collections.abc import Sequence

import numpy as np

from fewbits.errors import FewbitsError
from fewbits.pictures.picture import check_size
from fewbits.rasters import stack
from fewbits.rasters.stack import Stack

_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,9})"
_HEADER = re.compile(rb"P(?:([14])|([2356]))" + 2 * _NUMBER + rb"(?(2)" + _NUMBER + rb")\s")


def is_one(data: bytes) -> bool:
    return bool(_HEADER.match(data))


def read(data: bytes) -> list[Stack]:
    header = _HEADER.match(data)
    assert header
    kind, width, height, top = (int(n or 1) for n in (header[1] or header[2], *header.groups()[2:]))
    check_size(1, height, width)
    body, shape = data[header.end() :], (height, width, 3 if kind in (3, 6) else 1)
    samples: np.ndarray
    if kind < 4:
        body = re.sub(rb"#[^\r\n]*", b"", body)
        samples = np.array(re.findall(rb"\d" if kind == 1 else rb"\S+", body)).astype(np.uint32)
    else:
        item = np.dtype(">u2" if top > 255 else "u1")
        rows = np.ndarray((height, -(-width // 8) if kind == 4 else width * shape[2]), item, body)
        if body[rows.nbytes :].strip():
            raise FewbitsError("more data follows its first image")
        samples = np.unpackbits(rows, 1, width) if kind == 4 else rows
    if not max(samples.max(), 1) <= top <= 65535:
        raise FewbitsError("a sample is above its highest value")
    return [stack.page((1 - samples if header[1] else samples).reshape(shape), top)]


def obstacle(stacks: Sequence[Stack]) -> str:
    """What of these it cannot hold."""
    first, *others = stacks
    lacking = {
        "pages": others or len(first.samples) > 1,
        "signed samples": first.signed,
        "transparency": first.samples.shape[3] % 2 == 0,
        "palette": first.palette is not None,
        "inverted levels": first.inverted,
        "metadata": first.chunks_of(0),
    }
    return next((name for name, present in lacking.items() if present), "")


def write(stacks: Sequence[Stack]) -> bytes:
    (only,) = stacks
    height, width, channels = (samples := only.samples[0]).shape
    if only.top == channels == 1:
        return b"P4\n%d %d\n" % (width, height) + stack.packed_rows(1 - samples, 1).tobytes()
    header = b"P%d\n%d %d\n%d\n" % (5 if channels == 1 else 6, width, height, only.top)
    return header + stack.packed_rows(samples, 8 * samples.itemsize).tobytes()
