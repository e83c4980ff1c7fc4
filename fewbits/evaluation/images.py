"""The compression test of an image model."""

from collections.abc import Sequence

import numpy as np

from fewbits.evaluation import latents, quality
from fewbits.evaluation.exhibit import exhibit
from fewbits.evaluation.results import Estimates, ImageResult
from fewbits.image.codec.api import ImageCodec
from fewbits.image.codec.tiles import TiledVAE
from fewbits.image.limits import DEFAULT_EFFORT
from fewbits.pictures import distortion


def as_lossy(codec: ImageCodec, effort: int = DEFAULT_EFFORT, level: int = 0) -> quality.Lossy:
    return quality.Lossy(
        lambda pixels: codec.compress_array(pixels, effort=effort, level=level),
        lambda data, _: codec.decompress_array(data),
    )


def measure(
    codec: ImageCodec, files: Sequence[np.ndarray], effort: int, with_exhibit: bool
) -> ImageResult:
    """Real rate and quality, beside the model's estimates."""
    tiled, trips, estimates, shown = codec.model.part(TiledVAE), [], [], None
    for pixels in files:
        trip = quality.round_trip(as_lossy(codec, effort), pixels)
        body = codec.unpack(trip.coded)
        bits, area = latents.bits(tiled, body.values), pixels[..., 0].size
        noisy_rate, noisy_error = latents.noisy_estimate(tiled, pixels)
        rates = (
            np.array([bits.sum(), 8 * sum(map(len, body.payloads)), *bits.sum((0, 1, 2))]) / area
        )
        estimates.append([noisy_rate, distortion.decibels(noisy_error), *rates])
        trips.append(quality.judge(pixels, trip))
        if with_exhibit and shown is None:
            shown = exhibit(tiled, pixels, trip, body.values, bits)
    real, weights = quality.average(trips, files), [len(pixels) for pixels in files]
    noisy_bpp, noisy_psnr, bpp, payload_bpp, *channels = np.average(estimates, 0, weights).tolist()
    return ImageResult(
        real,
        Estimates(noisy_bpp, noisy_psnr, bpp, payload_bpp, channels),
        loss=real.mse * tiled.vae.channels / tiled.vae.beta + real.bpp,
        single_file_bytes=len(codec.compress_array(files[0][:1], effort=0)),
        exhibit=shown,
    )
