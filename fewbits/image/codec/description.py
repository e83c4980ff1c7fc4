"""What an image file says about its pictures, before their payloads."""

import dataclasses
import io
from dataclasses import dataclass, field

import numpy as np

from fewbits.errors import FewbitsError, FormatError
from fewbits.formats import fields
from fewbits.formats.fields import deflate, inflate
from fewbits.image.codec.samples import pack_samples, unpack_samples
from fewbits.pictures import profiles
from fewbits.pictures.picture import (
    MAX_PIXELS,
    MAX_PROFILE,
    MAX_SIDE,
    TAGS,
    Depth,
    Picture,
    Tags,
    check_size,
)
from fewbits.rasters import chunks
from fewbits.system.transfer import Source, read_up_to

LEVELS_PER_OCTAVE = 1024  # a file's level sets its gain to 2^(level / this)
MAX_LEVEL = 2 * LEVELS_PER_OCTAVE
_GREY, _COUNT, _LEVEL, _GAMMA, _PROFILE, _ALPHA, _TAGS = (1 << bit for bit in range(7))
_DEEP, _SIGNED, _SRGB, _NOTES = (1 << bit for bit in range(7, 11))
MAX_PAYLOAD = 1 << 31
_MAX_TAGS = 127


def gain_of(level: int) -> float:
    """As a float32, which every machine's power function agrees on."""
    return float(np.float32(2 ** (level / LEVELS_PER_OCTAVE)))


@dataclass(frozen=True)
class Description:
    count: int
    height: int
    width: int
    channels: int
    level: int = 0
    tags: Tags = field(default_factory=dict)
    profile: bytes = b""  # deflated
    alpha: bytes = b""  # from pack_samples
    depth: Depth | None = None
    srgb: bool = False  # whether it had a profile that says only that
    notes: bytes = b""  # from chunks.pack

    @classmethod
    def of(cls, picture: Picture) -> Description:
        height, width, channels = picture.pixels.shape
        alpha = b"" if picture.alpha is None else pack_samples(picture.alpha)
        srgb = profiles.is_srgb(picture.profile)
        return cls(
            1,
            height,
            width,
            channels,
            0,
            picture.tags,
            b"" if srgb else deflate(picture.profile),
            alpha,
            picture.depth,
            srgb,
            chunks.pack([picture.notes]),
        )

    def picture(self, pixels: np.ndarray) -> Picture:
        alpha = (
            unpack_samples(self.alpha, (self.height, self.width), self.sample_type)
            if self.alpha
            else None
        )
        profile = profiles.srgb_profile() if self.srgb else inflate(self.profile, MAX_PROFILE)
        (notes,) = chunks.unpack(self.notes, 1) or [()]
        return Picture(pixels, alpha, profile, self.tags, self.depth, notes)

    def at(self, level: int) -> Description:
        return dataclasses.replace(self, level=level)

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return self.count, self.height, self.width, self.channels

    @property
    def peak(self) -> int:
        return self.depth.peak if self.depth else 255

    @property
    def sample_type(self) -> type:
        return np.uint16 if self.depth else np.uint8

    def pack(self) -> bytes:
        gamma = int.from_bytes(self.tags.get(b"gAMA", b""))
        others = b"".join(name + content for name, content in self.tags.items() if name != b"gAMA")
        low, peak, signed = self.depth or (0, 1, False)
        optional = {
            _GREY: (self.channels == 1, b""),
            _COUNT: (self.count > 1, fields.varint(self.count)),
            _LEVEL: (self.level != 0, fields.varint(self.level + MAX_LEVEL)),
            _GAMMA: (gamma != 0, fields.varint(gamma)),
            _PROFILE: (self.profile != b"", fields.sized(self.profile)),
            _ALPHA: (self.alpha != b"", fields.sized(self.alpha)),
            _TAGS: (others != b"", fields.sized(others)),
            _DEEP: (
                self.depth is not None,
                fields.varint(low + 32768 * signed) + fields.varint(peak - 1),
            ),
            _SIGNED: (signed, b""),
            _SRGB: (self.srgb, b""),
            _NOTES: (self.notes != b"", fields.sized(self.notes)),
        }
        present = {flag: packed for flag, (needed, packed) in optional.items() if needed}
        sides = fields.varint(self.height) + fields.varint(self.width)
        return fields.varint(sum(present)) + sides + b"".join(present.values())

    @classmethod
    def read(cls, source: Source) -> Description:
        flags = fields.read_varint(source, 2 * _NOTES - 1)
        height, width = (fields.read_varint(source, MAX_SIDE) for _ in range(2))
        count = fields.read_varint(source, MAX_PIXELS) if flags & _COUNT else 1
        try:
            check_size(count, height, width)
        except FewbitsError:
            raise FormatError.damaged("its size is zero or past the format's limit") from None
        level = fields.read_varint(source, 2 * MAX_LEVEL) - MAX_LEVEL if flags & _LEVEL else 0
        gamma = fields.read_varint(source, 2**32 - 1) if flags & _GAMMA else 0
        profile = fields.read_sized(source, 2 * MAX_PROFILE) if flags & _PROFILE else b""
        alpha = fields.read_sized(source, MAX_PAYLOAD) if flags & _ALPHA else b""
        tags = _read_tags(fields.read_sized(source, _MAX_TAGS)) if flags & _TAGS else {}
        tags = {b"gAMA": gamma.to_bytes(4)} | tags if gamma else tags
        depth = _read_depth(source, bool(flags & _SIGNED)) if flags & (_DEEP | _SIGNED) else None
        notes = fields.read_sized(source, 2 * chunks.MAX_METADATA) if flags & _NOTES else b""
        shape, srgb = (count, height, width, 1 if flags & _GREY else 3), bool(flags & _SRGB)
        return cls(*shape, level, tags, profile, alpha, depth, srgb, notes)


def _read_depth(source: Source, signed: bool) -> Depth:
    low = fields.read_varint(source, 65534)
    return Depth(low - 32768 * signed, 1 + fields.read_varint(source, 65534 - low), signed)


def _read_tags(data: bytes) -> dict[bytes, bytes]:
    tags, source = {}, io.BytesIO(data)
    while name := source.read(4):
        if name not in TAGS:
            raise FormatError.damaged("it has an unknown tag")
        tags[name] = fields.read_exactly(source, TAGS[name])
    return tags


def suffix(start: bytes) -> str:
    signed = fields.read_varint(io.BytesIO(start + b"\0"), 2 * _NOTES - 1) & _SIGNED
    return ".decoded.tiff" if signed else ".decoded.png"


def describe(source: Source) -> dict[str, str]:
    image = Description.read(source)
    read_up_to(source)
    colours = ("grey" if image.channels == 1 else "colour") + " with alpha" * bool(image.alpha)
    colours = "16-bit " * bool(image.depth) + colours
    facts = {"images": f"{image.count} of {image.width}×{image.height}, {colours}"}
    return facts | ({"metadata": "EXIF or XMP"} if image.notes else {})
