"""The Python interface of an image model."""

import io

import numpy as np

from fewbits.errors import FewbitsError
from fewbits.formats.codec import Codec
from fewbits.formats.coding import Options
from fewbits.formats.header import Header
from fewbits.image.codec.description import MAX_LEVEL, Description
from fewbits.image.codec.framing import Body, framing_of
from fewbits.image.limits import DEFAULT_EFFORT
from fewbits.pictures.picture import Depth, check_size


class ImageCodec(Codec):
    def compress(
        self,
        data: bytes,
        *,
        effort: int | None = None,
        size: int | None = None,
        psnr: float | None = None,
        embed_model: bool = False,
        **flags: bool,
    ) -> bytes:
        """Codes an image file's content, with loss. `size` (bytes) or `psnr` (dB) sets a target."""
        options = Options(flags, embed_model=embed_model, effort=effort, size=size, psnr=psnr)
        return self.encode_bytes(data, options)

    def compress_array(
        self, images: np.ndarray, *, effort: int = DEFAULT_EFFORT, level: int = 0
    ) -> bytes:
        """Codes uint8, uint16 or int16 [images, height, width, 1 or 3] as one file with one header.
        Each 1024 of `level` halve the quantisation step."""
        from fewbits.image.codec.latents import LATENTS  # Stored pixels need no PyTorch.

        if abs(level) > MAX_LEVEL:
            raise FewbitsError(f"the level is {level}; keep it within ±{MAX_LEVEL}")
        if (
            images.dtype not in (np.uint8, np.uint16, np.int16)
            or images.ndim != 4
            or images.shape[3] not in (1, 3)
        ):
            raise FewbitsError("give uint8, uint16 or int16 [images, height, width, 1 or 3]")
        count, height, width, channels = images.shape
        check_size(count, height, width)
        depth = Depth.of(images) if images.itemsize > 1 else None
        described = Description(count, height, width, channels, level, depth=depth)
        header, pixels = self.header_for(Options()), depth.pixels(images) if depth else images
        return LATENTS.code_pixels(self.model, described, pixels, effort).pack(header)

    def decompress_array(self, data: bytes) -> np.ndarray:
        body = self.unpack(data)
        pixels = framing_of(Header.read(io.BytesIO(data))).pixels(self.model, body)
        return depth.samples(pixels) if (depth := body.description.depth) else pixels

    def unpack(self, data: bytes) -> Body:
        """The part of decoding that is exact, and checked."""
        self.check(header := Header.read(source := io.BytesIO(data)))
        return framing_of(header).unpack(self.model, header, source)
