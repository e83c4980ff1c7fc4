"""The compression test of an image model."""

import io
from collections.abc import Sequence

import numpy as np

from fewbits.evaluation import latents, quality
from fewbits.evaluation.exhibit import exhibit
from fewbits.evaluation.results import Estimates, ImageResult
from fewbits.formats.header import Header
from fewbits.formats.methods import BY_NAME
from fewbits.image.codec.description import Description
from fewbits.image.codec.floating import FLOAT_LATENTS
from fewbits.image.codec.framing import Body
from fewbits.image.codec.latents import LATENTS, Latents
from fewbits.image.codec.tiles import TiledVAE
from fewbits.image.limits import DEFAULT_EFFORT
from fewbits.image.losses import loss_named
from fewbits.modelfile import ModelFile
from fewbits.pictures import distortion


def _coding(model: ModelFile) -> Latents:
    return LATENTS if model.portable else FLOAT_LATENTS


def unpack(model: ModelFile, data: bytes) -> Body:
    return _coding(model).unpack(model, Header.read(source := io.BytesIO(data)), source)


def as_lossy(model: ModelFile, effort: int = DEFAULT_EFFORT, level: int = 0) -> quality.Lossy:
    """Whole files, as `compress_array` writes them. A model that is not portable gets the same
    header, so that its sizes compare."""
    coding, header = _coding(model), Header(BY_NAME["latents"], model.id)

    def compress(pixels: np.ndarray) -> bytes:
        count, height, width, channels = pixels.shape
        described = Description(count, height, width, channels, level)
        return coding.code_pixels(model, described, pixels, effort).pack(header)

    return quality.Lossy(compress, lambda data, _: coding.pixels(model, unpack(model, data)))


def estimate(model: ModelFile, z: np.ndarray) -> np.ndarray:
    """Bits for each latent."""
    return latents.bits(model.part(TiledVAE), z, model.part(_coding(model).coder).strips(z.shape))


def measure(
    model: ModelFile, files: Sequence[np.ndarray], effort: int, with_exhibit: bool
) -> ImageResult:
    """Real rate and quality, beside the model's estimates."""
    tiled, results, estimates, shown = model.part(TiledVAE), [], [], None
    vae = tiled.vae
    for pixels in files:
        body = unpack(model, coded := as_lossy(model, effort).compress(pixels))
        trip = quality.Trip(coded, _coding(model).pixels(model, body))
        bits, area = estimate(model, body.values), pixels[..., 0].size
        noisy_rate, noisy_error = latents.noisy_estimate(tiled, pixels)
        rates = (
            np.array([bits.sum(), 8 * sum(map(len, body.payloads)), *bits.sum((0, 1, 2))]) / area
        )
        estimates.append([noisy_rate, distortion.decibels(noisy_error), *rates])
        results.append(quality.judge(pixels, trip, vae.loss_name))
        if with_exhibit and shown is None:
            shown = exhibit(tiled, pixels, trip, body.values, bits)
    real, weights = (
        quality.average(results, files, vae.loss_name),
        [len(pixels) for pixels in files],
    )
    noisy_bpp, noisy_psnr, bpp, payload_bpp, *channels = np.average(estimates, 0, weights).tolist()
    return ImageResult(
        real,
        Estimates(noisy_bpp, noisy_psnr, bpp, payload_bpp, channels),
        loss=real.distortion * loss_named(vae.loss_name).weight * vae.channels / vae.beta
        + real.bpp,
        single_file_bytes=len(as_lossy(model, 0).compress(files[0][:1])),
        exhibit=shown,
    )
