"""The body of a file from the mixing engine. See docs/format.md.

A block is what one engine learns from, so blocks are coded side by side. Its segments each end in
a check, so that damage costs little of what came before it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from fewbits.errors import FormatError
from fewbits.formats import fields
from fewbits.system.transfer import Source
from fewbits.text.codec.repeats import REACH, SHORTEST, Repeat
from fewbits.text.engine.tree import RANKED

BLOCK_SIZE, SEGMENT_SIZE, MAX_SEGMENTS = 5 << 20, 1 << 20, 256
_LAST, _REPEATS, _STORED, _UNSEEN, _OPENS = (1 << bit for bit in range(5))
_FLAG_BITS = 5
_HAS_RANKING = 128


class Opening(NamedTuple):
    size_bits: int  # The engine sees fewer than 2^this bytes of the block.
    ranking: bytes


class Segment(NamedTuple):
    size: int  # of its text
    repeats: list[Repeat]
    payload: bytes  # its new bytes themselves, if it is as long as they are
    unseen: bool = False  # whether they pass the engine by
    last: bool = False
    checksum: bytes = b""

    @property
    def new_bytes(self) -> int:
        return self.size - sum(repeat.length for repeat in self.repeats)

    @property
    def stored(self) -> bool:
        return len(self.payload) == self.new_bytes


class Block(NamedTuple):
    opening: Opening
    segments: list[Segment]

    def pack(self) -> bytes:
        bits, ranking = self.opening
        parts, opening = list[bytes](), bytes([bits | _HAS_RANKING * bool(ranking)]) + ranking
        for each in self.segments:
            flags = _LAST * each.last | _REPEATS * bool(each.repeats) | _STORED * each.stored
            flags |= _UNSEEN * each.unseen | _OPENS * bool(opening)
            parts += fields.varint(each.size << _FLAG_BITS | flags), opening
            if each.repeats:
                numbers = len(each.repeats), *(n for repeat in each.repeats for n in repeat)
                parts += map(fields.varint, numbers)
            parts += each.payload if each.stored else fields.sized(each.payload), each.checksum
            opening = b""
        return b"".join(parts)


def _read_opening(source: Source) -> Opening:
    (first,) = fields.read_exactly(source, 1)
    if (bits := first & ~_HAS_RANKING) > BLOCK_SIZE.bit_length():
        raise FormatError.damaged("a size is past the format's limit")
    return Opening(bits, fields.read_exactly(source, RANKED * (first >= _HAS_RANKING)))


def _read_segment(source: Source, start: int) -> Segment:
    size, repeats = start >> _FLAG_BITS, []
    for _ in range(fields.read_varint(source, size // SHORTEST) if start & _REPEATS else 0):
        repeats.append(Repeat(*(fields.read_varint(source, n) for n in (size, size, REACH))))
    if sum(each.after + each.length for each in repeats) > size or not all(r[1] for r in repeats):
        raise FormatError.damaged("its repeats do not fit")
    new = size - sum(each.length for each in repeats)
    length = new if start & (_STORED | _UNSEEN) else fields.read_varint(source, new - 1)
    payload, checksum = fields.read_exactly(source, length), fields.read_exactly(source, 4)
    return Segment(size, repeats, payload, bool(start & _UNSEEN), bool(start & _LAST), checksum)


def _check_room(block: Block, segment: Segment) -> None:
    segments = [*block.segments, segment]
    if (
        len(segments) > MAX_SEGMENTS
        or sum(each.size for each in segments) > BLOCK_SIZE
        or sum(each.new_bytes for each in segments if not each.unseen) >> block.opening.size_bits
    ):
        raise FormatError.damaged("a block holds more than it may")


def read_blocks(source: Source) -> Iterator[Block]:
    """The part of a block that came before some damage arrives ahead of the error."""
    block, last = Block(Opening(0, b""), []), False
    try:
        while not last:
            start = fields.read_varint(source, ((SEGMENT_SIZE + 1) << _FLAG_BITS) - 1)
            if start & _OPENS:
                opening = _read_opening(source)
                if block.segments:
                    yield block
                block = Block(opening, [])
            _check_room(block, segment := _read_segment(source, start))
            block.segments.append(segment)
            last = segment.last
    except FormatError:
        yield block
        raise
    yield block


def describe(source: Source) -> dict[str, str]:
    sizes = (segment.size for block in read_blocks(source) for segment in block.segments)
    return {"original bytes": f"{sum(sizes):,}"}
