"""What the comparisons of text and of images share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from fewbits.data.sources import list_files
from fewbits.modelfile import ModelFile
from fewbits.report.tables import Row


class Outcome(NamedTuple):
    rows: list[Row]  # for CSV
    summary: str
    draw: Callable[[], bytes] = bytes  # a PNG, where there is one


# Given a model, the files to compare on, and training data for the baselines.
Comparison = Callable[[ModelFile, Sequence[Path], Path | None], Outcome]


def files_in(paths: Sequence[Path]) -> list[Path]:
    return [path for root in paths for path in list_files(root) if path.stat().st_size]
