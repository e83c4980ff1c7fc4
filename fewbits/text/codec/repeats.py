"""Long stretches that came before, within 32 MiB. They are copied, and the engine never sees them:
it knows only its own block, and copying is a thousand times as fast."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewbits.errors import FormatError
from fewbits.kernels.jit import kernel

REACH = 1 << 25
SHORTEST = 1024
_SHORTEST_NEARBY = 4096  # The engine finds a shorter one in its own block, for fewer bytes.
_HASH_BITS, _SLOT_BITS, _SPACING_BITS = 61, 20, 7
_LONGEST_GAP = 512  # between anchors. A run of one byte might otherwise have none.
_GEAR = np.array([pow(0x2545F4914F6CDD1D, byte + 1, 1 << _HASH_BITS) for byte in range(256)])


class Repeat(NamedTuple):
    after: int  # this many new bytes since the last one
    length: int
    distance: int


class Window:
    """The text so far, as far back as a repeat can reach."""

    def __init__(self) -> None:
        self._text, self._dropped = bytearray(), 0
        self._anchors: np.ndarray | None = None

    def _make_room(self) -> None:
        spare = max(len(self._text) - REACH, 0)
        del self._text[:spare]
        self._dropped += spare

    def split(self, text: bytes, nearby: int) -> tuple[list[Repeat], bytes]:
        """The repeats in the next piece of text, and its other bytes. The engine will see all
        from `nearby` bytes before it on."""
        self._make_room()
        start = len(self._text)
        self._text += text
        if self._anchors is None:
            self._anchors = np.zeros(1 << _SLOT_BITS, np.int64)
        found = np.zeros((len(text) // SHORTEST + 1, len(Repeat._fields)), np.int64)
        whole = np.frombuffer(self._text, np.uint8)
        count = _find(whole, start, start - nearby, self._dropped, self._anchors, found)
        repeats, pieces, at = [Repeat(*each) for each in found[:count].tolist()], [], 0
        for repeat in repeats:
            pieces.append(text[at : at + repeat.after])
            at += repeat.after + repeat.length
        return repeats, b"".join([*pieces, text[at:]])

    def join(self, repeats: Sequence[Repeat], new: bytes) -> bytes:
        """Undoes `split`."""
        self._make_room()
        text, start, at = self._text, len(self._text), 0
        for after, length, distance in repeats:
            text += new[at : (at := at + after)]
            if not 0 < distance <= len(text):
                raise FormatError.damaged("a repeat begins before the text")
            source = text[len(text) - distance : len(text) - distance + length]
            text += (source * -(-length // len(source)))[:length]
        text += new[at:]
        return bytes(text[start:])


@kernel
def _find(
    text: np.ndarray, start: int, nearby: int, dropped: int, anchors: np.ndarray, found: np.ndarray
) -> int:
    """An anchor is a place where a hash of the last 61 bytes begins with zeros, so a repeat has
    its anchors where the original had them."""
    count, rolling, settled, anchored = 0, 0, start, start
    tried, tried_to = 0, 0  # the last distance that was compared, and how far it held
    for at in range(start, len(text)):
        rolling = ((rolling << 1) + int(_GEAR[text[at]])) & ((1 << _HASH_BITS) - 1)
        if rolling >> (_HASH_BITS - _SPACING_BITS) and at - anchored < _LONGEST_GAP:
            continue
        slot = (rolling >> 32) & (len(anchors) - 1)
        distance, anchored = at + dropped - int(anchors[slot]), at
        anchors[slot] = at + dropped
        if (
            at < settled
            or (distance == tried and at < tried_to)
            or not 0 < distance <= min(at, REACH)
        ):
            continue
        first, end = at, at
        while first > max(settled, distance) and text[first - 1] == text[first - 1 - distance]:
            first -= 1
        while end < len(text) and text[end] == text[end - distance]:
            end += 1
        tried, tried_to = distance, end
        if end - first >= (SHORTEST if first - distance < nearby else _SHORTEST_NEARBY):
            found[count, 0], found[count, 1], found[count, 2] = (
                first - settled,
                end - first,
                distance,
            )
            count, settled = count + 1, end
    return count
