"""A data set after its split: a file for each part, and split.json to describe them."""

import json
import math
import struct
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

TRAIN, VALIDATION, TEST = PARTS = "train", "validation", "test"
_IMAGE = struct.Struct("<3I")  # a stored image's height, width and channels; its pixels follow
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
        """Each as uint8 [height, width, 1 or 3]."""
        data, at, images = np.fromfile(self.path(name), np.uint8), 0, []
        while at < len(data):
            shape, at = _IMAGE.unpack_from(data.data, at), at + _IMAGE.size
            images.append(data[at : at + math.prod(shape)].reshape(shape))
            at += math.prod(shape)
        return images

    def save(self) -> "Parts":
        (self.folder / "split.json").write_text(json.dumps(asdict(self.data), indent=2))
        sizes = (f"{name!r} {size:,}" for name, size in self.data.sizes.items())
        print(f"Split: {', '.join(sizes)}", file=sys.stderr)
        return self

    @classmethod
    def load(cls, folder: Path) -> "Parts":
        return cls(folder, DataSet(**json.loads((folder / "split.json").read_text())))


def pack_image(image: np.ndarray) -> bytes:
    return _IMAGE.pack(*image.shape) + image.tobytes()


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
