"""Files of which Pillow would give us only a part, and say nothing."""

from typing import Any

from PIL import ExifTags, TiffImagePlugin

from fewbits.errors import FewbitsError
from fewbits.pictures import headers

_TAG = ExifTags.Base
_REDUCED = 1  # in NewSubfileType


class DeepError(FewbitsError):
    """Pillow would keep only 8 bits."""


def refuse_partial(image: Any, data: bytes) -> None:
    if image.format == "TIFF" and _is_preview(image, data):
        raise FewbitsError(
            "this is a camera's RAW file or the like, of which only a preview can be read; "
            "develop it to a PNG or JPEG"
        )
    if (count := frame_count(image)) > 1:
        raise FewbitsError(f"the file has {count} frames or pages; save each as an image")
    if _is_signed(image, data):
        raise DeepError("its samples are signed, or floats; save it with 8 bits for this")
    if (bits := depth(image, data)) > 8:
        raise DeepError(f"it has {bits}-bit samples; scale it to 8 bits for this")
    if image.format == "TIFF" and 0 in image.tag_v2.get(_TAG.ExtraSamples, ()):
        raise FewbitsError("it has a channel besides colour and alpha; save that as its own image")


def _is_preview(image: Any, data: bytes) -> bool:
    tags = image.tag_v2
    if (
        _TAG.DNGVersion in tags
        or data[8:10] == b"CR"
        or tags.get(_TAG.NewSubfileType, 0) & _REDUCED
    ):
        return True
    for offset in tags.get(_TAG.SubIFDs, ()):  # A pyramid's smaller copies may be left behind.
        child = TiffImagePlugin.ImageFileDirectory_v2(data[: 16 if data[2] == 43 else 8])
        image.fp.seek(offset)
        child.load(image.fp)
        if not child.get(_TAG.NewSubfileType, 0) & _REDUCED:
            return True
    return False


def frame_count(image: Any) -> int:
    if image.format == "MPO":  # Previews and maps are not frames, but a stereo pair's views are.
        kinds = [entry["Attribute"]["MPType"] for entry in image.mpinfo[0xB002]]
        return 1 + sum(kind.startswith("Multi-Frame") for kind in kinds[1:])
    return int(getattr(image, "n_frames", 1))


def _is_signed(image: Any, data: bytes) -> bool:
    if image.format == "TIFF":
        return set(image.tag_v2.get(_TAG.SampleFormat, [1])) != {1}
    if image.format == "JPEG2000":
        return max(headers.jpeg2000_depths(data)) >= 128
    return bool(image.mode == "F")


def depth(image: Any, data: bytes) -> int:
    match image.format:
        case "PNG":
            return headers.png_chunks(data)[b"IHDR"][8]
        case "TIFF":
            palette = image.tag_v2.get(_TAG.ColorMap, ())  # Bytes are widened in either way.
            deep = any(colour % 256 and colour % 257 for colour in palette)
            return 16 if deep else int(max(image.tag_v2.get(_TAG.BitsPerSample, [1])))
        case "JPEG2000":
            return (max(headers.jpeg2000_depths(data)) & 127) + 1
        case "HEIF":
            return int(image.info["bit_depth"])
        case "AVIF":
            flags = dict(reversed(headers.heif_properties(data)))[b"av1C"][2]
            return 12 if flags & 0x20 else 10 if flags & 0x40 else 8
        case "PPM":
            options = image.tile[0].args  # They end with the largest value, unless it is 2ⁿ − 1.
            usual = 65535 if image.mode == "I" else 255
            return (options[-1] if isinstance(options[-1], int) else usual).bit_length()
    return 8
