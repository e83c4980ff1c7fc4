"""What an encoder settles before the engine runs: where segments end, and what it need not see."""

import itertools
import zlib
from collections.abc import Iterator

import numpy as np

from fewbits.system.transfer import Source, read_up_to
from fewbits.text.codec import segments
from fewbits.text.codec.repeats import Window
from fewbits.text.codec.segments import Block, Opening, Segment
from fewbits.text.engine import tree

_CHUNK = 1 << 16
_ADVICE = {
    (b"\x1f\x8b",): "it is gzip data, which does better unpacked first, as with zcat",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*", b"WEBP", b"ftyphei", b"ftypavif"): (
        "it is a picture, which --lossless makes smaller unless it is a JPEG or the like"
    ),
}


def advice(start: bytes) -> str:
    """For a file that gained little."""
    found = (said for marks, said in _ADVICE.items() if any(m in start[:12] for m in marks))
    return next(found, "")


def _is_noise(chunk: bytes) -> bool:
    """Text has too few different bytes to need the second test."""
    return len(set(chunk[:: 1 + len(chunk) // 512])) > 190 and (
        len(zlib.compress(chunk, 1)) > 0.99 * len(chunk)
    )


def _pieces(text: bytes) -> Iterator[tuple[bool, bytes]]:
    """Runs of noise and of text."""
    chunks = (text[at : at + _CHUNK] for at in range(0, len(text) or 1, _CHUNK))
    for noise, run in itertools.groupby(chunks, _is_noise):
        joined, size = b"".join(run), segments.SEGMENT_SIZE
        yield from ((noise, joined[at : at + size]) for at in range(0, len(joined) or 1, size))


def plan(source: Source, ranked_from: int) -> Iterator[tuple[Block, list[bytes]]]:
    """Blocks whose segments are all stored, and have no checks yet; and each segment's text."""
    window, ahead = Window(), b""
    while True:
        text = ahead + read_up_to(source, segments.BLOCK_SIZE - len(ahead))
        ahead = read_up_to(source, 1) if len(text) == segments.BLOCK_SIZE else b""
        planned, texts = [], list[bytes]()
        for noise, piece in _pieces(text):
            nearby = -len(piece) if noise else sum(map(len, texts))
            planned.append(Segment(len(piece), *window.split(piece, nearby), unseen=noise))
            texts.append(piece)
        planned[-1] = planned[-1]._replace(last=not ahead)
        seen = np.frombuffer(b"".join(s.payload for s in planned if not s.unseen), np.uint8)
        ranking = tree.ranking(seen) if len(seen) >= ranked_from else b""
        yield Block(Opening(len(seen).bit_length(), ranking), planned), texts
        if not ahead:
            return
