"""TIFF. A page's tags travel as EXIF, which has the same form, apart from those of its layout."""

import dataclasses
import io
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from fewbits.errors import FewbitsError
from fewbits.pictures import appearance, profiles
from fewbits.pictures.picture import Picture
from fewbits.rasters import chunks, directory, stack
from fewbits.rasters.chunks import Chunks
from fewbits.rasters.complaints import heeded
from fewbits.rasters.directory import BYTE, LONG, RATIONAL, SHORT, UNDEFINED, Directory, Field
from fewbits.rasters.stack import Stack

_INVERTED, _GREY, _RGB, _PALETTE, _YCBCR = 0, 1, 2, 3, 6
_ALPHA, _SIGNED, _PLANAR, _JPEG, _DEFLATE, _DIFFERENCES = 2, 2, 2, 7, 8, 2
_LAYOUT = {256, 257, 258, 259, 262, 266, 273, 277, 278, 279, 288, 289, 292, 293, 317, 320, 338}
_LAYOUT |= {339, 347, *range(322, 326), *range(512, 522), *range(529, 533), 32997, 32998, 50674}


def read(data: bytes) -> list[Stack]:
    import tifffile

    with heeded("tifffile"), tifffile.TiffFile(io.BytesIO(data), is_scanimage=False) as file:
        pages, shapes = list[Any](), []
        for page in file.pages:
            _refuse_rare(page := page.aspage(), data)
            pages.append(page)
            shapes.append((1, page.imagelength, page.imagewidth))
        stack.check_shapes(shapes or [(0, 0, 0)])
        if len(pages) == 1 and file.series[0].size > pages[0].size and not file.is_ome:
            raise FewbitsError("its pages are not listed in it")
        return stack.joined(_read_page(page, data) for page in pages)


def _refuse_rare(page: Any, data: bytes) -> None:
    colours = 3 if page.photometric in (_RGB, _YCBCR) else 1
    reasons = {
        "it is a camera's RAW file, or has images inside its pages": (
            data[8:10] == b"CR"
            or Tag.DNGVersion in page.tags
            or page.subifds
            or page.imagedepth > 1
        ),
        "its samples are floats": page.sampleformat not in (1, _SIGNED),
        "its samples have more than 16 bits, or several depths": page.bitspersample
        not in range(1, 17),
        "its colours are not grey, RGB or a palette": (
            page.photometric > _PALETTE and (page.photometric, page.compression) != (_YCBCR, _JPEG)
        ),
        "it has premultiplied alpha, or a channel besides colour and alpha": (
            (page.samplesperpixel - colours, *page.extrasamples) not in ((0,), (1,), (1, _ALPHA))
            or (page.photometric == _PALETTE and page.samplesperpixel > 1)
        ),
        "it is cut short": max(np.add(page.dataoffsets, page.databytecounts)) > len(data),
    }
    for reason, holds in reasons.items():
        if holds:
            raise FewbitsError(reason)


def _read_page(page: Any, data: bytes) -> Stack:
    samples = np.moveaxis(page.asarray(squeeze=False, maxworkers=1)[:, 0], 0, 2)
    samples, palette = samples.reshape(*samples.shape[:2], -1), None
    if page.photometric == _PALETTE:
        palette = page.colormap.T[: 1 << page.bitspersample]
        if not ((palette % 256 != 0) & (palette % 257 != 0)).any():  # Bytes widen in either way.
            palette = (palette >> 8).astype(np.uint8)
    found = stack.page(
        samples, (1 << page.bitspersample) - 1, metadata_of(data, page.offset), palette
    )
    return dataclasses.replace(found, inverted=page.photometric == _INVERTED)


def metadata_of(data: bytes, offset: int | None = None) -> Chunks:
    """Of the page that begins there, or of the first."""
    tags = {n: each for n, each in directory.read(data, offset).items() if n not in _LAYOUT}
    order = directory.order_of(data)
    if tags.get(Tag.PlanarConfiguration) != directory.numbers(order, SHORT, _PLANAR):
        tags.pop(Tag.PlanarConfiguration, None)
    own = (tags.pop(tag, None) for tag in (Tag.InterColorProfile, Tag.XMLPacket))
    profile, xmp = (each.data if isinstance(each, Field) else b"" for each in own)
    exif = directory.header(order) + directory.pack(tags, order, directory.HEADER_BYTES)
    (values := Image.Exif()).load(exif)
    return chunks.of(appearance.tiff_tags(values, bool(profile)), profile, exif * bool(tags), xmp)


