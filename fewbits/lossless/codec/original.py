"""The method `original`: an image file's own bytes, where its samples would take more."""

import dataclasses
import zlib

from fewbits.formats import fields, methods
from fewbits.formats.header import Header
from fewbits.lossless.codec.description import read_format
from fewbits.rasters import writing
from fewbits.system.transfer import Source

_MAX_BYTES = 1 << 32


def pack(header: Header, format: str, data: bytes) -> bytes:
    """The whole file."""
    header = dataclasses.replace(header, method=methods.BY_NAME["original"])
    packed = header.pack() + fields.varint(writing.FORMATS.index(format)) + fields.sized(data)
    return packed + fields.pack_checksum(zlib.crc32(packed))


def _read(source: Source) -> tuple[str, bytes, bytes]:
    return (
        read_format(source),
        fields.read_sized(source, _MAX_BYTES),
        fields.read_exactly(source, 4),
    )


def unpack(header: Header, source: Source) -> tuple[str, bytes]:
    format, data, checksum = _read(source)
    fields.expect_end(source)
    fields.verify(zlib.crc32(pack(header, format, data)[:-4]), checksum)
    return format, data


def describe(source: Source) -> dict[str, str]:
    format, data, _ = _read(source)
    return {"images": f"a {format} file as it was", "original bytes": f"{len(data):,}"}
