"""What a revision recorded."""

import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic
from dvc.exceptions import DvcException
from dvc.utils.serialize import parse_yaml

from fewbits.errors import FewbitsError
from fewbits.evaluation import noise
from fewbits.evaluation.curves import Point
from fewbits.evaluation.noise import Noise
from fewbits.evaluation.results import Fingerprint
from fewbits.experiments.tools import git
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.pictures.distortion import decibels
from fewbits.settings import flatten
from fewbits.system import records


class Cell(pydantic.BaseModel):
    """One of our rows of images.csv, on the test set."""

    set: str
    beta: float
    z_channels: int
    bpp: float
    psnr: float
    ms_ssim: float | None = None
    score: float | None = None
    loss: float
    best: bool


@dataclass(frozen=True)
class Record:
    """The params and metrics of one revision, with dotted keys."""

    params: dict[str, Any]
    summary: dict[str, float]
    cells: list[Cell]
    test_sets: dict[str, Fingerprint]
    noise: Noise
    lock: str
    float_only: frozenset[str] = frozenset()  # the branches whose models are not portable

    @property
    def branches(self) -> list[str]:
        """Those that have results."""
        return list(dict.fromkeys(key.partition(".")[0] for key in self.summary))

    @property
    def figures(self) -> dict[str, float]:
        cells = {f"{c.set}.b{c.beta:g}_z{c.z_channels}.loss": c.loss for c in self.cells}
        return self.summary | cells

    def loss(self, branch: str) -> str:
        return str(self.params.get(f"{branch}.train.loss", DEFAULT_LOSS))

    def curve(self, branch: str, loss: str) -> list[Point]:
        """With the quality that this loss aims at, if the revision measured that."""

        def quality(cell: Cell) -> float | None:
            if loss == DEFAULT_LOSS:
                return cell.psnr
            if loss == self.loss(branch):
                return cell.score
            return decibels(1 - cell.ms_ssim) if loss == "ms-ssim" and cell.ms_ssim else None

        points = ((c.bpp, quality(c)) for c in self.cells if c.set == branch and c.best)
        return sorted((rate, found) for rate, found in points if found is not None)

    def origin(self, branch: str) -> object:
        """What decides a branch's test set, for a revision that has no fingerprint of it."""
        keys = f"{branch}.split.", f"{branch}.test.max_", "run.split_seed"
        stage = parse_yaml(self.lock, "dvc.lock").get("stages", {}).get(f"split_{branch}", {})
        data = Path(str(self.params.get(f"{branch}.data")))
        hashes = [dep.get("md5") for dep in stage.get("deps", []) if Path(dep["path"]) == data]
        return hashes, {key: value for key, value in self.params.items() if key.startswith(keys)}

    @classmethod
    def at(cls, place: str | Path) -> Record:
        """Of a commit, or of a folder. A file that it lacks counts as empty."""

        def read(name: str | Path) -> str:
            try:
                if isinstance(place, Path):
                    return (place / name).read_text("utf-8")
                return git("show", f"{place}:./{name}")
            except FewbitsError, FileNotFoundError:
                return ""

        try:
            settings = flatten(parse_yaml(read("params.yaml"), "params.yaml"))  # 1e-06 as a number
            text, rows = (
                list(csv.DictReader(io.StringIO(read(f"metrics/{n}.csv"))))
                for n in ("text", "images")
            )
            return cls(
                _with_release_defaults(settings),
                flatten(json.loads(read("metrics/summary.json") or "{}")),
                [
                    Cell.model_validate({key: value for key, value in row.items() if value})
                    for row in rows
                    if row["beta"] and row["split"] == "test"
                ],
                records.parse(dict[str, Fingerprint], read("metrics/test_sets.json") or "{}"),
                records.parse(Noise, read(noise.FILE) or "{}"),
                read("dvc.lock"),
                frozenset(
                    r.get("set", "text") for r in text + rows if r.get("portable") == "False"
                ),
            )
        except (ValueError, KeyError, DvcException) as error:
            reason = " ".join(str(error).split())[:200]
            raise FewbitsError(
                f"the params or metrics of {str(place)[:12]} cannot be read ({reason}); "
                "mend them, or run `dvc repro` there"
            ) from None


def _with_release_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """In 0.1.0, one seed also dealt the data, there was one loss, and training began anew."""
    if "run.seed" not in settings:
        return settings
    losses = {f"{branch}.train.loss": DEFAULT_LOSS for branch in ("digits", "photos")}
    implied = {"run.split_seed": settings["run.seed"], "text.train.from": "scratch", **losses}
    return settings | {key: value for key, value in implied.items() if key not in settings}
