"""A close look at one file: the original, ours, JPEG and WebP at our size, and our bits."""

import base64

import numpy as np

from fewbits.evaluation import image_baselines, latents
from fewbits.evaluation.image_baselines import FORMATS
from fewbits.evaluation.mosaics import to_mosaic
from fewbits.evaluation.quality import Trip
from fewbits.evaluation.results import Crop, Exhibit
from fewbits.image.codec.tiles import TiledVAE
from fewbits.pictures import distortion, writing
from fewbits.pictures.picture import Picture

_SHOWN = 224, 280  # height and width


def exhibit(
    tiled: TiledVAE, pixels: np.ndarray, trip: Trip, z: np.ndarray, bits: np.ndarray
) -> Exhibit:
    versions = {"original": (pixels.size, pixels), "fewbits": (len(trip.coded), trip.decoded)}
    for name in ("jpeg", "webp"):
        if image_baselines.fits(FORMATS[name], [pixels]):
            versions[name] = image_baselines.at_size(FORMATS[name], pixels, len(trip.coded))
    crops = [
        Crop(name, size, distortion.psnr(pixels, images), _crop(images))
        for name, (size, images) in versions.items()
    ]
    cost, transform = bits.sum(axis=3, keepdims=True), tiled.vae.transform
    shades = np.rint(cost / max(cost.max(), 1) * 255).astype(np.uint8)
    rows, columns = (
        ((np.arange(side) - transform.margin // 2) // transform.stride).clip(0, count - 1)
        for side, count in zip(pixels.shape[1:3], cost.shape[1:3], strict=True)
    )
    mismatch, told = (each * z.size / pixels[..., 0].size for each in latents.calibration(tiled, z))
    return Exhibit(crops, _crop(shades[:, rows][:, :, columns]), float(cost.max()), mismatch, told)


def _crop(images: np.ndarray) -> str:
    """The middle of a photograph, or the corner of a mosaic, as base64 PNG."""
    canvas, (height, width) = to_mosaic(images), _SHOWN
    top, left = (np.subtract(canvas.shape[:2], _SHOWN) // 2).clip(0) * (len(images) == 1)
    png = writing.write(Picture(canvas[top : top + height, left : left + width]))
    return base64.b64encode(png).decode()
