"""Classical image codecs, each at the settings that give it the most quality for its bits."""

import bisect
import functools
import io
import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from PIL import Image

from fewbits.errors import FewbitsError
from fewbits.evaluation.curves import FULL_RANGE, PHOTO_RANGE, PLAIN_JPEG, Point, bd_rate, points
from fewbits.evaluation.mosaics import from_mosaic, grid, to_mosaic
from fewbits.evaluation.quality import Lossy, measure
from fewbits.evaluation.results import Trial
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.pictures.distortion import mean_squared_error
from fewbits.system.parallel import ordered_map, thread_count

Options = Callable[[int], dict[str, Any]]  # Pillow's, for a quality from 0 to 100


class Format(NamedTuple):
    name: str  # Pillow's
    qualities: Sequence[int]
    settings: Mapping[str, Options]  # All are tried, and the one that does best on a set counts.
    max_side: int = 65500


def _with(**options: object) -> Options:
    return lambda quality: {"quality": quality, **options}


def _flat_jpeg(quality: int) -> dict[str, Any]:
    # The usual tables are made for the eye. For squared error, all frequencies deserve one step.
    table = [round(255 * 0.96**quality)] * 64
    return {"qtables": [table, table], "subsampling": 0, "optimize": True, "progressive": True}


def _jpeg2000(quality: int) -> dict[str, Any]:
    # Pillow's defaults (reversible wavelet, no colour transform) would make it look far worse.
    ratio = 400 * 0.957**quality
    return {"quality_mode": "rates", "quality_layers": [ratio], "irreversible": True, "mct": 1}


_JPEG_QUALITIES = 1, 5, 12, 25, 45, 65, 80, 92
_AVIF_SETTINGS = {
    "tuned": _with(subsampling="4:4:4", advanced={"tune": "psnr"}),
    "default": _with(),
    "tuned for SSIM": _with(subsampling="4:4:4", advanced={"tune": "ssim"}),
    "4:4:4, for SSIM": _with(subsampling="4:4:4"),
}
FORMATS = {
    PLAIN_JPEG: Format("JPEG", _JPEG_QUALITIES, {"default": _with()}),
    "jpeg": Format(
        "JPEG", _JPEG_QUALITIES, {"tuned": _flat_jpeg, "optimised": _with(optimize=True)}
    ),
    "jpeg2000": Format("JPEG2000", (0, 20, 40, 55, 70, 85), {"lossy": _jpeg2000}),
    "webp": Format("WEBP", (0, 8, 30, 60, 80, 92), {"method 6": _with(method=6)}, 16383),
    "avif": Format("AVIF", (0, 15, 32, 48, 62, 78), _AVIF_SETTINGS, 16384),
}


def _on_mosaic(encode: Callable[[np.ndarray], bytes], decode: Callable[[bytes, int], Any]) -> Lossy:
    """`decode` is also given the number of channels."""

    def compress(images: np.ndarray) -> bytes:
        mosaic = to_mosaic(images)
        return encode(mosaic[..., 0] if mosaic.shape[2] == 1 else mosaic)

    return Lossy(
        compress, lambda data, shape: from_mosaic(np.asarray(decode(data, shape[3])), shape)
    )


def _pillow(name: str, options: dict[str, Any]) -> Lossy:
    def encode(pixels: np.ndarray) -> bytes:
        # Only AVIF's encoder reads max_threads. Its bytes differ between one thread and several.
        threads = max(2, thread_count())
        Image.fromarray(pixels).save(out := io.BytesIO(), name, max_threads=threads, **options)
        return out.getvalue()

    def decode(data: bytes, channels: int) -> Image.Image:
        return Image.open(io.BytesIO(data)).convert("L" if channels == 1 else "RGB")

    return _on_mosaic(encode, decode)


def lossy_codec(format: Format, setting: str, quality: int) -> Lossy:
    return _pillow(format.name, format.settings[setting](quality))


