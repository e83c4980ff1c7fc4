"""Gives the built-in exact codec the pictures that the β-VAE would ruin, or code at more cost."""

import dataclasses
import math

import numpy as np

from fewbits import builtin
from fewbits.formats.codec import codec_for
from fewbits.formats.coding import Options
from fewbits.formats.header import Header
from fewbits.formats.methods import BY_NAME
from fewbits.image.codec.description import Description
from fewbits.image.codec.framing import Coded
from fewbits.image.codec.latents import Latents
from fewbits.image.codec.ruin import is_ruined
from fewbits.image.codec.stored import store
from fewbits.image.codec.targets import OutOfRangeError
from fewbits.image.exact.prior import LatentCoder
from fewbits.modelfile import ModelFile
from fewbits.pictures import distortion, profiles
from fewbits.pictures.picture import Picture
from fewbits.rasters import deep
from fewbits.rasters.drawings import is_drawing
from fewbits.system.parallel import Progress, quietly

_SMALL_ERROR = 2 / 255  # of the range
_FINE = 44  # dB, from which a bound on each error can take less than the model
_OVER_DEFLATE = 3  # the most by which the exact codec beats deflate, other than on drawings


class Routed(Latents):
    def compress(
        self,
        model: ModelFile,
        header: Header,
        picture: Picture,
        options: Options,
        progress: Progress = quietly,
    ) -> Coded:
        try:
            lossy = super().compress(model, header, picture, options, progress)
        except OutOfRangeError:
            if options.psnr is not None:
                return _reaching(header, picture, options.psnr, "the model cannot reach that PSNR")
            if exact := _exact_within(header, picture, options.size or 0):
                return exact
            raise
        if exact := _exact_within(header, picture, options.size or len(lossy.data)):
            return exact
        if options.size is None and options.psnr is None:
            beta = float(model.config["beta"])
            if is_ruined(picture.pixels, lossy.pixels(), picture.peak, beta):
                errors = 0, round(_SMALL_ERROR * picture.peak)  # Repeats take less with none.
                reason = "the model cannot represent this picture"
                return min((_bounded(picture, error, reason) for error in errors), key=_size)
        if options.psnr is not None and options.psnr >= _FINE:
            return min(
                lossy, _reaching(header, picture, options.psnr, "that takes less"), key=_size
            )
        return lossy


def _size(coded: Coded) -> int:
    return len(coded.data)


def _exact_within(header: Header, picture: Picture, size: int) -> Coded | None:
    """Icons and drawings can take less with no loss at all."""
    header = dataclasses.replace(header, method=BY_NAME["pixels"])
    stored = store(header, Description.of(picture), picture.pixels, _OVER_DEFLATE * size)
    tried = [Coded(stored, lambda: picture.pixels, "pixels stored exactly")] if stored else []
    if stored or is_drawing(picture.pixels):
        tried.append(_bounded(picture, 0, "that takes no more"))
    fitting = (each for each in tried if len(each.data) <= size)
    return min(fitting, key=_size, default=None)


def _reaching(header: Header, picture: Picture, psnr: float, reason: str) -> Coded:
    # Errors that spread evenly up to n have a mean square of n (n + 1) / 3.
    error = int(math.sqrt(3 * picture.peak**2 * 10 ** (-psnr / 10) + 0.25) - 0.5)
    while True:
        coded = _bounded(picture, error, reason)
        if not error or distortion.psnr(picture.pixels, coded.pixels(), picture.peak) >= psnr:
            return _exact_within(header, picture, len(coded.data)) or coded
        error = error * 3 // 4


def _bounded(picture: Picture, error: int, reason: str) -> Coded:
    codec = codec_for(builtin.load("lossless"), keep_model=False)
    if profiles.is_srgb(picture.profile):
        picture = dataclasses.replace(picture, profile=b"", tags={**picture.tags, b"sRGB": b"\0"})
    options = Options(max_error=error, keep_metadata=bool(picture.notes))
    data = codec.encode_bytes(deep.write(picture, ""), options)

    def pixels() -> np.ndarray:
        decoded = deep.read(codec.decompress(data))
        if not picture.depth:
            return decoded.pixels
        return picture.depth.pixels((decoded.depth or picture.depth).samples(decoded.pixels))

    return Coded(data, pixels, f"{f'within {error}' if error else 'exact'}, as {reason}")


ROUTED = Routed(LatentCoder)
