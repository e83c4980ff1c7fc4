"""The body of a file of methods 0 to 3: blocks that are coded apart, each with a check."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

from fewbits.errors import FormatError
from fewbits.formats import fields
from fewbits.system.transfer import Source, read_up_to

MAX_SIZE = 1 << 23
MAX_RATIO = 1 << 17  # No method spends less than 2⁻¹⁴ bits on a byte.
_LAST, _STORED = 1, 2


class Block(NamedTuple):
    size: int
    payload: bytes  # the text itself if it is as long as `size`
    last: bool
    checksum: bytes

    @property
    def stored(self) -> bool:
        return len(self.payload) == self.size

    def pack(self) -> bytes:
        start = fields.varint(self.size << 2 | self.stored * _STORED | self.last * _LAST)
        return start + (self.payload if self.stored else fields.sized(self.payload)) + self.checksum


def next_checksum(checksum: int, text: bytes, last: bool) -> int:
    """It runs through the file, so a block that is lost, moved or falsely marked last shows."""
    return zlib.crc32(bytes([last]), zlib.crc32(text, checksum))


def check_size(size: int, payload: bytes) -> None:
    if size > MAX_RATIO * len(payload):
        raise FormatError.damaged("it claims more text than its payload can hold")


def read_blocks(source: Source) -> Iterator[Block]:
    last = False
    while not last:
        start = fields.read_varint(source, MAX_SIZE << 2 | 3)
        size, last = start >> 2, bool(start & _LAST)
        length = size if start & _STORED else fields.read_varint(source, size - 1)
        payload = fields.read_exactly(source, length)
        check_size(size, payload)
        yield Block(size, payload, last, fields.read_exactly(source, 4))


def describe(source: Source) -> dict[str, str]:
    return {"original bytes": f"{sum(block.size for block in read_blocks(source)):,}"}


def cut(source: Source, size: int, least: int) -> Iterator[tuple[bytes, bool]]:
    """Pieces of up to `size` bytes, each with whether it is the last. They come in equal pairs
    to keep two cores busy, unless that would make them shorter than `least`."""
    window = read_up_to(source, 2 * size)
    while True:
        ahead = read_up_to(source, 1) if len(window) == 2 * size else b""
        half = len(window) // 2 if len(window) >= 2 * least else 0
        if half:
            yield window[:half], False
        yield window[half:], not ahead
        if not ahead:
            return
        del window  # before the next one is read
        window = ahead + read_up_to(source, 2 * size - 1)
