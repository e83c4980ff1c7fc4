"""The image codec: a picture to a .fewb file, and back to a similar picture."""

import dataclasses
import functools
import zlib
from typing import BinaryIO

import numpy as np

from fewbits.base.errors import FewbitsError, FormatError
from fewbits.base.modelfile import ModelFile
from fewbits.base.parallel import Progress, quietly
from fewbits.formats import container
from fewbits.formats.codec import Codec
from fewbits.formats.container import Header
from fewbits.image import body, targets
from fewbits.image.body import Description
from fewbits.image.model import ImageModel
from fewbits.image.rounding import DEFAULT_EFFORT, MAX_EFFORT
from fewbits.pictures import distortion, reading, writing
from fewbits.pictures.picture import MAX_PROFILE, Picture, check_size


class ImageCodec(Codec):
    def __init__(self, file: ModelFile, keep_model: bool = True) -> None:
        super().__init__(file, keep_model)
        self.model = ImageModel(file)

    def compress(
        self,
        data: bytes | Picture,
        *,
        effort: int = DEFAULT_EFFORT,
        size: int | None = None,
        psnr: float | None = None,
        embed_model: bool = False,
        progress: Progress = quietly,
    ) -> bytes:
        """Codes an image file's content, with loss. `size` (bytes) or `psnr` (dB) sets a target."""
        picture = data if isinstance(data, Picture) else reading.read(data)
        pixels = self._checked(picture.pixels[None], effort)
        description = dataclasses.replace(
            Description.of(pixels),
            tags=picture.tags,
            profile=picture.profile and zlib.compress(picture.profile, 9, wbits=-15),
            alpha=b"" if picture.alpha is None else body.pack_samples(picture.alpha),
        )
        header = self._header("latents", embed_model)

        @functools.cache
        def encode(level: int) -> bytes:
            at_level = dataclasses.replace(description, level=level)
            lossy = self._encode(header, at_level, pixels, effort, progress)
            # Icons and flat drawings can be smaller with no loss at all.
            if stored := body.pack_samples(pixels[0], len(lossy)):
                exact = dataclasses.replace(header, method="pixels")
                return min(_pack(exact, description, [stored], pixels), lossy, key=len)
            return lossy

        def measure(level: int) -> float:
            z = self.model.analyse(self._widened(pixels), level, effort, progress)
            decoded = self._pixels(z, dataclasses.replace(description, level=level))
            return distortion.psnr(pixels, decoded)

        if size is not None and psnr is not None:
            raise FewbitsError("a size and a PSNR cannot both be met; give one of them")
        if size is not None:
            return encode(targets.reach_size(lambda level: len(encode(level)), size))
        try:
            return encode(0 if psnr is None else targets.reach_psnr(measure, psnr))
        except targets.OutOfRangeError:
            if self.open(finest := encode(body.MAX_LEVEL))[0].method == "pixels":
                return finest
            raise

    def decompress(self, data: bytes, format: str = "png") -> bytes:
        """The decoded picture as an image file: png, tiff, webp, jpg or bmp."""
        return writing.write(self.decode(*self.open(data)), writing.format_for(f"_.{format}"))

    def compress_array(
        self, images: np.ndarray, *, effort: int = DEFAULT_EFFORT, level: int = 0
    ) -> bytes:
        """Codes uint8 [images, height, width, 1 or 3] as one file with one header. Each 1024 of
        `level` halve the quantisation step."""
        if abs(level) > body.MAX_LEVEL:
            raise FewbitsError(f"the level is {level}; keep it within ±{body.MAX_LEVEL}")
        pixels = self._checked(images, effort)
        return self._encode(
            self._header("latents", False), Description.of(pixels, level), pixels, effort
        )

    def decompress_array(self, data: bytes) -> np.ndarray:
        return self.decode_array(*self.open(data))[1]

    def decode(self, header: Header, source: BinaryIO) -> Picture:
        description, pixels = self.decode_array(header, source)
        if len(pixels) > 1:
            raise FewbitsError(
                f"the file holds {len(pixels)} images; read it with decompress_array"
            )
        alpha = description.alpha
        return Picture(
            pixels[0],
            body.unpack_samples(alpha, pixels.shape[1:3]) if alpha else None,
            body.inflate(description.profile, MAX_PROFILE),
            description.tags,
        )

    def decode_array(self, header: Header, source: BinaryIO) -> tuple[Description, np.ndarray]:
        described, _, values = self.unpack(header, source)
        return described, values if header.method == "pixels" else self._pixels(values, described)

    def unpack(
        self, header: Header, source: BinaryIO
    ) -> tuple[Description, list[bytes], np.ndarray]:
        """A body's description, its payloads, and the checked latents or pixels that they hold."""
        self.check(header)
        described = Description.read(source)
        count, height, width, channels = described.shape
        if channels > self.model.vae.channels:
            raise FormatError.damaged("it claims colour from a grey model")
        shape, stored = self.model.latent_shape(count, height, width), header.method == "pixels"
        pieces = 1 if stored else len(self.model.strips(shape))
        payloads = [container.read_sized(source, body.MAX_PAYLOAD) for _ in range(pieces)]
        checksum = container.read_exactly(source, 4)
        container.expect_end(source)
        if stored:
            values = body.unpack_samples(payloads[0], (count * height, width, channels))
            values = values.reshape(count, height, width, channels)
        else:
            values = self.model.decode(payloads, shape)
        container.verify(described.checksum(header, values), checksum)
        return described, payloads, values

    def _checked(self, pixels: np.ndarray, effort: int) -> np.ndarray:
        if pixels.dtype != np.uint8 or pixels.ndim != 4 or pixels.shape[3] not in (1, 3):
            raise FewbitsError("give images as uint8 [images, height, width, 1 or 3]")
        if effort not in range(MAX_EFFORT + 1):
            raise FewbitsError(f"the effort is {effort}; use 0 to {MAX_EFFORT}")
        check_size(*pixels.shape[:3])
        if pixels.shape[3] > self.model.vae.channels:
            raise FewbitsError(
                "the image has colour and the model is grey; use a model trained on colour images"
            )
        return pixels

    def _widened(self, pixels: np.ndarray) -> np.ndarray:
        return np.broadcast_to(pixels, (*pixels.shape[:3], self.model.vae.channels))

    def _encode(
        self,
        header: Header,
        description: Description,
        pixels: np.ndarray,
        effort: int,
        progress: Progress = quietly,
    ) -> bytes:
        z = self.model.analyse(self._widened(pixels), description.level, effort, progress)
        return _pack(header, description, self.model.encode(z), z)

    def _pixels(self, z: np.ndarray, described: Description) -> np.ndarray:
        return self.model.synthesise(
            z, described.level, described.height, described.width, described.channels
        )


def _pack(
    header: Header, description: Description, payloads: list[bytes], values: np.ndarray
) -> bytes:
    checksum = container.pack_checksum(description.checksum(header, values))
    return b"".join([header.pack(), description.pack(), *map(container.sized, payloads), checksum])
