"""A data set after its split: a file for each part, and split.json to describe them."""

import json
import struct
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

TRAIN, VALIDATION, TEST = PARTS = "train", "validation", "test"
_IMAGE = struct.Struct("<2I2H")  # a stored image's height, width, channels and type; then pixels
_TYPES = [np.dtype(name) for name in ("u1", "<u2", "<i2")]
_RUNS = 8


@dataclass(frozen=True)
class DataSet:
    digest: str  # of the data as it was read
    starter: bool  # whether it is all public data that came with the project
    sizes: dict[str, int]  # bytes or images in PARTS, and then in each out-of-distribution set


@dataclass(frozen=True)
class Parts:
    folder: Path
    data: DataSet

    def path(self, name: str) -> Path:
        return self.folder / f"{list(self.data.sizes).index(name)}.bin"

    @property
    def held_out(self) -> list[str]:
        return [name for name, size in self.data.sizes.items() if size and name != TRAIN]

    def text(self, name: str, limit: int) -> bytes:
        return read_spread(self.path(name), limit)

    def images(self, name: str) -> list[np.ndarray]:
        """Each as [height, width, channels]."""
        data, at, images = np.fromfile(self.path(name), np.uint8), 0, []
        while at < len(data):
            *shape, kind = _IMAGE.unpack_from(data.data, at)
            images.append(np.ndarray(shape, _TYPES[kind], data, at + _IMAGE.size))
            at += _IMAGE.size + images[-1].nbytes
        return images

    def save(self) -> Parts:
        (self.folder / "split.json").write_text(json.dumps(asdict(self.data), indent=2))
        sizes = (f"{name!r} {size:,}" for name, size in self.data.sizes.items())
        print(f"Split: {', '.join(sizes)}", file=sys.stderr)
        return self

    @classmethod
    def load(cls, folder: Path) -> Parts:
        return cls(folder, DataSet(**json.loads((folder / "split.json").read_text())))


def pack_image(image: np.ndarray) -> bytes:
    return _IMAGE.pack(*image.shape, _TYPES.index(image.dtype)) + image.tobytes()


def random_window(image: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    top, left = (rng.integers(n - side) if n > side else 0 for n in image.shape[:2])
    return image[top : top + side, left : left + side]


def read_spread(path: Path, limit: int) -> bytes:
    """The whole file, or `limit` bytes of it in a few evenly spread runs."""
    size = path.stat().st_size
    if size <= limit:
        return path.read_bytes()
    with path.open("rb") as file:
        pieces = []
        for run in range(_RUNS):
            file.seek(run * size // _RUNS)
            pieces.append(file.read((limit + run) // _RUNS))
        return b"".join(pieces)
