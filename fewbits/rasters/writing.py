"""Writes stacks as an image file of their own depth, or refuses the format."""

import dataclasses
import importlib
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from fewbits.errors import FewbitsError
from fewbits.rasters import chunks
from fewbits.rasters.stack import Stack

_SUFFIXES = {
    "PNG": ".png",
    "TIFF": ".tiff .tif",
    "PPM": ".pnm .ppm .pgm .pbm",
    "JPEG": ".jpg .jpeg .jfif",
    "WEBP": ".webp",
    "BMP": ".bmp",
    "GIF": ".gif",
    "AVIF": ".avif",
    "HEIF": ".heic .heif",
    "JPEG2000": ".jp2 .j2k",
}
FORMATS = list(_SUFFIXES)  # A file names one by its place here.
_EXACT = {"PNG": "png", "TIFF": "tiff", "PPM": "pnm"}


def suffix_of(format: str) -> str:
    return _SUFFIXES[format].split()[0]


def format_for(name: str, usual: str) -> str:
    suffix = Path(name).suffix.lower()
    found = (format for format, suffixes in _SUFFIXES.items() if suffix in suffixes.split())
    if not (format := next(found, "") if suffix else usual):
        raise FewbitsError(f"cannot write {suffix} images; use .png or .tiff")
    return format


def _writer(format: str) -> ModuleType:
    return importlib.import_module(f"fewbits.rasters.{_EXACT[format]}")  # TIFF's is slow to load.


def fitting_format(stacks: Sequence[Stack], origin: str = "") -> str:
    """A TIFF stays one, as its tags belong there. Others become PNG, unless that would lose or
    change something."""
    first = "TIFF" if origin == "TIFF" or stacks[0].inverted else "PNG"
    for format in (first, *["PPM"] * (origin == "PPM"), "TIFF", "PPM", "PNG"):
        if not _writer(format).obstacle(stacks):
            return format
    raise FewbitsError("no format that we write holds all of it")


def write(stacks: Sequence[Stack], format: str) -> bytes:
    """Formats that hold less get what a viewer would show, with any EXIF and XMP."""
    writer, converts = _writer(format if format in _EXACT else "PNG"), format not in _EXACT
    if obstacle := writer.obstacle(stacks) or "depth" * (converts and stacks[0].bits > 8):
        better = suffix_of(fitting_format(stacks))
        raise FewbitsError(f"{format} cannot hold this image's {obstacle}; write a {better}")
    return _converted(stacks[0], format) if converts else bytes(writer.write(stacks))


def _converted(only: Stack, format: str) -> bytes:
    from fewbits.pictures import reading, writing

    own, notes = only.chunks_of(0), {}
    if format != "BMP":  # The orientation stays a tag, so the samples must not turn.
        exif = dict(own).get(chunks.EXIF, b"")
        notes = {"exif": exif and b"Exif\0\0" + exif, "xmp": chunks.xmp(own)}
        only = dataclasses.replace(only, chunks=[chunks.appearance_of(own)])
    shown, name = reading.read(_writer("PNG").write([only])), f"_{suffix_of(format)}"
    return writing.write(shown, writing.format_for(name), {k: v for k, v in notes.items() if v})
