"""The body of an image file: its description, then its payloads and a check."""

import io
import math
import zlib
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from fewbits.base.errors import FewbitsError, FormatError
from fewbits.formats import container
from fewbits.pictures.picture import MAX_PIXELS, MAX_PROFILE, MAX_SIDE, TAGS, Tags, check_size

LEVELS_PER_OCTAVE = 1024  # a file's level sets its gain to 2^(level / this)
MAX_LEVEL = 2 * LEVELS_PER_OCTAVE
_GREY, _COUNT, _LEVEL, _GAMMA, _PROFILE, _ALPHA, _TAGS = (1 << bit for bit in range(7))
MAX_PAYLOAD = 1 << 31
_MAX_TAGS = 127


@dataclass(frozen=True)
class Description:
    count: int
    height: int
    width: int
    channels: int
    level: int = 0
    tags: Tags = field(default_factory=dict)
    profile: bytes = b""  # deflated
    alpha: bytes = b""  # from pack_samples

    @classmethod
    def of(cls, pixels: np.ndarray, level: int = 0) -> "Description":
        count, height, width, channels = pixels.shape
        return cls(count, height, width, channels, level)

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.count, self.height, self.width, self.channels

    def pack(self) -> bytes:
        gamma = int.from_bytes(self.tags.get(b"gAMA", b""))
        others = b"".join(name + content for name, content in self.tags.items() if name != b"gAMA")
        optional = {
            _GREY: (self.channels == 1, b""),
            _COUNT: (self.count > 1, container.varint(self.count)),
            _LEVEL: (self.level != 0, container.varint(self.level + MAX_LEVEL)),
            _GAMMA: (gamma != 0, container.varint(gamma)),
            _PROFILE: (self.profile != b"", container.sized(self.profile)),
            _ALPHA: (self.alpha != b"", container.sized(self.alpha)),
            _TAGS: (others != b"", container.sized(others)),
        }
        fields = {flag: packed for flag, (present, packed) in optional.items() if present}
        sides = container.varint(self.height) + container.varint(self.width)
        return bytes([sum(fields)]) + sides + b"".join(fields.values())

    @classmethod
    def read(cls, source: BinaryIO) -> "Description":
        flags = container.read_varint(source, 2 * _TAGS - 1)
        height, width = (container.read_varint(source, MAX_SIDE) for _ in range(2))
        count = container.read_varint(source, MAX_PIXELS) if flags & _COUNT else 1
        try:
            check_size(count, height, width)
        except FewbitsError:
            raise FormatError.damaged("its size is zero or past the format's limit") from None
        level = container.read_varint(source, 2 * MAX_LEVEL) - MAX_LEVEL if flags & _LEVEL else 0
        gamma = container.read_varint(source, 2**32 - 1) if flags & _GAMMA else 0
        profile = container.read_sized(source, 2 * MAX_PROFILE) if flags & _PROFILE else b""
        alpha = container.read_sized(source, MAX_PAYLOAD) if flags & _ALPHA else b""
        tags = _read_tags(container.read_sized(source, _MAX_TAGS)) if flags & _TAGS else {}
        tags = {b"gAMA": gamma.to_bytes(4)} | tags if gamma else tags
        return cls(count, height, width, 1 if flags & _GREY else 3, level, tags, profile, alpha)

    def checksum(self, header: container.Header, values: np.ndarray) -> int:
        """`values` are the int32 latents, or the pixels if those are stored."""
        little_endian = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
        return zlib.crc32(little_endian.data, zlib.crc32(self.pack(), header.checksum))


def _read_tags(data: bytes) -> dict[bytes, bytes]:
    tags, source = {}, io.BytesIO(data)
    while name := source.read(4):
        if name not in TAGS:
            raise FormatError.damaged("it has an unknown tag")
        tags[name] = container.read_exactly(source, TAGS[name])
    return tags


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
