"""The results of the lossless branch, with the comparisons that the tables and the page share."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from fewbits.data.parts import TEST, DataSet
from fewbits.evaluation.results import ExactSize, Fingerprint, LosslessBaselines, LosslessTest
from fewbits.system import records
from fewbits.training.history import History


@dataclass(frozen=True)
class LosslessFindings:
    name: ClassVar[str] = "lossless"
    test: LosslessTest
    baselines: LosslessBaselines

    @classmethod
    def load(cls, folder: Path) -> LosslessFindings:
        return cls(
            records.read(folder / "model.json", LosslessTest),
            records.read(folder / "baselines.json", LosslessBaselines),
        )

    @property
    def data(self) -> DataSet:
        return self.baselines.data

    @property
    def histories(self) -> dict[str, History]:
        return {"networks": self.test.model.history}

    @property
    def test_set(self) -> Fingerprint | None:
        return self.baselines.tested.get(TEST)

    @property
    def splits(self) -> list[str]:
        return list(self.baselines.tested)

    @property
    def errors(self) -> list[int]:
        return sorted({size.max_error for size in self.test.sizes})

    def sizes(self, split: str, error: int) -> dict[str, ExactSize]:
        """Ours, and then the baselines'."""
        every = self.test.sizes + self.baselines.sizes
        return {s.method: s for s in every if (s.split, s.max_error) == (split, error)}

    def rival(self, split: str, error: int) -> ExactSize:
        theirs = (
            size for size in self.sizes(split, error).values() if size in self.baselines.sizes
        )
        return min(theirs, key=lambda size: size.bytes)
