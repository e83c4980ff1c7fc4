"""Writes stacks as an image file of their own depth, or refuses the format."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from fewbits.errors import FewbitsError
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
        raise FewbitsError(f"cannot write {suffix} images; use {suffix_of(usual)}")
    return format


def _writer(format: str) -> ModuleType:
    return importlib.import_module(f"fewbits.rasters.{_EXACT[format]}")  # TIFF's is slow to load.


def fitting_format(stacks: Sequence[Stack], origin: str = "") -> str:
    """PNG, unless that would lose or change something."""
    choices = ["PNG"] * (not stacks[0].inverted) + ["PPM"] * (origin == "PPM") + ["TIFF", "PPM"]
    return next((each for each in choices if not _writer(each).obstacle(stacks)), "PNG")


def write(stacks: Sequence[Stack], format: str) -> bytes:
    """Other formats get what a viewer would show of the PNG."""
    writer, converts = _writer(format if format in _EXACT else "PNG"), format not in _EXACT
    if obstacle := writer.obstacle(stacks) or "depth" * (converts and stacks[0].bits > 8):
        better = suffix_of(fitting_format(stacks))
        raise FewbitsError(f"{format} cannot hold this image's {obstacle}; write a {better}")
    if not converts:
        return bytes(writer.write(stacks))
    from fewbits.pictures import reading, writing

    shown = reading.read(writer.write(stacks))
    return writing.write(shown, writing.format_for(f"_{suffix_of(format)}"))
