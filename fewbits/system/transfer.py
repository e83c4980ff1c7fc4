"""Reading and writing every byte, or failing. A raw stream may move fewer than it is asked to."""

import errno
import io
import sys
from typing import Protocol

_PIECE = 1 << 20


class Source(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Sink(Protocol):
    def write(self, data: bytes, /) -> int | None: ...


def _would_block() -> OSError:
    return BlockingIOError(errno.EAGAIN, "The stream is not ready")


def read_up_to(source: Source, size: int = sys.maxsize) -> bytes:
    """Fewer bytes only at the end. In pieces, so that a false size allocates nothing."""
    pieces = []
    while size and (piece := source.read(min(size, _PIECE))) != b"":
        if piece is None:
            raise _would_block()
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def write_all(sink: Sink, data: bytes) -> None:
    while data:
        taken = sink.write(data)
        if taken is None and not isinstance(sink, io.RawIOBase):
            return  # Many sinks take everything, and return nothing.
        if not taken:
            raise _would_block()
        data = data[taken:]
