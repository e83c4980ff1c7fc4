"""The method `pixels`: a picture as it is, which suits icons and flat drawings."""

import math

import numpy as np

from fewbits.formats.coding import Options
from fewbits.formats.header import Header
from fewbits.image.codec.description import Description
from fewbits.image.codec.framing import Body, Coded, Framed
from fewbits.image.codec.samples import pack_samples, unpack_samples
from fewbits.modelfile import ModelFile
from fewbits.pictures.picture import Picture
from fewbits.system.parallel import Progress, quietly


def store(header: Header, described: Description, pixels: np.ndarray, limit: float) -> bytes:
    """The whole file, or nothing if its payload would take `limit` bytes."""
    payload = pack_samples(pixels, limit)
    return payload and Body(described, [payload], pixels).pack(header)


class Stored(Framed):
    def compress(
        self,
        model: ModelFile,
        header: Header,
        picture: Picture,
        options: Options,
        progress: Progress = quietly,
    ) -> Coded:
        data = store(header, Description.of(picture), picture.pixels, math.inf)
        return Coded(data, lambda: picture.pixels, "pixels stored exactly")

    def payload_count(self, model: ModelFile, described: Description) -> int:
        return 1

    def values(self, model: ModelFile, described: Description, payloads: list[bytes]) -> np.ndarray:
        count, height, *row = described.shape
        return unpack_samples(payloads[0], (count * height, *row), described.sample_type).reshape(
            described.shape
        )

    def pixels(self, model: ModelFile, body: Body) -> np.ndarray:
        return body.values


STORED = Stored()
