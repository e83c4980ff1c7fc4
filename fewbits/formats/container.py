"""The header of a .fewb file, and the pieces that every body is built from. See docs/format.md."""

import zlib
from dataclasses import dataclass
from typing import BinaryIO

from fewbits.base import modelfile
from fewbits.base.errors import FormatError
from fewbits.base.transfer import read_up_to

MAGIC = b"\xfeWB\x1a"
VERSION = 1
# Released numbers keep their meaning for ever. 0 to 15 are for text, and 16 to 31 for images.
METHODS = {"range": 0, "huffman": 1, "shannon": 2, "mixed": 3, "latents": 16, "pixels": 17}
_EMBEDDED = 0x80


@dataclass(frozen=True)
class Header:
    method: str
    model_id: bytes
    model: bytes = b""  # the whole model file, if it is embedded

    @property
    def kind(self) -> str:
        return "text" if METHODS[self.method] < 16 else "image"

    def pack(self) -> bytes:
        method = METHODS[self.method] | (_EMBEDDED if self.model else 0)
        start = MAGIC + bytes([VERSION, method]) + self.model_id
        return start + sized(self.model) if self.model else start

    @property
    def checksum(self) -> int:
        """Where the body's running CRC-32 starts, so that it covers the header too."""
        return zlib.crc32(self.pack())

    @classmethod
    def read(cls, source: BinaryIO) -> "Header":
        if read_up_to(source, len(MAGIC)) != MAGIC:
            raise FormatError("this is not a fewbits file; give one that `fewbits compress` wrote")
        version, number = read_exactly(source, 2)
        method = {number: name for name, number in METHODS.items()}.get(number & ~_EMBEDDED)
        if version != VERSION or method is None:
            raise FormatError(
                f"format {version}, method {number & ~_EMBEDDED} is unknown; "
                "upgrade fewbits, or else the file is damaged"
            )
        model_id = read_exactly(source, modelfile.ID_BYTES)
        model = read_sized(source, modelfile.MAX_BYTES) if number & _EMBEDDED else b""
        return cls(method, model_id, model)


def varint(value: int) -> bytes:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def sized(data: bytes) -> bytes:
    return varint(len(data)) + data


def read_varint(source: BinaryIO, limit: int) -> int:
    value = 0
    for shift in range(0, 42, 7):
        (byte,) = read_exactly(source, 1)
        value |= (byte & 127) << shift
        if byte < 128 and value <= limit:
            return value
        if value > limit:
            break
    raise FormatError.damaged("a size is past the format's limit")


def read_sized(source: BinaryIO, limit: int) -> bytes:
    return read_exactly(source, read_varint(source, limit))


def read_exactly(source: BinaryIO, size: int) -> bytes:
    data = read_up_to(source, size)
    if len(data) < size:
        raise FormatError("the data is cut short; copy it again, or restore it from a backup")
    return data


def pack_checksum(checksum: int) -> bytes:
    return checksum.to_bytes(4, "little")


def verify(checksum: int, stored: bytes) -> None:
    if pack_checksum(checksum) != stored:
        raise FormatError.damaged("its checksum does not match")


def expect_end(source: BinaryIO) -> None:
    if read_up_to(source, 1):
        raise FormatError("other data follows the end of the file; keep each .fewb file apart")
