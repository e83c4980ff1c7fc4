"""A page's metadata. Whatever its file's format, it is kept as PNG would keep it."""

import io
import zlib
from collections.abc import Iterable, Sequence

from fewbits.errors import FewbitsError
from fewbits.formats import fields
from fewbits.pictures.picture import TAGS, Tags

Chunks = Sequence[tuple[bytes, bytes]]  # names and contents
MAX_METADATA = 1 << 27
PROFILE, EXIF, TRANSPARENCY = b"iCCP", b"eXIf", b"tRNS"
_APPEARANCE = {*TAGS, PROFILE, TRANSPARENCY, b"sRGB"}
NOTES = EXIF, b"tEXt", b"zTXt", b"iTXt"
_XMP = b"XML:com.adobe.xmp\0"


def of(tags: Tags, profile: bytes, exif: bytes, xmp: bytes) -> Chunks:
    others = {
        PROFILE: profile and b"ICC\0\0" + zlib.compress(profile, 9),
        EXIF: exif.removeprefix(b"Exif\0\0"),
        b"iTXt": xmp and _XMP + bytes(4) + xmp,
    }
    return [(name, content) for name, content in {**tags, **others}.items() if content]


def appearance_of(chunks: Chunks) -> Chunks:
    """What says how the samples look. The rest, and the name of the profile, may say where, when
    or by whom they were taken."""
    return [
        (name, b"ICC\0" + content.partition(b"\0")[2] if name == PROFILE else content)
        for name, content in chunks
        if name in _APPEARANCE
    ]


def _inflated(data: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(data, MAX_METADATA)
    except zlib.error:
        raise FewbitsError("its profile or its XMP is damaged; write a .png") from None


def profile(chunks: Chunks) -> bytes:
    return _inflated(dict(chunks).get(PROFILE, b"").partition(b"\0")[2][1:])


def xmp(chunks: Chunks) -> bytes:
    for name, content in chunks:
        if name == b"iTXt" and content.startswith(_XMP):
            flags, text = content[len(_XMP) :][:2], content[len(_XMP) + 2 :].split(b"\0", 2)[-1]
            return _inflated(text) if flags.startswith(b"\1") else text
    return b""


def pack(pages: Iterable[Chunks]) -> bytes:
    """Nothing if no page has any."""
    packed = [b"".join(name + fields.sized(content) for name, content in each) for each in pages]
    if len(data := b"".join(map(fields.sized, packed))) > MAX_METADATA:
        raise FewbitsError(f"its metadata is past the limit of {MAX_METADATA >> 20} MiB")
    return fields.deflate(data) if any(packed) else b""


def unpack(data: bytes, pages: int) -> list[Chunks]:
    source, found = io.BytesIO(fields.inflate(data, MAX_METADATA)), list[Chunks]()
    for _ in range(pages if data else 0):
        own, chunks = io.BytesIO(fields.read_sized(source, MAX_METADATA)), []
        while name := own.read(4):
            chunks.append((name, fields.read_sized(own, MAX_METADATA)))
        found.append(chunks)
    return found
