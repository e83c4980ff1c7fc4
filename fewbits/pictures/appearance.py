"""What a file says about showing and printing its pixels, as an ICC profile and PNG's tags."""

import contextlib
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import ExifTags

from fewbits.errors import FewbitsError
from fewbits.pictures import headers
from fewbits.pictures.picture import MAX_PROFILE, TAGS, Tags
from fewbits.pictures.profiles import ADOBE_RGB, SRGB, SRGB_GAMMA, UNIT

_METRES_PER_INCH = 0.0254
_TAG = ExifTags.Base
_SRGB_CODES = bytes([1, 13, 0, 1])  # H.273's primaries, transfer, matrix and full range
_UNSPECIFIED = 2
_BMP_SPACE, _BMP_PROFILE = 70, 126  # places in the file


def read_profile(image: Any, data: bytes) -> bytes:
    profile = image.info.get("icc_profile") or b""
    if image.format == "JPEG2000":
        colour = headers.box(headers.box(data, b"jp2h"), b"colr")
        profile = colour[3:] if colour[:1] in (b"\2", b"\3") else b""
    elif image.format == "BMP" and _bmp_space(data) == b"MBED":
        start, size = struct.unpack_from("<2I", data, _BMP_PROFILE)
        profile = data[14 + start :][:size]
    elif not profile and _has_rare_colour_space(image, data):
        raise FewbitsError("its colour space cannot be carried along; convert the image to sRGB")
    if len(profile) > MAX_PROFILE:
        raise FewbitsError("the colour profile is larger than 4 MiB; convert the image to sRGB")
    return bytes(profile)


def _bmp_space(data: bytes) -> bytes:
    return data[_BMP_SPACE : _BMP_SPACE + 4][::-1] if data[14] >= 108 else b"sRGB"


def _has_rare_colour_space(image: Any, data: bytes) -> bool:
    if image.format == "BMP":
        calibrated = _bmp_space(data) == bytes(4) and any(data[_BMP_SPACE : _BMP_SPACE + 40])
        return calibrated or _bmp_space(data) == b"LINK"
    if image.format == "GIF":
        return b"\x21\xff\x0bICCRGBG1012" in data
    return image.format == "TIFF" and _TAG.TransferFunction in image.tag_v2


def read_tags(image: Any, data: bytes, exif: Mapping[int, Any], has_profile: bool) -> Tags:
    if image.format == "PNG":
        found = headers.png_chunks(data)
    else:
        found = _from_exif(exif) | _resolution(image, data, exif)
    if image.format in ("AVIF", "HEIF"):
        found |= _from_heif(headers.heif_properties(data), has_profile)
    return needed(found, has_profile)


def tiff_tags(exif: Mapping[int, Any], has_profile: bool) -> Tags:
    return needed(_from_exif(exif) | _exif_resolution(exif), has_profile)


def sideways(tags: Tags) -> Tags:
    density = tags.get(b"pHYs")
    return {**tags, b"pHYs": density[4:8] + density[:4] + density[8:]} if density else tags


def dots_per_inch(per_metre: int) -> float:
    """A whole number, if that is what it was before PNG's unit rounded it."""
    dpi = per_metre * _METRES_PER_INCH
    return round(dpi) if abs(round(dpi) - dpi) < _METRES_PER_INCH else dpi


def needed(found: Tags, has_profile: bool) -> Tags:
    """Without those that a profile overrides, or that only say sRGB."""
    tags = {name: found[name] for name, size in TAGS.items() if len(found.get(name, b"")) == size}
    plain = _says(tags, b"gAMA", [SRGB_GAMMA]) and _says(tags, b"cHRM", SRGB)
    needless = {
        b"gAMA": plain or has_profile or b"sRGB" in found,
        b"cHRM": _says(tags, b"cHRM", SRGB) or has_profile or b"sRGB" in found,
        b"cICP": tags.get(b"cICP") == _SRGB_CODES and plain and not has_profile,
        b"pHYs": not _is_informative(tags.get(b"pHYs", bytes(9))),
    }
    return {name: value for name, value in tags.items() if not needless.get(name)}


