"""Reads an image file, and converts nothing. What cannot be held exactly is refused."""

import contextlib
import dataclasses
import io
from collections.abc import Mapping, Sequence
from typing import Any

import imagecodecs
import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from fewbits.errors import FewbitsError
from fewbits.pictures import appearance, headers, reading, refusals
from fewbits.pictures.picture import check_size
from fewbits.rasters import chunks, png, pnm, stack, tiff
from fewbits.rasters.chunks import Chunks
from fewbits.rasters.stack import Stack

_UPSIDE_DOWN, _MIRRORED, _SIDEWAYS = (3, 4, 6, 7), (2, 3, 7, 8), (5, 6, 7, 8)  # as orientations


def _open(data: bytes) -> Any:
    return Image.open(io.BytesIO(data), formats=reading.FORMATS)


def identify(data: bytes) -> str:
    """Its format."""
    if data.startswith((png.MAGIC, *headers.TIFF)) or pnm.is_one(data):
        return "PNG" if data.startswith(png.MAGIC) else "PPM" if pnm.is_one(data) else "TIFF"
    with reading.guarded():
        return str(_open(data).format).replace("MPO", "JPEG")


def read(data: bytes) -> list[Stack]:
    readers = {"PNG": png.read, "TIFF": tiff.read, "PPM": pnm.read}
    with reading.guarded():
        return readers.get(identify(data), _read_other)(data)


def _read_other(data: bytes) -> list[Stack]:
    image = _open(data)
    check_size(1, image.height, image.width)
    if refusals.frame_count(image) > 1:
        raise FewbitsError("it is an animation, or holds several pictures")
    if image.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
        raise FewbitsError("its colours are not grey, RGB or a palette of whole numbers")
    if (bits := refusals.depth(image, data)) > 16:
        raise FewbitsError("its samples have more than 16 bits")
    profile, info = appearance.read_profile(image, data), image.info
    tags = appearance.read_tags(image, data, reading.exif_of(image), bool(profile))
    notes = info | headers.notes(image.format, data)
    metadata = chunks.of(tags, profile, notes.get("exif") or b"", notes.get("xmp") or b"")
    if image.format == "GIF" and info.get("comment"):
        metadata = [*metadata, (b"tEXt", b"Comment\0" + info["comment"].replace(b"\0", b""))]
    if image.format == "JPEG2000":
        if len(set(depths := headers.jpeg2000_depths(data))) > 1:
            raise FewbitsError("its samples have several depths")
        samples = imagecodecs.jpeg2k_decode(data)
        bits = max(8 * samples.itemsize * (depths[0] >= 128), (depths[0] & 127) + 1)
        return [stack.page(samples, (1 << bits) - 1, metadata)]
    if bits > 8:
        return [stack.page(_deep_samples(image, data), (1 << bits) - 1, metadata)]
    image, palette = reading.loaded(image, data), None
    if image.mode == "L" and "transparency" in info:
        image = image.convert("P")
    if image.mode == "P":
        image.apply_transparency()
        palette = np.array(image.getpalette(None), np.uint8).reshape(-1, len(image.palette.mode))
    samples = np.asarray(
        image.crop(reading.aperture(image, data)) if image.format == "AVIF" else image
    )
    return [stack.page(samples, 1 if image.mode == "1" else 255, metadata, palette)]


def upright_notes(data: bytes) -> Chunks:
    """EXIF and XMP, for a picture that has been turned as they say."""
    with reading.guarded():
        if (format := identify(data)) == "TIFF":
            own = tiff.metadata_of(data)
            found = {"exif": dict(own).get(chunks.EXIF), "xmp": chunks.xmp(own)}
        else:
            image = _open(data)
            exif = image.getexif()  # It also finds what follows a PNG's pixels, or is its text.
            found = {"exif": exif and exif.tobytes()} | image.info | headers.notes(format, data)
    pillow_heif.set_orientation(found)
    return chunks.of({}, b"", found.get("exif") or b"", found.get("xmp") or b"")


def _deep_samples(image: Any, data: bytes) -> np.ndarray:
    if image.format == "HEIF":
        return np.asarray(
            pillow_heif.open_heif(data, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        )
    left, top, right, bottom = map(round, reading.aperture(image, data))
    return np.asarray(imagecodecs.avif_decode(data)[top:bottom, left:right])


def anonymous(stacks: Sequence[Stack]) -> list[Stack]:
    """With only the metadata that says how they look. EXIF's orientation is applied as it goes."""
    pages = (_upright(each, number) for each in stacks for number in range(len(each.samples)))
    return stack.joined(pages)


def _upright(pages: Stack, number: int) -> Stack:
    samples, found = pages.samples[number, None], dict(pages.chunks_of(number))
    exif = _exif([each for each in pages.chunks_of(number) if each[0] in chunks.NOTES])
    if ExifTags.Base.TransferFunction in exif and chunks.PROFILE not in found:
        raise FewbitsError("its transfer function needs --keep-metadata")
    orientation = exif.get(ExifTags.Base.Orientation)
    samples = samples[:, :: -1 if orientation in _UPSIDE_DOWN else 1]
    samples = samples[:, :, :: -1 if orientation in _MIRRORED else 1]
    if orientation in _SIDEWAYS:
        samples, found = samples.swapaxes(1, 2), dict(appearance.sideways(found))
    return dataclasses.replace(
        pages, samples=samples, chunks=[chunks.appearance_of(list(found.items()))]
    )


def _exif(notes: Chunks) -> Mapping[int, Any]:
    """Pillow also finds it in text chunks, and an orientation in XMP."""
    with contextlib.suppress(FewbitsError), reading.guarded():
        return reading.exif_of(_open(png.of_one_pixel(notes))) if notes else {}
    return {}
