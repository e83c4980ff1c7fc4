"""The results of the current grid, with the comparisons that the tables and the page share."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fewbits.base.params import Images, Params
from fewbits.evaluation import course, curves
from fewbits.evaluation.curves import PHOTO_RANGE, Row, select

OURS = "fewbits"
_FULL_RANGE = -math.inf, math.inf


@dataclass(frozen=True)
class TextResults:
    ours: list[Row]
    baselines: list[Row]
    corpora: dict[str, Any]
    history: list[Row]
    data: dict[str, Any]
    model_id: str
    model_bytes: int
    name: str = "text"

    @property
    def rows(self) -> list[Row]:
        return [
            row for name in self.corpora for row in select(self.ours + self.baselines, corpus=name)
        ]

    @property
    def headline(self) -> str:
        return "test" if "test" in self.corpora else "validation"

    @property
    def shown(self) -> list[str]:
        """Validation text counts only where there is no test text."""
        return [name for name in self.corpora if name != "validation" or name == self.headline]

    def row(self, corpus: str, method: str) -> Row:
        return select(self.rows, corpus=corpus, method=method)[0]

    def rival(self, corpus: str) -> Row:
        return min(select(self.baselines, corpus=corpus), key=lambda row: row["bytes"])

    def payback(self, corpus: str) -> int | None:
        ours, theirs = self.row(corpus, "mixed"), self.rival(corpus)
        return curves.payback(self.model_bytes, ours["bits_per_byte"], theirs["bits_per_byte"])


@dataclass(frozen=True)
class ImageResults:
    name: str
    params: Images
    ours: list[Row]  # for each cell and split; `best` marks each β's best cell on validation
    baselines: list[Row]
    histories: dict[str, list[Row]]
    data: dict[str, Any]

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(row["split"] for row in self.baselines))

    def best(self, split: str) -> list[Row]:
        return sorted(select(self.ours, split=split, best=True), key=lambda row: row["bpp"])

    def middle(self, split: str) -> Row:
        """The best cell of the middle β, which stands for the branch in headlines."""
        rows = sorted(self.best(split), key=lambda row: row["beta"])
        return rows[len(rows) // 2]

    def references(self, split: str) -> dict[str, list[curves.Point]]:
        lossy = (r["method"] for r in select(self.baselines, split=split) if r.get("lossy"))
        found = {name: curves.points(self.baselines, split=split, method=name) for name in lossy}
        on_mnist = self.name == "digits" and self.data["starter"] and split == "test"
        return found | {"course": course.DIGITS} if on_mnist else found

    def psnr_range(self, split: str) -> curves.Point:
        """Photographs are compared from 30 to 36 dB, if our curve reaches into that."""
        ours = curves.points(self.best(split))
        usual = self.name == "photos" and curves.bd_rate(ours, ours, PHOTO_RANGE) is not None
        return PHOTO_RANGE if usual else _FULL_RANGE

    def bd_rates(self, split: str) -> dict[str, float | None]:
        ours, within = curves.points(self.best(split)), self.psnr_range(split)
        return {
            name: curves.bd_rate(ours, theirs, within)
            for name, theirs in self.references(split).items()
        }


@dataclass(frozen=True)
class Results:
    params: Params
    text: TextResults | None
    images: list[ImageResults]

    @property
    def branches(self) -> list[TextResults | ImageResults]:
        return [self.text, *self.images] if self.text else [*self.images]

    def may_show(self, branch: TextResults | ImageResults) -> bool:
        return bool(branch.data["starter"] or self.params.report.show_own_data)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _load_text(folder: Path, log: Path) -> TextResults:
    tested, classical = _read(folder / "model.json"), _read(folder / "baselines.json")
    ours = [row for corpus in tested["corpora"].values() for row in corpus["rows"]]
    return TextResults(
        ours, classical["rows"], history=_read(log), data=classical["data"], **tested
    )


def _load_images(name: str, params: Images, folder: Path) -> ImageResults:
    ours, histories = [], {}
    for beta in params.betas:
        rows = []
        for z in params.z_channels:
            cell = _read(folder / f"b{beta}_z{z}.json")
            histories[f"b{beta}_z{z}"] = cell.pop("history")
            labels = {"set": name, "method": OURS, "beta": beta, "z_channels": z}
            rows += [
                labels | row | {k: cell[k] for k in ("model_id", "model_bytes")}
                for row in cell["rows"]
            ]
        winner = min(select(rows, split="validation"), key=lambda row: row["loss"])
        ours += [row | {"best": row["z_channels"] == winner["z_channels"]} for row in rows]
    classical = _read(folder / "baselines.json")
    baselines = [{"set": name} | row for row in classical["rows"]]
    return ImageResults(name, params, ours, baselines, histories, classical["data"])


def prune(params: Params, folder: Path) -> None:
    """Removes the results of cells that have left the grid. No stage owns them, so they would put
    a hash into dvc.lock that no other machine can match. DVC's cache still has them."""
    for name in ("digits", "photos"):
        section = params.images(name)
        current = {f"b{beta}_z{z}" for beta in section.betas for z in section.z_channels}
        for path in (folder / name).glob("b*_z*.json"):
            if path.stem not in current:
                path.unlink()


def load(params: Params, folder: Path, text_log: Path) -> Results:
    sections = {name: params.images(name) for name in ("digits", "photos")}
    return Results(
        params,
        _load_text(folder / "text", text_log) if params.text.enabled else None,
        [
            _load_images(name, section, folder / name)
            for name, section in sections.items()
            if section.enabled and section.betas and section.z_channels
        ],
    )
