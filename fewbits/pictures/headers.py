"""The parts of an image file's header that Pillow does not pass on."""

import io
import re
import struct
from collections.abc import Iterator

TIFF = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"  # how one begins
_FULL_BOX = 4  # bytes of version and flags
_UUIDS = {b"JpgTiffExif->JP2": "exif", bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): "xmp"}
_GIF_XMP = re.compile(rb"\x21\xff\x0bXMP DataXMP([^\x01]*+)\x01\xff\xfe")


def png_chunks(data: bytes) -> dict[bytes, bytes]:
    """Those before the pixels."""
    found, at = dict[bytes, bytes](), 8
    while at + 8 <= len(data) and (name := data[at + 4 : at + 8]) != b"IDAT":
        size = int.from_bytes(data[at : at + 4])
        found.setdefault(name, data[at + 8 : at + 8 + size])
        at += size + 12
    return found


def boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The name and content of each box, as AVIF, HEIC and JPEG 2000 nest them."""
    at = 0
    while at + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        start = at + 8
        if size == 1:
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        end = max(at + size, start) if size else len(data)
        yield name, data[start:end]
        at = end


def box(data: bytes, name: bytes) -> bytes:
    return next((content for found, content in boxes(data) if found == name), b"")


def heif_properties(data: bytes) -> list[tuple[bytes, bytes]]:
    """The boxes that describe the main picture of an AVIF or HEIC file."""
    meta = box(data, b"meta")[_FULL_BOX:]
    table, main = box(meta, b"iprp"), int.from_bytes(box(meta, b"pitm")[_FULL_BOX:])
    properties = list(boxes(box(table, b"ipco")))
    own = [properties[i - 1] for item, i in _associations(box(table, b"ipma")) if item == main]
    # A picture that is a grid leaves these to its tiles.
    left = {b"av1C", b"colr"} - {name for name, _ in own}
    return own + [each for each in properties if each[0] in left]


def _associations(ipma: bytes) -> Iterator[tuple[int, int]]:
    """Each item, with the number of one of its properties."""
    source = io.BytesIO(ipma)

    def number(size: int) -> int:
        return int.from_bytes(source.read(size))

    item_size, index_size = 4 if number(1) else 2, 1 + (number(3) & 1)
    for _ in range(min(number(4), len(ipma))):
        item = number(item_size)
        for _ in range(number(1)):
            if index := number(index_size) % (1 << (8 * index_size - 1)):  # less its top flag
                yield item, index


def jpeg2000_depths(data: bytes) -> bytes:
    """For each component, its bits minus 1, plus 128 if it is signed."""
    siz = data if data.startswith(b"\xff\x4f") else box(data, b"jp2c")
    return siz[42 : 42 + 3 * int.from_bytes(siz[40:42]) : 3]


def notes(format: str, data: bytes) -> dict[str, bytes]:
    """The "exif" and "xmp" of JPEG 2000 and GIF."""
    if format == "JPEG2000":
        own = (content for name, content in boxes(data) if name == b"uuid")
        return {_UUIDS[each[:16]]: each[16:] for each in own if each[:16] in _UUIDS}
    return {"xmp": found[1]} if format == "GIF" and (found := _GIF_XMP.search(data)) else {}
