"""The pieces that the header and every body are built from. See docs/format.md."""

import zlib

from fewbits.errors import FormatError
from fewbits.system.transfer import Source, read_up_to


def varint(value: int) -> bytes:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def sized(data: bytes) -> bytes:
    return varint(len(data)) + data


def read_varint(source: Source, limit: int) -> int:
    value = 0
    for shift in range(0, 42, 7):
        (byte,) = read_exactly(source, 1)
        value |= (byte & 127) << shift
        if byte < 128 and value <= limit:
            return value
        if value > limit:
            break
    raise FormatError.damaged("a size is past the format's limit")


def read_sized(source: Source, limit: int) -> bytes:
    return read_exactly(source, read_varint(source, limit))


def read_exactly(source: Source, size: int) -> bytes:
    data = read_up_to(source, size)
    if len(data) < size:
        raise FormatError("the data is cut short; copy it again, or restore it from a backup")
    return data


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


def pack_checksum(checksum: int) -> bytes:
    return checksum.to_bytes(4, "little")


def verify(checksum: int, stored: bytes) -> None:
    if pack_checksum(checksum) != stored:
        raise FormatError.damaged("its checksum does not match")


def expect_end(source: Source) -> None:
    if read_up_to(source, 1):
        raise FormatError("other data follows the end of the file; keep each .fewb file apart")
