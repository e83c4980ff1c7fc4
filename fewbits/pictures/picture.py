"""A picture, whatever file it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fewbits.errors import FewbitsError

MAX_PIXELS = 80_000_000
MAX_SIDE = 65535
MAX_PROFILE = 1 << 22
# The PNG chunks that say how to show or print a picture, with their sizes.
TAGS = {b"gAMA": 4, b"cHRM": 32, b"cICP": 4, b"mDCV": 24, b"cLLI": 8, b"pHYs": 9}
Tags = Mapping[bytes, bytes]


class Depth(NamedTuple):
    """The range that a picture's 16-bit samples span. Its pixels count up from the lowest."""

    low: int
    peak: int  # the highest pixel, and at least 1
    signed: bool

    @classmethod
    def of(cls, samples: np.ndarray) -> Depth:
        low = min(int(samples.min()), int(np.iinfo(samples.dtype).max) - 1)
        return cls(low, max(int(samples.max()) - low, 1), samples.dtype.kind == "i")

    def pixels(self, samples: np.ndarray) -> np.ndarray:
        return np.asarray(samples.view(np.uint16) - np.uint16(self.low % 65536))

    def samples(self, pixels: np.ndarray) -> np.ndarray:
        moved = np.asarray(pixels + np.uint16(self.low % 65536))
        return moved.view(np.int16 if self.signed else np.uint16)


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: np.ndarray  # uint8 [height, width, 1 or 3]; uint16 if it has a depth
    alpha: np.ndarray | None = None  # the same [height, width]
    profile: bytes = b""  # ICC
    tags: Tags = field(default_factory=dict)  # of TAGS, in PNG's form for every format
    depth: Depth | None = None
    notes: Sequence[tuple[bytes, bytes]] = ()  # EXIF and XMP as PNG's chunks, if they are wanted

    @property
    def peak(self) -> int:
        return self.depth.peak if self.depth else 255


def check_size(count: int, height: int, width: int) -> None:
    if not (count and height and width):
        raise FewbitsError("the image is empty")
    if max(height, width) > MAX_SIDE or count * max(height, 8) * max(width, 8) > MAX_PIXELS:
        raise FewbitsError(
            f"{count * height * width:,} pixels ({width}×{height}) is past the limit of "
            f"{MAX_PIXELS:,} and {MAX_SIDE:,} a side; scale it down or cut it up"
        )
