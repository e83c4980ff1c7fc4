"""Writes a picture as an image file that shows as the original did, or refuses the format."""

import dataclasses
import io
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from fewbits.errors import FewbitsError
from fewbits.pictures.appearance import dots_per_inch
from fewbits.pictures.picture import Picture
from fewbits.pictures.profiles import is_srgb, profile_for, to_srgb


class _Writer(NamedTuple):
    options: dict[str, Any]
    holds_alpha: bool = True
    holds_profile: bool = True


_WRITERS = {
    "PNG": _Writer({"compress_level": 2}),
    "TIFF": _Writer({"compression": "tiff_adobe_deflate"}),
    "WEBP": _Writer({"lossless": True, "exact": True}),
    "JPEG": _Writer({"quality": 95, "subsampling": 0}, holds_alpha=False),
    "BMP": _Writer({}, holds_alpha=False, holds_profile=False),
}


def format_for(name: str) -> str:
    """The format that a file name asks for: PNG if it has no extension."""
    suffix = Path(name).suffix.lower()
    format = Image.registered_extensions().get(suffix) if suffix not in ("", ".png") else "PNG"
    if format not in _WRITERS:
        raise FewbitsError(f"cannot write {suffix} images; use .png, .tiff, .webp, .jpg or .bmp")
    return format


def write(picture: Picture, format: str = "PNG", notes: dict[str, bytes] | None = None) -> bytes:
    """`notes` may give "exif" and "xmp"."""
    writer = _WRITERS[format]
    if format != "PNG" and picture.tags.keys() - {b"pHYs"}:
        if not (profile := profile_for(picture)):
            raise _cannot_hold(format, "colour space")
        picture = dataclasses.replace(picture, profile=profile)
    if picture.alpha is not None and not writer.holds_alpha:
        raise _cannot_hold(format, "transparency")
    if picture.profile and not writer.holds_profile and not is_srgb(picture.profile):
        raise _cannot_hold(format, "colour space")
    if format == "WEBP" and picture.profile[16:20] == b"GRAY":  # WebP has no grey.
        colour = to_srgb(Image.fromarray(picture.pixels[..., 0]), picture.profile)
        picture = dataclasses.replace(picture, pixels=np.asarray(colour), profile=b"")
    options = writer.options | _resolution_options(picture, format) | (notes or {})
    planes = picture.pixels if picture.alpha is None else np.dstack([picture.pixels, picture.alpha])
    image, out = Image.fromarray(planes[..., 0] if planes.shape[2] == 1 else planes), io.BytesIO()
    try:
        image.save(out, format, icc_profile=picture.profile or None, **options)
    except (OSError, ValueError, struct.error) as error:
        raise FewbitsError(f"{format} cannot hold this image ({error}); write a .png") from None
    data = out.getvalue()
    return _with_tags(data, picture) if format == "PNG" else data


def _cannot_hold(format: str, what: str) -> FewbitsError:
    return FewbitsError(f"{format} cannot hold this image's {what}; write a .png")


def _with_tags(png: bytes, picture: Picture) -> bytes:
    """Pillow leaves out the chunks that it does not know, so they go in after its header."""
    chunks, header = io.BytesIO(), 33
    for name, content in picture.tags.items():
        PngImagePlugin.putchunk(chunks, name, content)
    return png[:header] + chunks.getvalue() + png[header:]


def _resolution_options(picture: Picture, format: str) -> dict[str, Any]:
    if format == "PNG" or b"pHYs" not in picture.tags:
        return {}
    *density, per_metre = struct.unpack(">2IB", picture.tags[b"pHYs"])
    if not per_metre:
        raise _cannot_hold(format, "oblong pixels")
    dpi = tuple(map(dots_per_inch, density))
    if format == "WEBP":
        exif, tag = Image.Exif(), ExifTags.Base
        exif.update({tag.XResolution: dpi[0], tag.YResolution: dpi[1], tag.ResolutionUnit: 2})
        return {"exif": exif}
    return {"dpi": dpi}
