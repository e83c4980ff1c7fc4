"""The body of an image file: its description, then its payloads and a check."""

import math
import zlib
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from fewbits.base.errors import FewbitsError, FormatError
from fewbits.data import pictures
from fewbits.formats import container

LEVELS_PER_OCTAVE = 1024  # a file's level sets its gain to 2^(level / this)
MAX_LEVEL = 2 * LEVELS_PER_OCTAVE
_GREY, _COUNT, _LEVEL, _GAMMA, _PROFILE, _ALPHA = (1 << bit for bit in range(6))
MAX_PAYLOAD = 1 << 31


@dataclass(frozen=True)
class Description:
    count: int
    height: int
    width: int
    channels: int
    level: int = 0
    gamma: int = 0
    profile: bytes = b""  # deflated
    alpha: bytes = b""  # from pack_samples

    @classmethod
    def of(cls, pixels: np.ndarray, level: int = 0) -> "Description":
        count, height, width, channels = pixels.shape
        return cls(count, height, width, channels, level)

    def pack(self) -> bytes:
        optional = {
            _GREY: (self.channels == 1, b""),
            _COUNT: (self.count > 1, container.varint(self.count)),
            _LEVEL: (self.level != 0, container.varint(self.level + MAX_LEVEL)),
            _GAMMA: (self.gamma != 0, container.varint(self.gamma)),
            _PROFILE: (self.profile != b"", container.sized(self.profile)),
            _ALPHA: (self.alpha != b"", container.sized(self.alpha)),
        }
        fields = {flag: field for flag, (present, field) in optional.items() if present}
        sides = container.varint(self.height) + container.varint(self.width)
        return bytes([sum(fields)]) + sides + b"".join(fields.values())

    @classmethod
    def read(cls, source: BinaryIO) -> "Description":
        flags = container.read_varint(source, 2 * _ALPHA - 1)
        height, width = (container.read_varint(source, pictures.MAX_SIDE) for _ in range(2))
        count = container.read_varint(source, pictures.MAX_PIXELS) if flags & _COUNT else 1
        try:
            pictures.check_size(count, height, width)
        except FewbitsError:
            raise FormatError.damaged("its size is zero or past the format's limit") from None
        return cls(
            *(count, height, width, 1 if flags & _GREY else 3),
            container.read_varint(source, 2 * MAX_LEVEL) - MAX_LEVEL if flags & _LEVEL else 0,
            container.read_varint(source, 2**32 - 1) if flags & _GAMMA else 0,
            container.read_sized(source, 2 * pictures.MAX_PROFILE) if flags & _PROFILE else b"",
            container.read_sized(source, MAX_PAYLOAD) if flags & _ALPHA else b"",
        )

    def checksum(self, header: container.Header, values: np.ndarray) -> int:
        """`values` are the int32 latents, or the pixels if those are stored."""
        little_endian = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
        return zlib.crc32(little_endian.data, zlib.crc32(self.pack(), header.checksum))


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
        return zlib.decompressobj(wbits=-15).decompress(data, limit)
    except zlib.error:
        raise FormatError.damaged("its stored samples do not inflate") from None
