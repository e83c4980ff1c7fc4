"""The directories of TIFF and EXIF, with each value's type and bytes as they are. The libraries
decode values, and do not write them back the same."""

import struct
from typing import NamedTuple

SHORT, LONG, RATIONAL, BYTE, UNDEFINED = 3, 4, 5, 1, 7
_SIZES = dict(enumerate([1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8], 1)) | {16: 8, 17: 8, 129: 1}
_CHILDREN = {0: (34665, 34853), 34665: (40965,)}  # EXIF and GPS; and in EXIF, interoperability
_ORDERS = {b"II": "<", b"MM": ">"}
HEADER_BYTES = 8


class Field(NamedTuple):
    kind: int
    data: bytes


Directory = dict[int, "Field | Directory"]


def order_of(data: bytes) -> str:
    return _ORDERS.get(data[:2], "<")


def numbers(order: str, kind: int, *values: int) -> Field:
    return Field(kind, struct.pack(f"{order}{len(values)}{'H' if kind == SHORT else 'I'}", *values))


def read(data: bytes, at: int | None = None, parent: int = 0) -> Directory:
    """The first one by default. Entries that point outside the data are left out."""
    word = 8 if b"+" in data[2:4] else 4  # BigTIFF's are wider.

    def number(place: int, size: int = word) -> int:
        return int.from_bytes(
            data[place : place + size], "big" if order_of(data) == ">" else "little"
        )

    at, count_size, step = number(word) if at is None else at, 8 if word == 8 else 2, 4 + 2 * word
    found, room = Directory(), len(data)  # Entries that overlap could claim any amount.
    for entry in range(at + count_size, len(data) - step + 1, step)[: number(at, count_size)]:
        tag, kind, place = number(entry, 2), number(entry + 2, 2), entry + 4 + word
        size = _SIZES.get(kind, 0) * number(entry + 4)
        if tag in _CHILDREN.get(parent, ()) and tag not in found:
            found[tag] = read(data, number(place, 4 if kind in (LONG, 13) else word), tag)
        elif 0 < size <= min(room, len(data) - (place := number(place) if size > word else place)):
            found[tag], room = Field(kind, data[place : place + size]), room - size
    return found


def header(order: str, first: int = HEADER_BYTES) -> bytes:
    return (b"MM" if order == ">" else b"II") + struct.pack(f"{order}HI", 42, first)


def pack(directory: Directory, order: str, at: int, following: int = 0) -> bytes:
    """For this even place in a file. Its long values follow it."""
    entries, values = [struct.pack(f"{order}H", len(directory))], bytearray()
    for tag, field in sorted(directory.items()):
        place = at + 6 + 12 * len(directory) + len(values)
        pointer = struct.pack(f"{order}I", place)
        if isinstance(field, Field):
            kind, count, data = field.kind, len(field.data) // _SIZES[field.kind], field.data
        else:
            kind, count, data = LONG, 1, pack(field, order, place)
        entries += (
            struct.pack(f"{order}2HI", tag, kind, count),
            pointer if len(data) > 4 else data.ljust(4, b"\0"),
        )
        values += data + bytes(len(data) % 2) if len(data) > 4 else b""
    return b"".join([*entries, struct.pack(f"{order}I", following), values])
