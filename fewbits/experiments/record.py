"""What a revision recorded."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas
from dvc.utils.serialize import parse_yaml

from fewbits import tables
from fewbits.base.errors import FewbitsError
from fewbits.evaluation.curves import Point, Row, points
from fewbits.experiments.tools import git


@dataclass(frozen=True)
class Record:
    """The params and metrics of one revision, with dotted keys."""

    params: dict[str, Any]
    summary: dict[str, float]
    cells: list[Row]  # our rows of images.csv, on the test set

    def curve(self, branch: str) -> list[Point]:
        return points(self.cells, set=branch, best=True)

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

        rows = pandas.read_csv(io.StringIO(read("metrics/images.csv") or "split,beta"))
        return cls(
            tables.flatten(parse_yaml(read("params.yaml"), "params.yaml")),  # 1e-06 as a number
            tables.flatten(json.loads(read("metrics/summary.json") or "{}")),
            rows[rows["beta"].notna() & (rows["split"] == "test")].to_dict("records"),
        )
