"""Reading and writing images as people have them, with Pillow."""

import io
import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageCms, ImageOps, PngImagePlugin, UnidentifiedImageError

from fewbits.base.errors import FewbitsError

MAX_PIXELS = 80_000_000
MAX_SIDE = 65535
MAX_PROFILE = 1 << 22
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JPEG2000", "PPM")
_BITS, _PHOTOMETRIC = 258, 262  # TIFF tags that Pillow does not apply to wide samples
_GREY = ("1", "L", "LA", "La")
# What each output format is saved with, and whether it can hold alpha and a colour profile.
_WRITERS: dict[str, tuple[dict[str, Any], bool, bool]] = {
    "PNG": ({"compress_level": 2}, True, True),
    "TIFF": ({"compression": "tiff_adobe_deflate"}, True, True),
    "WEBP": ({"lossless": True, "exact": True}, True, True),
    "JPEG": ({"quality": 95, "subsampling": 0}, False, True),
    "BMP": ({}, False, False),
}


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: np.ndarray  # uint8 [height, width, 1 or 3]
    alpha: np.ndarray | None = None  # uint8 [height, width]
    profile: bytes = b""  # ICC
    gamma: int = 0  # a PNG's gAMA value, if it has no profile and is not sRGB's
    notes: tuple[str, ...] = ()  # what reading it changed, for the user


def check_size(count: int, height: int, width: int) -> None:
    if not (count and height and width):
        raise FewbitsError("the image is empty")
    if max(height, width) > MAX_SIDE or count * max(height, 8) * max(width, 8) > MAX_PIXELS:
        raise FewbitsError(
            f"{count * height * width:,} pixels ({width}×{height}) is past the limit of "
            f"{MAX_PIXELS:,} and {MAX_SIDE:,} a side; scale it down or cut it up"
        )


def read(source: Path | BinaryIO) -> Picture:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(source, formats=FORMATS) as image:
            check_size(1, image.height, image.width)
            return _convert(image)
    except UnidentifiedImageError:
        raise FewbitsError(
            "this is not an image that can be read; give a PNG, JPEG or the like"
        ) from None
    except Image.DecompressionBombError:
        raise FewbitsError(
            f"the image is past the limit of {MAX_PIXELS:,} pixels; scale it down"
        ) from None
    except (FewbitsError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise almost any type on a damaged file.
        raise FewbitsError(f"the image cannot be read ({error}); save it again") from None


def _convert(image: Any) -> Picture:
    notes, tags = [], getattr(image, "tag_v2", {})
    if image.format == "MPO":  # Cameras and phones append previews and depth maps to a JPEG.
        notes.append("only the JPEG's main picture is kept")
    elif getattr(image, "n_frames", 1) > 1:
        raise FewbitsError(f"the file has {image.n_frames} frames or pages; save each as an image")
    if image.mode == "F" or (image.mode == "I" and image.format != "PPM"):
        raise FewbitsError(
            "signed and 32-bit samples have no fixed white; save it with 8 or 16 bits"
        )
    if image.mode.startswith("I") or any(";16" in str(tile.args) for tile in image.tile):
        notes.append("16-bit samples were scaled to 8 bits")
    ImageOps.exif_transpose(image, in_place=True)
    profile, alpha = image.info.get("icc_profile") or b"", None
    gamma = 0 if profile or "srgb" in image.info else round(image.info.get("gamma", 0) * 1e5)
    if len(profile) > MAX_PROFILE:
        raise FewbitsError("the colour profile is larger than 4 MiB; convert the image to sRGB")

    if image.mode.startswith("I"):
        wide, white = np.asarray(image).astype(np.uint32), (1 << tags.get(_BITS, [16])[0]) - 1
        pixels = ((wide * 255 + white // 2) // white).astype(np.uint8)
        pixels = 255 - pixels if tags.get(_PHOTOMETRIC) == 0 else pixels
        if "transparency" in image.info:
            alpha = (wide != image.info["transparency"]).astype(np.uint8) * 255
    else:
        if image.mode in ("CMYK", "LAB"):
            image, profile = _to_srgb(image, profile), b""
        mode = "L" if image.mode in _GREY else "RGB"
        if image.has_transparency_data:
            image = image.convert(mode + "A")
            alpha = np.asarray(image.getchannel("A"))
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    if alpha is not None and alpha.min() == 255:
        alpha = None
    if pixels.ndim == 3 and not profile and is_grey(pixels):
        pixels = pixels[..., 0]
    gamma = 0 if abs(gamma - 45455) < 100 else gamma
    return Picture(np.atleast_3d(pixels), alpha, profile, gamma, tuple(notes))


def is_grey(pixels: np.ndarray) -> bool:
    """For [..., channels]. A sample of the rows settles it for nearly every colour image."""
    return all((rows[..., 1:] == rows[..., :1]).all() for rows in (pixels[::32], pixels))


def mean_squared_error(original: np.ndarray, decoded: np.ndarray) -> float:
    """Of uint8 pixels, scaled to [0, 1]. In pieces, as a large image in floats is gigabytes."""
    a, b, step = original.reshape(-1), decoded.reshape(-1), 1 << 20
    pieces = (a[i : i + step].astype(np.int32) - b[i : i + step] for i in range(0, len(a), step))
    return sum(int(np.square(piece).sum()) for piece in pieces) / len(a) / 255**2


def decibels(mse: float) -> float:
    """PSNR. A perfect copy counts as 100 dB, so that it stays a number in JSON and in means."""
    return -10 * math.log10(max(mse, 1e-10))


def psnr(original: np.ndarray, decoded: np.ndarray) -> float:
    return decibels(mean_squared_error(original, decoded))


def _to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    if profile:
        srgb = ImageCms.createProfile("sRGB")
        image = (
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        )
    return image.convert("RGB")


def format_for(name: str) -> str:
    """The format that a file name asks for: PNG if it has no extension."""
    suffix = Path(name).suffix.lower()
    format = Image.registered_extensions().get(suffix) if suffix not in ("", ".png") else "PNG"
    if format not in _WRITERS:
        raise FewbitsError(f"cannot write {suffix} images; use .png, .tiff, .webp, .jpg or .bmp")
    return format


def write(picture: Picture, format: str = "PNG") -> bytes:
    options, holds_alpha, holds_profile = _WRITERS[format]
    if picture.alpha is not None and not holds_alpha:
        raise FewbitsError(f"{format} cannot hold this image's transparency; write a .png")
    if (picture.profile and not holds_profile) or (picture.gamma and format != "PNG"):
        raise FewbitsError(f"{format} cannot hold this image's colour space; write a .png")
    planes = picture.pixels if picture.alpha is None else np.dstack([picture.pixels, picture.alpha])
    image = Image.fromarray(planes[..., 0] if planes.shape[2] == 1 else planes)
    chunks, out = PngImagePlugin.PngInfo(), io.BytesIO()
    if picture.gamma:
        chunks.add(b"gAMA", picture.gamma.to_bytes(4, "big"))
    try:
        image.save(out, format, icc_profile=picture.profile or None, pnginfo=chunks, **options)
    except (OSError, ValueError) as error:
        raise FewbitsError(f"{format} cannot hold this image ({error}); write a .png") from None
    return out.getvalue()
