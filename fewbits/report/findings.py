"""The results of the current grid, with the comparisons that the tables and the page share."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from fewbits.data.parts import TEST, VALIDATION, DataSet
from fewbits.evaluation import course, curves
from fewbits.evaluation.curves import FULL_RANGE, PHOTO_RANGE, Point
from fewbits.evaluation.noise import Noise
from fewbits.evaluation.results import (
    Fingerprint,
    ImageBaselines,
    ImageResult,
    ImageTest,
    TextBaselines,
    TextSize,
    TextTest,
)
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.image.settings import Images
from fewbits.params import Params
from fewbits.report.lossless import LosslessFindings
from fewbits.settings import flatten
from fewbits.system import records
from fewbits.training.history import History


@dataclass(frozen=True)
class TextFindings:
    name: ClassVar[str] = "text"
    test: TextTest
    baselines: TextBaselines

    @property
    def data(self) -> DataSet:
        return self.baselines.data

    @property
    def histories(self) -> dict[str, History]:
        return {"rnn": self.test.model.history}

    @property
    def headline(self) -> str:
        return TEST if TEST in self.test.corpora else VALIDATION

    @property
    def portable(self) -> bool:
        return self.test.model.portable

    @property
    def test_set(self) -> Fingerprint:
        return self.baselines.tested[self.headline]

    @property
    def shown(self) -> list[str]:
        """Validation text counts only where there is no test text."""
        return [name for name in self.test.corpora if name != VALIDATION or name == self.headline]

    def rivals(self, corpus: str) -> list[TextSize]:
        return [size for size in self.baselines.sizes if size.corpus == corpus]

    def sizes(self, corpus: str) -> dict[str, TextSize]:
        """Ours, and then the baselines'."""
        return {size.method: size for size in self.test.corpora[corpus].sizes + self.rivals(corpus)}

    def ours(self, corpus: str) -> TextSize:
        """By the default method."""
        return self.test.corpora[corpus].sizes[0]

    def rival(self, corpus: str) -> TextSize:
        return min(self.rivals(corpus), key=lambda size: size.bytes)

    def payback(self, corpus: str) -> int | None:
        ours, theirs = self.ours(corpus), self.rival(corpus)
        return curves.payback(self.test.model.bytes, ours.bits_per_byte, theirs.bits_per_byte)


@dataclass(frozen=True)
class Cell:
    name: str
    beta: float
    z_channels: int
    test: ImageTest

    def on(self, split: str) -> ImageResult:
        return self.test.splits[split]

    @property
    def adapted(self) -> bool:
        """Only then is there something to validate before the first step."""
        return self.test.model.history[0].step == 0


@dataclass(frozen=True)
class ImageFindings:
    name: str
    params: Images
    cells: list[Cell]
    baselines: ImageBaselines

    @property
    def data(self) -> DataSet:
        return self.baselines.data

    @property
    def histories(self) -> dict[str, History]:
        return {cell.name: cell.test.model.history for cell in self.cells}

    @property
    def loss(self) -> str:
        return self.params.train.loss

    @property
    def portable(self) -> bool:
        return self.middle.test.model.portable

    @property
    def test_set(self) -> Fingerprint | None:
        return self.baselines.tested.get(TEST)

    @property
    def splits(self) -> list[str]:
        return list(self.baselines.splits)

    @property
    def best(self) -> list[Cell]:
        """For each β, from the lowest rate up, the cell that did best on validation."""
        betas = sorted({cell.beta for cell in self.cells}, reverse=True)
        rivals = ([cell for cell in self.cells if cell.beta == beta] for beta in betas)
        return [min(cells, key=lambda cell: cell.on(VALIDATION).loss) for cells in rivals]

    @property
    def middle(self) -> Cell:
        """It stands for the branch in headlines."""
        return self.best[(len(self.best) - 1) // 2]

    def curve(self, split: str) -> list[Point]:
        return curves.points(cell.on(split).real for cell in self.best)

    def references(self, split: str) -> dict[str, list[Point]]:
        found = curves.by_method(self.baselines.splits[split])
        on_mnist = (
            self.name == "digits"
            and self.data.starter
            and split == TEST
            and self.loss == DEFAULT_LOSS
        )
        return found | {"course": course.DIGITS} if on_mnist else found

    def quality_range(self, split: str) -> Point:
        """Photographs are compared from 30 to 36 dB, if our curve reaches into that."""
        ours = self.curve(split)
        usual = (
            self.name == "photos"
            and self.loss == DEFAULT_LOSS
            and curves.bd_rate(ours, ours, PHOTO_RANGE) is not None
        )
        return PHOTO_RANGE if usual else FULL_RANGE

    def bd_rates(self, split: str) -> dict[str, float | None]:
        return {
            name: curves.bd_rate(self.curve(split), theirs, self.quality_range(split))
            for name, theirs in self.references(split).items()
        }


Branch = TextFindings | ImageFindings | LosslessFindings


@dataclass(frozen=True)
class Findings:
    params: Params
    text: TextFindings | None
    images: list[ImageFindings]
    lossless: LosslessFindings | None = None
    measured_noise: Noise = field(default_factory=Noise)

    @property
    def test_sets(self) -> dict[str, Fingerprint]:
        return {branch.name: branch.test_set for branch in self.branches if branch.test_set}

    @functools.cached_property
    def noise(self) -> Noise:
        return self.measured_noise.valid_for(flatten(self.params.model_dump()), self.test_sets)

    @property
    def branches(self) -> list[Branch]:
        found: list[Branch | None] = [self.text, *self.images, self.lossless]
        return [branch for branch in found if branch]

    def may_show(self, branch: Branch) -> bool:
        return branch.data.starter or self.params.report.show_own_data


def _load_text(folder: Path) -> TextFindings:
    return TextFindings(
        records.read(folder / "model.json", TextTest),
        records.read(folder / "baselines.json", TextBaselines),
    )


def _load_images(name: str, params: Images, folder: Path) -> ImageFindings:
    cells = [
        Cell(cell, beta, z, records.read(folder / f"{cell}.json", ImageTest))
        for cell, (beta, z) in params.grid.items()
    ]
    baselines = records.read(folder / "baselines.json", ImageBaselines)
    return ImageFindings(name, params, cells, baselines)


def load(params: Params, folder: Path, noise: Path) -> Findings:
    return Findings(
        params,
        _load_text(folder / "text") if params.text.enabled else None,
        [
            _load_images(n, each, folder / n)
            for n, each in params.images.items()
            if each.enabled and each.grid
        ],
        LosslessFindings.load(folder / "lossless") if params.lossless.enabled else None,
        records.read(noise, Noise),
    )
