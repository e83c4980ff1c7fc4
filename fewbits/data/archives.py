"""Training data in .gz, .bz2, .xz or .zst files, which counts as the plain files would."""

import bz2
import contextlib
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Generator
from pathlib import Path
from typing import IO, Any

from fewbits.base.errors import FewbitsError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# As `zstd --long` may write.
_LONGEST_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: zstd.open(path, options=_LONGEST_WINDOW),
}
_PIECE = 1 << 20


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def plain_name(path: Path) -> Path:
    return path.with_suffix("") if is_packed(path) else path


def copy_plain(path: Path, length: int, sink: IO[bytes]) -> None:
    """Of a plain file, only the first `length` bytes: a log may grow while it is read."""
    left = sys.maxsize if is_packed(path) else length
    with contextlib.closing(_pieces(path)) as pieces:
        while left > 0 and (piece := next(pieces, b"")):
            left -= sink.write(piece[:left])


def _pieces(path: Path) -> Generator[bytes, None, None]:
    try:
        with _OPENERS.get(path.suffix.lower(), lambda path: path.open("rb"))(path) as file:
            while piece := file.read(_PIECE):
                yield piece
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        reason = getattr(error, "strerror", None) or error
        raise FewbitsError(f"{path}: it cannot be read ({reason}); mend or remove it") from None
