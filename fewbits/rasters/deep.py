"""Pictures of 8 or 16 bits, for the lossy codec. Pillow reads and writes only the first."""

import dataclasses

import numpy as np

from fewbits.pictures import appearance
from fewbits.pictures import reading as shallow_reading
from fewbits.pictures import writing as shallow_writing
from fewbits.pictures.picture import Depth, Picture
from fewbits.pictures.refusals import DeepError
from fewbits.rasters import chunks, reading, stack, writing


def read(data: bytes, with_notes: bool = False) -> Picture:
    picture = _read(data)
    return (
        dataclasses.replace(picture, notes=reading.upright_notes(data)) if with_notes else picture
    )


def _read(data: bytes) -> Picture:
    try:
        return shallow_reading.read(data)
    except DeepError:
        (only,) = reading.anonymous(reading.read(data))
    found, metadata = dict(only.chunks[0]), only.chunks[0]
    samples, top = only.colours()[0], only.top if only.palette is None else 65535
    colours = 3 if samples.shape[2] > 2 else 1
    key = found.get(chunks.TRANSPARENCY)
    if top < 65535 and not only.signed:  # PNG has no depth between 8 and 16.
        samples = ((samples * np.uint32(65535) + top // 2) // top).astype(np.uint16)
    pixels, alpha = (
        samples[..., :colours],
        samples[..., -1].view(np.uint16) if samples.shape[2] > colours else None,
    )
    if key and len(key) == 2 * colours:
        alpha = (pixels != np.frombuffer(key, ">u2")).any(2) * np.uint16(65535)
    pixels, profile = ~pixels if only.inverted else pixels, chunks.profile(metadata)
    depth = Depth.of(pixels)
    return Picture(
        depth.pixels(pixels), alpha, profile, appearance.needed(found, bool(profile)), depth
    )


def write(picture: Picture, name: str) -> bytes:
    """In the format that the file's name asks for."""
    if not (picture.depth or picture.notes):
        return shallow_writing.write(picture, shallow_writing.format_for(name))
    samples = picture.depth.samples(picture.pixels) if picture.depth else picture.pixels
    if picture.alpha is not None:
        samples = np.dstack([samples, picture.alpha.view(samples.dtype)])
    metadata = [*chunks.of(picture.tags, picture.profile, b"", b""), *picture.notes]
    pages = [stack.page(samples, 256**samples.itemsize - 1, metadata)]
    return writing.write(pages, writing.format_for(name, writing.fitting_format(pages)))
