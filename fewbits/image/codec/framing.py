"""Makes a method out of a way to code pixels: the file around the payloads, and its check."""

import abc
import math
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import numpy as np

from fewbits.errors import FewbitsError
from fewbits.formats import fields
from fewbits.formats.coding import Job, Options, Summary, coding_of
from fewbits.formats.header import Header
from fewbits.image.codec.description import MAX_PAYLOAD, Description
from fewbits.modelfile import ModelFile
from fewbits.pictures import distortion, writing
from fewbits.pictures.picture import Picture
from fewbits.rasters import deep
from fewbits.system.parallel import Progress, quietly
from fewbits.system.transfer import Sink, Source, read_up_to, write_all


class Body(NamedTuple):
    description: Description
    payloads: Sequence[bytes]
    values: np.ndarray  # what the payloads hold, and the check covers

    def checksum(self, header: Header) -> int:
        values = np.ascontiguousarray(self.values, self.values.dtype.newbyteorder("<"))
        return zlib.crc32(values.data, zlib.crc32(self.description.pack(), header.checksum))

    def pack(self, header: Header) -> bytes:
        """The whole file."""
        start = header.pack() + self.description.pack()
        check = fields.pack_checksum(self.checksum(header))
        return b"".join([start, *map(fields.sized, self.payloads), check])


class Coded(NamedTuple):
    data: bytes  # the whole file
    pixels: Callable[[], np.ndarray]  # [height, width, 1 or 3], as they will be decoded
    note: str = ""  # for the summary; with none, it gives the PSNR


class Framed(abc.ABC):
    """Pixels are [images, height, width, 1 or 3], of their description's type."""

    @abc.abstractmethod
    def compress(
        self,
        model: ModelFile,
        header: Header,
        picture: Picture,
        options: Options,
        progress: Progress = quietly,
    ) -> Coded:
        """The file, which may turn out to be another method's. Progress is in pixels."""

    @abc.abstractmethod
    def payload_count(self, model: ModelFile, described: Description) -> int:
        """How many follow the description."""

    @abc.abstractmethod
    def values(self, model: ModelFile, described: Description, payloads: list[bytes]) -> np.ndarray:
        """The exact part of decoding. The check comes after it, so the payloads may be damaged:
        bound what they can grow to, and raise FormatError.damaged, as `fields.inflate` does."""

    @abc.abstractmethod
    def pixels(self, model: ModelFile, body: Body) -> np.ndarray:
        """From values that have passed their check."""

    def unpack(self, model: ModelFile, header: Header, source: Source) -> Body:
        described = Description.read(source)
        count = self.payload_count(model, described)
        payloads = [fields.read_sized(source, MAX_PAYLOAD) for _ in range(count)]
        checksum = fields.read_exactly(source, 4)
        fields.expect_end(source)
        body = Body(described, payloads, self.values(model, described, payloads))
        fields.verify(body.checksum(header), checksum)
        return body

    def encode(self, job: Job, sink: Sink, options: Options) -> Summary:
        picture = deep.read(data := read_up_to(job.source), bool(options.keep_metadata))
        area = picture.pixels[..., 0].size

        def progress(pixels: int) -> None:
            job.progress(pixels * len(data) // area)

        coded = self.compress(job.model, job.header, picture, options, progress)
        write_all(sink, coded.data)
        if coded.note or not options.measure:
            return Summary(area, "pixel", coded.note or "lossy")
        psnr = distortion.psnr(picture.pixels, coded.pixels(), picture.peak)
        return Summary(area, "pixel", f"PSNR {psnr:.2f} dB (lossy)")

    def decode(self, job: Job, sink: Sink | None, name: str) -> Summary:
        writing.format_for(name)  # A wrong name should cost no decoding.
        body = self.unpack(job.model, job.header, job.source)
        picture = body.description.picture(self.pixels(job.model, body)[0])
        if sink is not None:
            if (count := body.description.count) > 1:
                raise FewbitsError(f"the file holds {count} images; read it with decompress_array")
            write_all(sink, deep.write(picture, name))
        return Summary(math.prod(body.description.shape[:3]), "pixel", _note(job.header))


def _note(header: Header) -> str:
    return "lossy" if header.method.lossy else "pixels stored exactly"


def framing_of(header: Header) -> Framed:
    return cast(Framed, coding_of(header.method))
