"""Classical lossless image codecs. JPEG-LS has an error bound of its own, and the others get one
by coding rounded samples."""

import io
from collections.abc import Callable
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image

from fewbits.evaluation.exact import Exact
from fewbits.evaluation.mosaics import from_mosaic, to_mosaic
from fewbits.system.parallel import thread_count

_WEBP_SIDE, _JPEG_LS_SIDE, _JPEG_LS_ERROR = 16383, 65535, 127
_OFFSET = 2  # bytes that hold the lowest of signed samples


def _on_mosaic(
    encode: Callable[[np.ndarray, int], Any],
    decode: Callable[[bytes], np.ndarray],
    fits: Callable[[np.ndarray], bool] = lambda mosaic: True,
    rounds: bool = True,
) -> Exact:
    def steps(images: np.ndarray, error: int) -> np.ndarray:
        """For each channel; alpha stays exact."""
        colours = 3 if images.shape[3] > 2 else 1
        return np.where(np.arange(images.shape[3]) < colours, 2 * error * rounds + 1, 1).astype(
            np.int32
        )

    def compress(images: np.ndarray, error: int) -> bytes:
        signed, step = images.dtype.kind == "i", steps(images, error)
        low = int(images.min()) * signed
        if signed or (step > 1).any():
            images = ((images + (step // 2 - low)) // step).astype(f"u{images.itemsize}")
        mosaic = to_mosaic(images)
        coded = encode(
            np.ascontiguousarray(mosaic[..., 0] if mosaic.shape[2] == 1 else mosaic), error
        )
        return low.to_bytes(_OFFSET * signed, signed=True) + bytes(coded)

    def decompress(data: bytes, like: np.ndarray, error: int) -> np.ndarray:
        start, step = _OFFSET * (like.dtype.kind == "i"), steps(like, error)
        mosaic = np.atleast_3d(decode(data[start:]))
        if mosaic.shape[2] != like.shape[3]:  # A format may widen grey, or drop an opaque alpha.
            mosaic = np.asarray(
                Image.fromarray(mosaic).convert(["L", "LA", "RGB", "RGBA"][like.shape[3] - 1])
            )
        images = from_mosaic(mosaic, like.shape)
        return (
            images * step + int.from_bytes(data[:start], signed=True) if start or error else images
        )

    return Exact(compress, decompress, lambda images: fits(to_mosaic(images)))


def _png(samples: np.ndarray, error: int) -> bytes:
    """With a palette too, where one holds every colour."""
    tried = [bytes(imagecodecs.png_encode(samples, level=9))]
    if (
        samples.itemsize == 1
        and (image := Image.fromarray(samples)).mode in ("L", "RGB")
        and (colours := image.getcolors())
    ):
        indexed = image.convert("RGB").quantize(len(colours), dither=Image.Dither.NONE)
        if np.array_equal(np.asarray(indexed.convert(image.mode)), samples):
            indexed.save(out := io.BytesIO(), "PNG", optimize=True)
            tried.append(out.getvalue())
    return min(tried, key=len)


def _webp(samples: np.ndarray, error: int) -> bytes:
    """Quality 100 takes fifty times as long, for under 1%."""
    Image.fromarray(samples).save(
        out := io.BytesIO(), "WEBP", lossless=True, exact=True, method=6, quality=99
    )
    return out.getvalue()


def jpeg_xl(effort: int) -> Exact:
    return _on_mosaic(
        lambda samples, _: imagecodecs.jpegxl_encode(
            samples, lossless=True, effort=effort, numthreads=thread_count()
        ),
        lambda data: imagecodecs.jpegxl_decode(data, numthreads=thread_count()),
    )


BASELINES = {
    "png": _on_mosaic(_png, imagecodecs.png_decode),
    "webp": _on_mosaic(
        _webp,
        imagecodecs.webp_decode,
        lambda mosaic: mosaic.itemsize == 1 and max(mosaic.shape) <= _WEBP_SIDE,
    ),
    "jpeg-ls": _on_mosaic(
        lambda samples, error: imagecodecs.jpegls_encode(
            samples, min(error, _JPEG_LS_ERROR), out=2 * samples.nbytes + 4096
        ),
        imagecodecs.jpegls_decode,
        lambda mosaic: mosaic.shape[2] != 2 and max(mosaic.shape) <= _JPEG_LS_SIDE,
        rounds=False,
    ),
    "jpeg-xl": jpeg_xl(9),
}
