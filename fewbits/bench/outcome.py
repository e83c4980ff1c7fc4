"""What the comparisons of text and of images share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fewbits.data.sources import list_files
from fewbits.errors import FewbitsError
from fewbits.modelfile import ModelFile
from fewbits.report.tables import Row

_MAX_PIXELS = 100_000_000


class Outcome(NamedTuple):
    rows: list[Row]  # for CSV
    summary: str
    draw: Callable[[], bytes] = bytes  # a PNG, where there is one


# Given a model, the files to compare on, and training data for the baselines.
Comparison = Callable[[ModelFile, Sequence[Path], Path | None], Outcome]


def files_in(paths: Sequence[Path]) -> list[Path]:
    return [path for root in paths for path in list_files(root) if path.stat().st_size]


def images_in[Found: (np.ndarray, list[np.ndarray])](
    paths: Sequence[Path], training: Path | None, read: Callable[[Path], Found]
) -> list[Found]:
    """Each file's."""
    from fewbits.data.image_files import is_image_file, read_each  # Text need not wait for Pillow.

    if training:
        raise FewbitsError("--train is for text models; leave it out")
    files, pixels = [], 0
    for _, images in read_each(list(filter(is_image_file, files_in(paths))), "Reading", read):
        files.append(images)
        if (pixels := pixels + sum(image[..., 0].size for image in images)) > _MAX_PIXELS:
            raise FewbitsError(f"bench takes up to {_MAX_PIXELS:,} pixels; give fewer images")
    if not files:
        raise FewbitsError("there are no images to compare on; check the paths")
    return files
