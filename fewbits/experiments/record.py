"""What a revision recorded."""

import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path

import pydantic
from dvc.utils.serialize import parse_yaml

from fewbits.errors import FewbitsError
from fewbits.evaluation.curves import Point
from fewbits.experiments.tools import git
from fewbits.settings import flatten


class Cell(pydantic.BaseModel):
    """One of our rows of images.csv, on the test set."""

    set: str
    beta: float
    z_channels: int
    bpp: float
    psnr: float
    loss: float
    best: bool


@dataclass(frozen=True)
class Record:
    """The params and metrics of one revision, with dotted keys."""

    params: dict[str, object]
    summary: dict[str, float]
    cells: list[Cell]

    def curve(self, branch: str) -> list[Point]:
        return sorted(
            (cell.bpp, cell.psnr) for cell in self.cells if cell.set == branch and cell.best
        )

    @classmethod
    def at(cls, revision: str | None) -> "Record":
        """None is the working tree. A file that a revision lacks counts as empty."""

        def read(name: str) -> str:
            try:
                return (
                    git("show", f"{revision}:./{name}")
                    if revision
                    else Path(name).read_text("utf-8")
                )
            except (FewbitsError, FileNotFoundError):
                return ""

        rows = csv.DictReader(io.StringIO(read("metrics/images.csv")))
        return cls(
            flatten(parse_yaml(read("params.yaml"), "params.yaml")),  # 1e-06 as a number
            flatten(json.loads(read("metrics/summary.json") or "{}")),
            [Cell.model_validate(row) for row in rows if row["beta"] and row["split"] == "test"],
        )
