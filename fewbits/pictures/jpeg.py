"""JPEG files that hold every pixel but lack their end marker, as some phones' panoramas do."""

import io
import re

from PIL import Image

_SCAN, _END = 0xDA, b"\xff\xd9"
_MARKER = re.compile(b"\xff[^\x00\xd0-\xd7\xff]")  # any but a restart, which belongs to the scan
_FILLER = b"\x55" * 64


def mended(data: bytes) -> bytes:
    """With the marker added, if no pixel then depends on what follows the data. A decoder fills a
    scan that is cut short with grey, so the marker alone would hide real damage."""
    at = 2
    while data[at + 1] != _SCAN:
        at += 1 if data[at + 1] == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    stop = _MARKER.search(data, at + 2 + int.from_bytes(data[at + 2 : at + 4]))
    scan = data[: stop.start()] if stop else data
    more = _FILLER + b"".join(bytes([0xFF, restart]) + _FILLER for restart in range(0xD0, 0xD8))
    bare, filled = (Image.open(io.BytesIO(scan + ending + _END)) for ending in (b"", more))
    in_one_scan = "progressive" not in bare.info and data[at + 4] == len(bare.getbands())
    if not in_one_scan or bare.tobytes() != filled.tobytes():
        raise OSError("the file is cut short")
    return scan + _END
