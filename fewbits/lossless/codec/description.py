"""What a lossless file says about its images, before their samples. See docs/format.md."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewbits.errors import FewbitsError, FormatError
from fewbits.formats import fields
from fewbits.lossless.limits import MAX_ERROR
from fewbits.pictures.picture import MAX_PIXELS
from fewbits.rasters import chunks, writing
from fewbits.rasters.arrays import Axes
from fewbits.rasters.stack import MAX_STACKS, Stack, check_shapes, sample_type
from fewbits.system.transfer import Source, read_up_to

_CHANNELS, _SIGNED, _INVERTED, _PALETTE, _CLEAR_PALETTE, _DEEP_PALETTE = 3, 4, 8, 16, 32, 64
_COLOURS = {1: "grey", 2: "grey with alpha", 3: "colour", 4: "colour with alpha"}


class Description(NamedTuple):
    format: str  # that suits its decoded file
    axes: Axes
    error: int
    stacks: Sequence[Stack]

    @property
    def pixels(self) -> int:
        return sum(each.pixels for each in self.stacks)

    def pack(self) -> bytes:
        axes = self.axes.pages + 2 * self.axes.channels
        numbers = writing.FORMATS.index(self.format), axes, self.error, len(self.stacks) - 1
        return b"".join([*map(fields.varint, numbers), *map(_pack_stack, self.stacks)])

    @classmethod
    def read(cls, source: Source) -> Description:
        """Its samples are zeros, to be filled."""
        format = read_format(source)
        axes, error, more = (fields.read_varint(source, n) for n in (3, MAX_ERROR, MAX_STACKS - 1))
        stacks, room = list[Stack](), MAX_PIXELS
        for _ in range(1 + more):
            stacks.append(_read_stack(source, room))
            room -= stacks[-1].pixels
        return cls(format, Axes(bool(axes & 1), bool(axes & 2)), error, stacks)


def read_format(source: Source) -> str:
    return writing.FORMATS[fields.read_varint(source, len(writing.FORMATS) - 1)]


def _pack_stack(stack: Stack) -> bytes:
    *sides, channels = stack.samples.shape
    flags, colours = channels - 1 + _SIGNED * stack.signed + _INVERTED * stack.inverted, b""
    if (palette := stack.palette) is not None:
        flags += (
            _PALETTE
            + _CLEAR_PALETTE * (palette.shape[1] > 3)
            + _DEEP_PALETTE * (palette.itemsize > 1)
        )
        colours = fields.sized(fields.deflate(palette.T.astype(f"<u{palette.itemsize}").tobytes()))
    numbers = map(fields.varint, (flags, *sides, stack.top))
    return b"".join([*numbers, colours, fields.sized(chunks.pack(stack.chunks))])


def _read_stack(source: Source, room: int) -> Stack:
    flags, *sides, top = (fields.read_varint(source, n) for n in (127, room, room, room, 65535))
    try:
        check_shapes([sides])
    except FewbitsError:
        raise FormatError.damaged("its size is zero or past the format's limit") from None
    if not top or np.prod(sides) > room or (flags & _PALETTE and flags & (_CHANNELS | _SIGNED)):
        raise FormatError.damaged("its size, depth and channels do not fit")
    palette = _read_palette(source, flags, top) if flags & _PALETTE else None
    metadata = chunks.unpack(fields.read_sized(source, 2 * chunks.MAX_METADATA), sides[0])
    samples: np.ndarray = np.zeros(
        (*sides, (flags & _CHANNELS) + 1), sample_type(top, bool(flags & _SIGNED))
    )
    return Stack(samples, top, metadata, palette, bool(flags & _INVERTED))


def _read_palette(source: Source, flags: int, top: int) -> np.ndarray:
    kind, channels = (
        np.dtype("<u2" if flags & _DEEP_PALETTE else "u1"),
        4 if flags & _CLEAR_PALETTE else 3,
    )
    entry = channels * kind.itemsize
    data = fields.inflate(fields.read_sized(source, 1 << 20), entry * (top + 1))
    if not data or len(data) % entry:
        raise FormatError.damaged("its palette is incomplete")
    return np.frombuffer(data, kind).reshape(channels, -1).T


def suffix(start: bytes) -> str:
    return f".decoded{writing.suffix_of(read_format(io.BytesIO(start)))}"


def describe(source: Source) -> dict[str, str]:
    found = Description.read(source)
    read_up_to(source)

    def words(stack: Stack) -> str:
        count, height, width, channels = stack.samples.shape
        colours = _COLOURS[channels] if stack.palette is None else "palette"
        return f"{count} of {width}×{height}, {'signed ' * stack.signed}{stack.bits}-bit {colours}"

    names = {
        name.decode("latin-1")
        for stack in found.stacks
        for page in stack.chunks
        for name, _ in page
    }
    return {
        "images": "; ".join(map(words, found.stacks[:3])) + "; …" * (len(found.stacks) > 3),
        "maximum error": str(found.error),
        "metadata": ", ".join(sorted(names)) or "none",
    }