def _jpeg_xl(pixels: np.ndarray) -> bytes:
    return bytes(
        imagecodecs.jpegxl_encode(pixels, lossless=True, effort=9, numthreads=thread_count())
    )


LOSSLESS = {
    "png": _pillow("PNG", {"optimize": True}),
    "jpeg-xl": _on_mosaic(_jpeg_xl, lambda data, _: imagecodecs.jpegxl_decode(data)),
}


def fits(format: Format, files: Sequence[np.ndarray]) -> bool:
    return all(max(np.multiply(grid(len(f)), f.shape[1:3])) <= format.max_side for f in files)


def at_size(format: Format, images: np.ndarray, size: int) -> tuple[int, np.ndarray]:
    """The size and pixels at the lowest quality that takes at least `size` bytes: under the
    setting that comes nearest, or if they all come within a tenth, under the best."""

    def attempt(setting: str) -> tuple[int, np.ndarray]:
        @functools.cache
        def encode(quality: int) -> bytes:
            return lossy_codec(format, setting, quality).compress(images)

        too_large = len(encode(0)) >= size  # as it is for digits, which then need no search
        quality = (
            0 if too_large else bisect.bisect_left(range(100), size, key=lambda q: len(encode(q)))
        )
        decoded = lossy_codec(format, setting, quality).decompress(encode(quality), images.shape)
        return len(encode(quality)), decoded

    return min(
        map(attempt, format.settings),
        key=lambda found: (max(found[0], 1.1 * size), mean_squared_error(images, found[1])),
    )


def mean_image(training: Sequence[np.ndarray]) -> Lossy:
    """Zero bits: the training set's mean image, or its mean grey where none has this shape."""

    greys = [image.mean() for image in training]

    @functools.cache
    def mean(shape: tuple[int, ...]) -> np.ndarray:
        alike = [image for image in training if image.shape == shape] or greys
        return np.asarray(np.rint(sum(alike, np.zeros(1)) / len(alike)), np.uint8)

    return Lossy(lambda images: b"", lambda _, shape: np.broadcast_to(mean(shape[1:]), shape))


def trials(
    files: Sequence[np.ndarray],
    loss: str = DEFAULT_LOSS,
    timed: bool = False,
    names: Collection[str] = (*FORMATS, *LOSSLESS),
) -> Iterator[Trial]:
    """Each lossy format at each quality, and each lossless format."""

    def best(name: str) -> list[Trial]:
        if name in LOSSLESS:
            result = measure(LOSSLESS[name], files, loss, timed)
            if result.mse:
                raise FewbitsError(f"{name} did not decode to its input; please report this")
            return [Trial(name, "lossless", None, result)]
        tried = (curve(name, each, files, loss, timed) for each in settings_for(name, loss))
        within = PHOTO_RANGE if loss == DEFAULT_LOSS else FULL_RANGE
        return functools.reduce(functools.partial(_better, within), tried)

    able = [name for name in names if name in LOSSLESS or fits(FORMATS[name], files)]
    return itertools.chain.from_iterable(ordered_map(best, able, 1 if timed else 2))


def settings_for(name: str, loss: str) -> list[str]:
    """Those that are tuned for SSIM cannot win on squared error."""
    return [each for each in FORMATS[name].settings if loss != DEFAULT_LOSS or "SSIM" not in each]


def curve(
    name: str, setting: str, files: Sequence[np.ndarray], loss: str, timed: bool
) -> list[Trial]:
    def trial(quality: int) -> Trial:
        codec = lossy_codec(FORMATS[name], setting, quality)
        return Trial(name, setting, quality, measure(codec, files, loss, timed))

    return list(ordered_map(trial, FORMATS[name].qualities, 1 if timed else 4))


def _better(within: Point, first: list[Trial], second: list[Trial]) -> list[Trial]:
    """Within this range of quality, if both reach it."""
    one, other = (points(trial.result for trial in curve) for curve in (first, second))
    return second if (bd_rate(one, other, within) or bd_rate(one, other) or 0) > 0 else first
