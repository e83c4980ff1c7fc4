"""The Python interface of an image model."""

import io
from typing import Any, cast

import numpy as np

from fewbits import builtin
from fewbits.errors import FewbitsError
from fewbits.formats.codec import Codec, codec_for
from fewbits.formats.coding import Options, Summary
from fewbits.formats.header import Header
from fewbits.formats.methods import LOSSLESS
from fewbits.image.codec.description import MAX_LEVEL, Description
from fewbits.image.codec.framing import Body, framing_of
from fewbits.image.codec.latents import LATENTS
from fewbits.image.limits import DEFAULT_EFFORT
from fewbits.pictures.picture import Depth, check_size
from fewbits.system.parallel import Progress, quietly
from fewbits.system.transfer import Sink, Source


def _exact_codec(header: Header) -> Any:
    """If the file is one that `compress` left to the built-in exact codec."""
    model = builtin.find(header.model_id) if header.method.kind.name == LOSSLESS.name else None
    return model and codec_for(model)


class ImageCodec(Codec):
    def compress(
        self,
        data: bytes,
        *,
        effort: int | None = None,
        size: int | None = None,
        psnr: float | None = None,
        keep_metadata: bool = False,
        embed_model: bool = False,
        **flags: bool,
    ) -> bytes:
        """Codes an image file's content, with loss. `size` (bytes) or `psnr` (dB) sets a target."""
        options = Options(
            flags,
            embed_model=embed_model,
            effort=effort,
            size=size,
            psnr=psnr,
            keep_metadata=keep_metadata or None,
        )
        return self.encode_bytes(data, options)

    def compress_array(
        self, images: np.ndarray, *, effort: int = DEFAULT_EFFORT, level: int = 0
    ) -> bytes:
        """Codes uint8, uint16 or int16 [images, height, width, 1 or 3] as one file with one header.
        Each 1024 of `level` halve the quantisation step."""
        if level not in range(-MAX_LEVEL, MAX_LEVEL + 1):
            raise FewbitsError(f"the level is {level}; keep it whole, and within ±{MAX_LEVEL}")
        if (
            images.dtype not in (np.uint8, np.uint16, np.int16)
            or images.ndim != 4
            or images.shape[3] not in (1, 3)
        ):
            raise FewbitsError("give uint8, uint16 or int16 [images, height, width, 1 or 3]")
        count, height, width, channels = images.shape
        check_size(count, height, width)
        depth = Depth.of(images) if images.itemsize > 1 else None
        described = Description(count, height, width, channels, int(level), depth=depth)
        header, pixels = self.header_for(Options()), depth.pixels(images) if depth else images
        return LATENTS.code_pixels(self.model, described, pixels, effort).pack(header)

    def decompress_array(self, data: bytes) -> np.ndarray:
        if exact := _exact_codec(header := Header.read(io.BytesIO(data))):
            samples = np.atleast_3d(exact.decompress_array(data))
            if samples.ndim == 3:  # As there, a last axis of up to 4 is channels.
                samples = samples[None] if samples.shape[2] <= 4 else samples[..., None]
            return np.asarray(samples[..., : 3 if samples.shape[3] > 2 else 1])
        body = self.unpack(data)  # It refuses another kind of file, which has no framing.
        pixels = framing_of(header).pixels(self.model, body)
        return depth.samples(pixels) if (depth := body.description.depth) else pixels

    def decode(
        self,
        header: Header,
        source: Source,
        sink: Sink | None,
        name: str = "",
        progress: Progress = quietly,
    ) -> Summary:
        decode = exact.decode if (exact := _exact_codec(header)) else super().decode
        return cast(Summary, decode(header, source, sink, name, progress))

    def unpack(self, data: bytes) -> Body:
        """The part of decoding that is exact, and checked."""
        self.check(header := Header.read(source := io.BytesIO(data)))
        return framing_of(header).unpack(self.model, header, source)
