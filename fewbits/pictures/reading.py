"""Reads an image file as a viewer would show it, with Pillow."""

import contextlib
import io
import struct
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from fewbits.errors import FewbitsError
from fewbits.pictures import appearance, headers, jpeg
from fewbits.pictures.picture import MAX_PIXELS, Picture, check_size
from fewbits.pictures.profiles import to_srgb
from fewbits.pictures.refusals import DeepError, refuse_partial

FORMATS = "PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "JPEG2000", "PPM"
_GREY = "1", "L", "LA", "La"
_TURN = Image.Transpose
_ORIENTATIONS = {2: _TURN.FLIP_LEFT_RIGHT, 3: _TURN.ROTATE_180, 4: _TURN.FLIP_TOP_BOTTOM}
_SIDEWAYS = {5: _TURN.TRANSPOSE, 6: _TURN.ROTATE_270, 7: _TURN.TRANSVERSE, 8: _TURN.ROTATE_90}

pillow_heif.register_heif_opener()
# One chunk of text may take what all of them together already may.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)


@contextlib.contextmanager
def guarded() -> Iterator[None]:
    """Goes round a library's reading of a user's file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnidentifiedImageError:
        raise FewbitsError(
            "this is not an image that can be read; give a PNG, JPEG or the like"
        ) from None
    except Image.DecompressionBombError:
        raise FewbitsError(
            f"the image is past the limit of {MAX_PIXELS:,} pixels; scale it down"
        ) from None
    except FewbitsError, MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise almost any type on a damaged file.
        raise FewbitsError(f"the image cannot be read ({error}); save it again") from None


def read(data: bytes) -> Picture:
    """Takes bytes, as Pillow maps a file that it opens by name, and scrambles a turned TIFF."""
    with guarded():
        return _read(bytes(data))


def _read(data: bytes) -> Picture:
    try:
        image: Any = Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        if data.startswith(headers.TIFF):
            raise DeepError("it is a rare kind of TIFF; save it as a PNG for this") from None
        raise
    check_size(1, image.height, image.width)
    refuse_partial(image, data)
    # Loading a TIFF turns it and removes the tag, and a PNG's EXIF may follow its pixels.
    exif = exif_of(image) if image.format == "TIFF" else None
    image = loaded(image, data)
    exif = exif or exif_of(image)
    profile = appearance.read_profile(image, data)
    tags = appearance.read_tags(image, data, exif, bool(profile))
    orientation = exif.get(ExifTags.Base.Orientation)
    tags = appearance.sideways(tags) if orientation in _SIDEWAYS else tags
    turn = None if image.format == "TIFF" else (_ORIENTATIONS | _SIDEWAYS).get(orientation or 1)
    image = image.crop(aperture(image, data)) if image.format == "AVIF" else image
    return Picture(*_planes(image if turn is None else image.transpose(turn), profile), tags)


def loaded(image: Any, data: bytes) -> Any:
    try:
        image.load()
    except OSError:
        if image.format not in ("JPEG", "MPO"):
            raise
        return Image.open(io.BytesIO(jpeg.mended(data)))
    return image


def exif_of(image: Image.Image) -> Mapping[int, Any]:
    """As much of it as can be read: viewers show a picture whatever its EXIF holds."""
    found: dict[int, Any] = {}
    with contextlib.suppress(Exception):
        found |= (exif := image.getexif())
        for folder in (ExifTags.IFD.Exif, ExifTags.IFD.Interop):
            found = exif.get_ifd(folder) | found
    return found


def aperture(image: Image.Image, data: bytes) -> tuple[float, float, float, float]:
    """An AVIF file may show only a part of its pixels, given by its size and its centre."""
    whole = 0, 0, image.width, image.height
    if not (box := dict(headers.heif_properties(data)).get(b"clap")):
        return whole
    width, height, right, down = (a / b for a, b in struct.iter_unpack(">iI", box))
    left, top = right + (image.width - width) / 2, down + (image.height - height) / 2
    fits = 0 <= left < left + width <= image.width and 0 <= top < top + height <= image.height
    return (left, top, left + width, top + height) if fits else whole


def _planes(image: Image.Image, profile: bytes) -> tuple[np.ndarray, np.ndarray | None, bytes]:
    """Pixels, alpha, and the profile if it applies to them."""
    space, alpha = profile[16:20], None
    if image.mode in ("CMYK", "LAB"):
        fits = space.strip().upper() == image.mode.encode()
        image, profile = to_srgb(image, profile if fits else b""), b""
    mode = "L" if image.mode in _GREY else "RGB"
    if image.has_transparency_data:
        image = image.convert(mode + "A")
        alpha = np.asarray(image.getchannel("A"))
    pixels = np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
    if space in (b"", b"GRAY") and _is_grey(pixels):
        pixels = pixels[..., :1]
    elif space in (b"GRAY", b"CMYK"):  # Viewers ignore a profile for other channels than these.
        profile = b""
    return pixels, None if alpha is None or alpha.min() == 255 else alpha, profile


def _is_grey(pixels: np.ndarray) -> bool:
    """A sample of the rows settles it for nearly every colour image."""
    return all((rows[..., 1:] == rows[..., :1]).all() for rows in (pixels[::32], pixels))
