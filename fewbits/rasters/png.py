"""PNG at every depth. libpng filters and deflates, and sees no chunk that would make it convert."""

import struct
import zlib
from collections.abc import Iterator, Sequence

import imagecodecs
import numpy as np

from fewbits.errors import FewbitsError
from fewbits.pictures.picture import check_size
from fewbits.rasters import stack
from fewbits.rasters.chunks import TRANSPARENCY, Chunks
from fewbits.rasters.complaints import heeded
from fewbits.rasters.stack import Stack

MAGIC = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">2I5B")
_GREY, _PALETTE = 0, 3
_TYPES = {1: _GREY, 2: 4, 3: 2, 4: 6}  # by the number of channels
_AFTER_PALETTE = {TRANSPARENCY, b"bKGD", b"hIST"}
_PLACES = b"iDOT"  # Apple's index into the deflated samples, which are written anew


def _split(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = len(MAGIC)
    while (name := data[at + 4 : at + 8]) != b"IEND":
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if zlib.crc32(memoryview(data)[at + 4 : end]).to_bytes(4) != data[end : end + 4]:
            raise FewbitsError("the PNG is damaged, or cut short")
        yield name, data[at + 8 : end]
        at = end + 4


def _join(chunks: Chunks) -> bytes:
    parts = [MAGIC]
    for name, content in [*chunks, (b"IEND", b"")]:
        parts += (
            len(content).to_bytes(4),
            name,
            content,
            zlib.crc32(content, zlib.crc32(name)).to_bytes(4),
        )
    return b"".join(parts)


def of_one_pixel(chunks: Chunks) -> bytes:
    return write([stack.page(np.zeros((1, 1)), 255, chunks)])


def read(data: bytes) -> list[Stack]:
    found = dict(chunks := list(_split(data)))
    if b"acTL" in found:
        raise FewbitsError("it is an animation")
    if unknown := [n for n in found if n[:1].isupper() and n not in (b"IHDR", b"PLTE", b"IDAT")]:
        raise FewbitsError(f"it has the unknown chunk {unknown[0].decode('latin-1')}")
    width, height, bits, kind, *rest = _HEADER.unpack(found[b"IHDR"])
    check_size(1, height, width)
    header = _HEADER.pack(width, height, bits, _GREY if kind == _PALETTE else kind, *rest)
    bare = _join([(b"IHDR", header), *(each for each in chunks if each[0] == b"IDAT")])
    with heeded("imagecodecs"):  # It warns of every interlaced file.
        samples = imagecodecs.png_decode(bare)
    top, palette = (1 << bits) - 1, None
    kept = [(n, content) for n, content in chunks if n[:1].islower() and n != _PLACES]
    if kind == _PALETTE:
        palette = np.frombuffer(found[b"PLTE"], np.uint8).reshape(-1, 3)[: top + 1]
        if alpha := found.get(TRANSPARENCY):
            palette = np.column_stack(
                [palette, bytearray(alpha.ljust(256, b"\xff")[: len(palette)])]
            )
        kept = [each for each in kept if each[0] != TRANSPARENCY]
    else:  # Its counts are for a suggested palette, which is left out.
        kept = [each for each in kept if each[0] != b"hIST"]
    return [stack.page(samples // (255 // top) if bits < 8 else samples, top, kept, palette)]


def obstacle(stacks: Sequence[Stack]) -> str:
    """What of these it cannot hold."""
    first, *others = stacks
    tops = (1, 3, 15, 255, 65535) if first.samples.shape[3] == 1 else (255, 65535)
    deep_palette = first.palette is not None and (first.palette.itemsize > 1 or first.bits > 8)
    if others or len(first.samples) > 1:
        return "pages"
    fits = (first.top in tops or _widens(first)) and not deep_palette
    return "signed samples" if first.signed else "depth" * (not fits)


def _widens(only: Stack) -> bool:
    """No other format has the tags of HDR, so 10 or 12 bits repeat to fill 16, and sBIT says so."""
    return 8 < only.bits < 16 and b"cICP" in dict(only.chunks_of(0))


def write(stacks: Sequence[Stack]) -> bytes:
    (only,) = stacks
    samples, chunks, palette = only.samples[0], only.chunks_of(0), []
    height, width, channels = samples.shape
    if _widens(only):
        samples = (samples << (16 - only.bits)) | (samples >> (2 * only.bits - 16))
        chunks = [(b"sBIT", bytes([only.bits] * channels)), *chunks]
    if only.inverted:
        samples = np.dstack([only.top - samples[..., :1], samples[..., 1:]])
    if only.palette is not None:
        palette = [(b"PLTE", only.palette[:, :3].tobytes())]
        if alpha := only.palette[:, 3:].tobytes():
            palette += [(TRANSPARENCY, alpha.rstrip(b"\xff") or b"\xff")]
    # Rows of packed samples are filtered just as rows of grey bytes are.
    rows = stack.packed_rows(samples, only.bits) if only.bits < 8 else np.ascontiguousarray(samples)
    plain = bytes(imagecodecs.png_encode(rows, level=3))
    bits, kind = 16 if only.bits > 8 else only.bits, _PALETTE if palette else _TYPES[channels]
    header = _HEADER.pack(width, height, bits, kind, 0, 0, 0)
    return _join(
        [
            (b"IHDR", header),
            *(each for each in chunks if each[0] not in _AFTER_PALETTE),
            *palette,
            *(each for each in chunks if each[0] in _AFTER_PALETTE),
            *(each for each in _split(plain) if each[0] == b"IDAT"),
        ]
    )