def obstacle(stacks: Sequence[Stack]) -> str:
    """What of these it cannot hold."""
    for each in stacks:
        keyed = any(chunks.TRANSPARENCY in dict(page) for page in each.chunks)
        if keyed or (each.palette is not None and each.palette.shape[1] > 3):
            return "transparency"
        if each.top & (each.top + 1):
            return "depth"
        if any(_profile(each, page) is None for page in each.chunks):
            return "colour space"
    return ""


def _profile(pages: Stack, metadata: Chunks) -> bytes | None:
    """One that also says what PNG's tags do, if there can be one."""
    found, profile = dict(metadata), chunks.profile(metadata)
    if not (looks := appearance.needed(found, chunks.PROFILE in found)).keys() - {b"pHYs"}:
        return profile
    shown = np.zeros((1, 1, 3 if pages.samples.shape[3] > 2 or pages.palette is not None else 1))
    return profiles.profile_for(Picture(shown, None, profile, looks)) or None


def write(stacks: Sequence[Stack]) -> bytes:
    order = directory.order_of(dict(stacks[0].chunks_of(0)).get(chunks.EXIF, b""))
    out, pages = bytearray(directory.HEADER_BYTES), []
    for each in stacks:
        for number, samples in enumerate(each.samples):
            tags = _tags(each, each.chunks_of(number), order)
            planar = tags.get(Tag.PlanarConfiguration) == directory.numbers(order, SHORT, _PLANAR)
            planes = np.split(samples, samples.shape[2], 2) if planar else [samples]
            strips = [_strip(plane, each.bits, order) for plane in planes]
            places = np.cumsum([len(out), *map(len, strips)]).tolist()
            tags[Tag.StripOffsets] = directory.numbers(order, LONG, *places[:-1])
            tags[Tag.StripByteCounts] = directory.numbers(order, LONG, *map(len, strips))
            out += b"".join(strips) + bytes(places[-1] % 2)
            pages.append(tags)
    out[: directory.HEADER_BYTES] = directory.header(order, len(out))
    for tags in pages:
        following = len(out) + len(directory.pack(tags, order, 0))
        out += directory.pack(tags, order, len(out), following * (tags is not pages[-1]))
    return bytes(out)


def _strip(samples: np.ndarray, bits: int, order: str) -> bytes:
    if bits % 8 == 0:
        samples = np.diff(samples, axis=1, prepend=samples.dtype.type(0))
    return zlib.compress(stack.packed_rows(samples, bits, order).data, 3)


def _tags(pages: Stack, metadata: Chunks, order: str) -> Directory:
    _, height, width, channels = pages.samples.shape
    colours = _RGB if channels > 2 else _INVERTED if pages.inverted else _GREY
    shorts: dict[int, list[int]] = {
        Tag.ImageWidth: [width],
        Tag.ImageLength: [height],
        Tag.RowsPerStrip: [height],
        Tag.BitsPerSample: [pages.bits] * channels,
        Tag.SamplesPerPixel: [channels],
        Tag.Compression: [_DEFLATE],
        Tag.Predictor: [_DIFFERENCES] * (pages.bits % 8 == 0),
        Tag.PhotometricInterpretation: [colours if pages.palette is None else _PALETTE],
        Tag.ExtraSamples: [_ALPHA] * (channels % 2 == 0),
        Tag.SampleFormat: [_SIGNED] * channels * pages.signed,
    }
    if (palette := pages.palette) is not None:
        wide = palette.astype(np.uint16) * (257 if palette.itemsize == 1 else 1)
        shorts[Tag.ColorMap] = np.resize(wide, (pages.top + 1, 3)).T.ravel().tolist()
    found = dict(metadata)
    tags = _resolution(found.get(b"pHYs", b""), order)
    tags |= {
        n: v for n, v in directory.read(found.get(chunks.EXIF, b"")).items() if n not in _LAYOUT
    }
    own = {
        Tag.InterColorProfile: Field(UNDEFINED, _profile(pages, metadata) or b""),
        Tag.XMLPacket: Field(BYTE, chunks.xmp(metadata)),
    }
    tags |= {tag: field for tag, field in own.items() if field.data}
    return tags | {n: directory.numbers(order, SHORT, *each) for n, each in shorts.items() if each}


def _resolution(density: bytes, order: str) -> Directory:
    if len(density) != 9:
        return {}
    *counts, per_metre = struct.unpack(">2IB", density)
    dpi = [appearance.dots_per_inch(count) for count in counts]
    whole = per_metre and all(isinstance(each, int) for each in dpi)
    values = [(int(each), 1) for each in dpi] if whole else [(count, 100) for count in counts]
    return {
        Tag.XResolution: directory.numbers(order, RATIONAL, *values[0]),
        Tag.YResolution: directory.numbers(order, RATIONAL, *values[1]),
        Tag.ResolutionUnit: directory.numbers(order, SHORT, 2 if whole else 3 if per_metre else 1),
    }