def _says(tags: Tags, name: bytes, values: Sequence[float]) -> bool:
    """Also true of a tag that is missing or zero."""
    found = np.frombuffer(tags.get(name, b""), ">u4") / UNIT
    return not found.any() or np.allclose(found, values, rtol=0, atol=0.001)


def _is_informative(density: bytes) -> bool:
    across, down, per_metre = struct.unpack(">2IB", density)
    return bool(across and down and (per_metre or across != down))


def _fixed(values: Sequence[float]) -> bytes:
    return struct.pack(f">{len(values)}I", *(round(UNIT * float(value)) for value in values))


_MISTYPED = contextlib.suppress(LookupError, TypeError, ValueError, ArithmeticError, struct.error)


def _from_exif(exif: Mapping[int, Any]) -> dict[bytes, bytes]:
    """Cameras set to Adobe RGB embed no profile, and say so only here."""
    found = {}
    if exif.get(ExifTags.Interop.InteropIndex) == "R03":
        found[b"cHRM"] = _fixed(ADOBE_RGB)
    with _MISTYPED:
        found[b"cHRM"] = _fixed([*exif[_TAG.WhitePoint], *exif[_TAG.PrimaryChromaticities]])
    found[b"gAMA"] = _fixed([SRGB_GAMMA])
    with _MISTYPED:
        found[b"gAMA"] = _fixed([1 / float(exif[_TAG.Gamma])])
    return found


def _resolution(image: Any, data: bytes, exif: Mapping[int, Any]) -> dict[bytes, bytes]:
    """Pillow's "dpi" is made up where a JPEG or a TIFF has none."""
    with _MISTYPED:
        if image.format in ("BMP", "JPEG2000") or image.info.get("jfif_unit"):
            return _density(image.info["dpi"], _METRES_PER_INCH)
        if image.format == "GIF":
            return _density((64, data[12] + 15 if data[12] else 64), 0)
        if _TAG.XResolution in exif:
            return _exif_resolution(exif)
        return _density(image.info["jfif_density"], 0)
    return {}


def _exif_resolution(exif: Mapping[int, Any]) -> dict[bytes, bytes]:
    with _MISTYPED:
        metres = {2: _METRES_PER_INCH, 3: 0.01}.get(exif.get(_TAG.ResolutionUnit, 2), 0)
        return _density((exif[_TAG.XResolution], exif[_TAG.YResolution]), metres)
    return {}


def _density(counts: Sequence[float], metres: float) -> dict[bytes, bytes]:
    """From pixels in a unit of so many metres, or of 0 if it is unknown."""
    per_metre = (round(float(each) / (metres or 0.001)) for each in counts)
    return {b"pHYs": struct.pack(">2IB", *per_metre, metres > 0)}


def _from_heif(properties: list[tuple[bytes, bytes]], has_profile: bool) -> dict[bytes, bytes]:
    found = {}
    for name, content in reversed(properties):
        if name == b"colr" and content.startswith(b"nclx") and not has_profile:
            codes = zip(content[5:8:2], _SRGB_CODES, strict=False)
            known = bytes(usual if code == _UNSPECIFIED else code for code, usual in codes)
            found[b"cICP"] = known + _SRGB_CODES[2:]  # The decoder has made full-range RGB.
        elif name == b"clli":  # PNG counts in ten-thousandths of a candela.
            found[b"cLLI"] = (
                (np.frombuffer(content, ">u2") * np.uint32(10_000)).astype(">u4").tobytes()
            )
        elif name == b"mdcv":  # PNG begins with red, and HEIF with green.
            found[b"mDCV"] = content[8:12] + content[:8] + content[12:]
        elif name == b"pasp" and content[:4] != content[4:]:
            found[b"pHYs"] = content[4:] + content[:4] + b"\0"
    return found
