"""A picture, whatever file it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from fewbits.errors import FewbitsError

MAX_PIXELS = 80_000_000
MAX_SIDE = 65535
MAX_PROFILE = 1 << 22
# The PNG chunks that say how to show or print a picture, with their sizes.
TAGS = {b"gAMA": 4, b"cHRM": 32, b"cICP": 4, b"mDCV": 24, b"cLLI": 8, b"pHYs": 9}
Tags = Mapping[bytes, bytes]


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: np.ndarray  # uint8 [height, width, 1 or 3]
    alpha: np.ndarray | None = None  # uint8 [height, width]
    profile: bytes = b""  # ICC
    tags: Tags = field(default_factory=dict)  # of TAGS, in PNG's form for every format


def check_size(count: int, height: int, width: int) -> None:
    if not (count and height and width):
        raise FewbitsError("the image is empty")
    if max(height, width) > MAX_SIDE or count * max(height, 8) * max(width, 8) > MAX_PIXELS:
        raise FewbitsError(
            f"{count * height * width:,} pixels ({width}×{height}) is past the limit of "
            f"{MAX_PIXELS:,} and {MAX_SIDE:,} a side; scale it down or cut it up"
        )
