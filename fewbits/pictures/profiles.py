"""ICC profiles: applying one, and making one that says what a picture's tags say."""

import contextlib
import functools
import io
import struct

import numpy as np
from PIL import Image, ImageCms

from fewbits.pictures.picture import Picture

UNIT = 100_000  # of gAMA and cHRM
SRGB_GAMMA = 1 / 2.2
# x and y of white, red, green and blue.
SRGB = 0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06
ADOBE_RGB = 0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06
_PRIMARIES = {  # by their codes in H.273
    1: SRGB,
    5: (0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
_SIGNAL = np.linspace(0, 1, 256)
_BT_709 = np.where(_SIGNAL < 0.081, _SIGNAL / 4.5, ((_SIGNAL + 0.099) / 1.099) ** (1 / 0.45))
_LIGHT = dict.fromkeys((1, 6, 14, 15), _BT_709) | {  # likewise; HDR's curves fit no profile
    4: _SIGNAL**2.2,
    8: _SIGNAL,
    13: np.where(_SIGNAL < 0.04045, _SIGNAL / 12.92, ((_SIGNAL + 0.055) / 1.055) ** 2.4),
}


def to_srgb(image: Image.Image, profile: bytes) -> Image.Image:
    """As in a viewer, a profile that cannot be used counts as none."""
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):
            source, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    return image.convert("RGB")


@functools.lru_cache(8)
def is_srgb(profile: bytes) -> bool:
    """Whether it moves no colour by more than a level. There are dozens of such profiles."""
    if profile[16:20] != b"RGB ":
        return False
    levels = np.array([0, 3, 8, 16, *range(30, 256, 25)], np.uint8)
    colours = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(1, -1, 3)
    try:
        there = ImageCms.profileToProfile(
            Image.fromarray(colours), io.BytesIO(profile), ImageCms.createProfile("sRGB")
        )
    except ImageCms.PyCMSError:
        return False
    return bool(np.abs(np.subtract(np.asarray(there), colours, dtype=int)).max() <= 1)


@functools.cache
def srgb_profile() -> bytes:
    """With a fixed date, so that a decoded file is the same each time."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + profile[36:]


def profile_for(picture: Picture) -> bytes:
    """Nothing if no profile can say the same."""
    import imagecodecs

    if codes := picture.tags.get(b"cICP"):
        if codes[0] not in _PRIMARIES or codes[1] not in _LIGHT or codes[2:] != b"\0\1":
            return b""
        points, light = np.array(_PRIMARIES[codes[0]]), _LIGHT[codes[1]]
    elif picture.profile:
        return picture.profile
    else:
        points = np.frombuffer(picture.tags.get(b"cHRM", b""), ">u4") / UNIT
        gamma = int.from_bytes(picture.tags.get(b"gAMA", b"")) / UNIT
        points = points if points.any() else np.array(SRGB)
        light = _SIGNAL ** (1 / gamma) if gamma else _LIGHT[13]
    with contextlib.suppress(imagecodecs.CmsError):
        return bytes(
            imagecodecs.cms_profile(
                "gray" if picture.pixels.shape[2] == 1 else "rgb",
                whitepoint=[*points[:2], 1],
                primaries=np.insert(points[2:], [2, 4, 6], 1).tolist(),
                transferfunction=np.rint(65535 * light).astype(np.uint16),
            )
        )
    return b""
