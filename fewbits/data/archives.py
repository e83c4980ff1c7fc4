"""Training data in .gz, .bz2, .xz or .zst files, which counts as the plain files would."""

import bz2
import contextlib
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Generator, Iterator
from compression import zstd
from pathlib import Path
from typing import IO, Any

from fewbits.errors import FewbitsError

# As `zstd --long` may write.
_LONGEST_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECODERS: dict[str, Callable[[], Any]] = {
    ".bz2": bz2.BZ2Decompressor,
    ".xz": lzma.LZMADecompressor,
    ".zst": lambda: zstd.ZstdDecompressor(options=_LONGEST_WINDOW),
}
_PIECE = 1 << 20


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in (".gz", *_DECODERS)


def plain_name(path: Path) -> Path:
    return path.with_suffix("") if is_packed(path) else path


def copy_plain(path: Path, length: int, sink: IO[bytes]) -> None:
    """Of a plain file, only the first `length` bytes: a log may grow while it is read."""
    left = sys.maxsize if is_packed(path) else length
    with contextlib.closing(_pieces(path)) as pieces:
        for piece in pieces:
            if not (left := left - sink.write(piece[:left])):
                return


def _pieces(path: Path) -> Generator[bytes]:
    try:
        suffix = path.suffix.lower()
        with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
            pieces = iter(lambda: file.read(_PIECE), b"")
            yield from _unpacked(pieces, _DECODERS[suffix]) if suffix in _DECODERS else pieces
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        reason = getattr(error, "strerror", None) or error
        raise FewbitsError(f"{path}: it cannot be read ({reason}); mend or remove it") from None


def _unpacked(pieces: Iterator[bytes], start: Callable[[], Any]) -> Iterator[bytes]:
    """Python's own readers take a later stream that is damaged, or padded, for the end."""
    decoder = None
    for piece in pieces:
        while piece := piece if decoder else piece.lstrip(b"\0"):
            decoder = decoder or start()
            yield decoder.decompress(piece, _PIECE)
            while not decoder.eof and not decoder.needs_input:
                yield decoder.decompress(b"", _PIECE)
            piece, decoder = (decoder.unused_data, None) if decoder.eof else (b"", decoder)
    if decoder:
        raise EOFError("it is cut short")
