"""The compression test of an image model."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from fewbits.evaluation import image_baselines, latents, quality
from fewbits.evaluation.image_baselines import FORMATS, to_mosaic
from fewbits.image.codec import ImageCodec
from fewbits.image.rounding import DEFAULT_EFFORT
from fewbits.pictures import distortion, writing
from fewbits.pictures.picture import Picture

_EXHIBIT = 224, 280  # the height and width of the crop that the report shows


def as_lossy(codec: ImageCodec, effort: int = DEFAULT_EFFORT, level: int = 0) -> quality.Lossy:
    return quality.Lossy(
        lambda pixels: codec.compress_array(pixels, effort=effort, level=level),
        lambda data, _: codec.decompress_array(data),
    )


def measure(
    codec: ImageCodec, files: Sequence[np.ndarray], effort: int, exhibit: bool
) -> dict[str, Any]:
    """Real rate and quality, beside the model's estimates."""
    model, estimates, details = codec.model, [], dict[str, Any]()

    def compress(pixels: np.ndarray) -> bytes:
        coded = codec.compress_array(pixels, effort=effort)
        _, payloads, z = codec.unpack(*codec.open(coded))  # checks z against the encoder's CRC
        payload_bytes = sum(map(len, payloads))
        bits, area = latents.bits(model, z), pixels[..., 0].size
        noisy_rate, noisy_error = latents.noisy_estimate(model, pixels)
        rates = [bits.sum() / area, noisy_rate, 8 * payload_bytes / area]
        estimates.append([*rates, distortion.decibels(noisy_error), *bits.sum((0, 1, 2)) / area])
        if exhibit and not details:
            per_latent = latents.calibration(model, z)
            details.update(
                {f"{key}_bpp": value * z.size / area for key, value in per_latent.items()}
            )
            details["exhibit"] = _exhibit(codec, pixels, coded, bits)
        return coded

    row = quality.measure(as_lossy(codec, effort)._replace(compress=compress), files)
    means = np.average(estimates, axis=0, weights=[len(pixels) for pixels in files]).tolist()
    row |= zip(("estimated_bpp", "noisy_bpp", "payload_bpp", "noisy_psnr"), means, strict=False)
    row["loss"] = row["mse"] * model.vae.channels / model.vae.beta + row["bpp"]  # (D + βR) / β
    row["single_file_bytes"] = len(codec.compress_array(files[0][:1], effort=0))
    return row | details | {"channel_bpp": means[4:]}


def _exhibit(
    codec: ImageCodec, pixels: np.ndarray, coded: bytes, bits: np.ndarray
) -> dict[str, Any]:
    """Crops of the first file: the original, ours, JPEG and WebP at our size, and our bits."""
    versions = {
        "original": (pixels.size, pixels),
        "fewbits": (len(coded), codec.decompress_array(coded)),
    }
    for name in ("jpeg", "webp"):
        if image_baselines.fits(FORMATS[name], [pixels]):
            versions[name] = image_baselines.at_size(FORMATS[name], pixels, len(coded))
    cost, transform = bits.sum(axis=3, keepdims=True), codec.model.vae.transform
    shades = np.rint(cost / max(cost.max(), 1) * 255).astype(np.uint8)
    rows, columns = (
        ((np.arange(side) - transform.margin // 2) // transform.stride).clip(0, count - 1)
        for side, count in zip(pixels.shape[1:3], cost.shape[1:3], strict=True)
    )
    return {
        "pictures": [
            {
                "name": name,
                "bytes": size,
                "psnr": distortion.psnr(pixels, images),
                "png": _crop(images),
            }
            for name, (size, images) in versions.items()
        ],
        "map": _crop(shades[:, rows][:, :, columns]),
        "peak_bits": float(cost.max()),
    }


def _crop(images: np.ndarray) -> str:
    """The middle of a photograph, or the corner of a mosaic, as base64 PNG."""
    canvas, (height, width) = to_mosaic(images), _EXHIBIT
    top, left = (np.subtract(canvas.shape[:2], _EXHIBIT) // 2).clip(0) * (len(images) == 1)
    png = writing.write(Picture(canvas[top : top + height, left : left + width]))
    return base64.b64encode(png).decode()
