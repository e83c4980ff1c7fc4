"""The body of the method `lossless`: a description, each stack's planes, and a check."""

import io
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

from fewbits.formats import fields
from fewbits.formats.header import Header
from fewbits.lossless.codec import levels, planes
from fewbits.lossless.codec.description import Description
from fewbits.modelfile import ModelFile
from fewbits.rasters.chunks import TRANSPARENCY
from fewbits.rasters.stack import Stack
from fewbits.system.parallel import Progress, quietly


def _planes(samples: np.ndarray) -> Iterator[np.ndarray]:
    """Its colours, and then any alpha, each as one tall image."""
    tall = samples.reshape(-1, *samples.shape[2:])
    colours = 3 if tall.shape[2] > 2 else 1
    return (part for part in (tall[..., :colours], tall[..., colours:]) if part.size)


def _allowed(stack: Stack, error: int) -> int:
    """An index, or a colour that stands for transparency, must stay what it is. Below 8 bits the
    bound counts in a byte's levels, or a scan in black and white would come back blank."""
    if stack.palette is not None or any(TRANSPARENCY in dict(page) for page in stack.chunks):
        return 0
    return error * min(stack.top, 255) // 255


def _checksum(header: Header, body: bytes | memoryview, checks: Sequence[int]) -> int:
    """The checks go first: right after a stored tile, its own CRC would cancel any damage to it."""
    return zlib.crc32(body, zlib.crc32(np.array(checks, "<u4").data, header.checksum))


def pack(
    model: ModelFile, header: Header, described: Description, progress: Progress = quietly
) -> bytes:
    """The whole file. Progress is in pixels."""
    parts, checks = [described.pack()], list[int]()
    for stack in described.stacks:
        order = None if stack.palette is None else levels.brightness(stack.palette)
        for alpha, samples in enumerate(_planes(levels.unsigned(stack.samples))):
            error, report = (0, quietly) if alpha else (_allowed(stack, described.error), progress)
            coded = planes.encode(model, samples, stack.samples.shape[1], error, order, report)
            parts.append(coded.data)
            checks += coded.checks
    body = b"".join(parts)
    return b"".join([header.pack(), body, fields.pack_checksum(_checksum(header, body, checks))])


def unpack(
    model: ModelFile, header: Header, body: bytes, progress: Progress = quietly
) -> Description:
    described, checks = Description.read(source := io.BytesIO(body)), list[int]()
    for stack in described.stacks:
        samples = stack.samples.view(np.uint16) if stack.signed else stack.samples
        for out in _planes(samples):
            checks += planes.decode(model, source, out, samples.shape[1], progress)
        if stack.signed:
            samples ^= levels.SIGN
    checksum = fields.read_exactly(source, 4)
    fields.expect_end(source)
    fields.verify(_checksum(header, memoryview(body)[:-4], checks), checksum)
    return described
