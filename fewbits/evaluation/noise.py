"""How far the metrics move when only the seed of training changes: metrics/noise.json."""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue
from scipy.special import stdtrit

from fewbits.evaluation.results import Fingerprint

FILE = Path("metrics/noise.json")
# A review judges some fifteen metrics, and should hardly ever fail on luck alone.
_CONFIDENCE = 0.999
_LEAST_FREEDOM = 4  # With fewer seeds the true bound is so wide that it would pass anything.
_INCIDENTAL = "run.seed", "run.threads", "run.device", "report.", "review.", "text.sample."
_NAMES = ".data", "_files"  # They may be private, and the test sets stand in for them.


@dataclass(frozen=True)
class Spread:
    values: list[float]  # one for each seed
    percent: float  # their standard deviation

    @classmethod
    def of(cls, name: str, values: list[float]) -> Spread:
        """A BD-rate is a percentage already, and its 100% is a ratio of 1."""
        mean = statistics.mean(values) + 100 * ("bd_rate" in name)
        return cls(
            [round(v, 6) for v in values], round(100 * statistics.stdev(values) / (mean or 1), 4)
        )


@dataclass(frozen=True)
class Noise:
    seeds: list[int] = field(default_factory=list)
    settings: dict[str, JsonValue] = field(default_factory=dict)  # with dotted keys
    test_sets: dict[str, Fingerprint] = field(default_factory=dict)
    metrics: dict[str, Spread] = field(default_factory=dict)

    def valid_for(
        self, settings: Mapping[str, object], test_sets: Mapping[str, Fingerprint]
    ) -> Noise:
        """Without the branches that were measured with other settings or data."""
        ours, theirs = deciding(self.settings), deciding(settings)
        differing = {
            key.partition(".")[0] for key in ours | theirs if ours.get(key) != theirs.get(key)
        }
        differing |= {name for name, each in self.test_sets.items() if test_sets.get(name) != each}
        kept = {n: each for n, each in self.metrics.items() if not differing & {"run", _branch(n)}}
        return Noise(self.seeds, self.settings, self.test_sets, kept)

    def margin(self, name: str) -> float | None:
        """The percentage by which one run may exceed another by luck: Student's bound for the
        difference of two. A branch's cells pool their few seeds."""
        if name not in self.metrics:
            return None
        pool = [self.metrics[name].percent]
        if name.endswith(".loss"):
            alike = (n for n in self.metrics if n.endswith(".loss") and _branch(n) == _branch(name))
            pool = [self.metrics[each].percent for each in alike]
        deviation = max(self.metrics[name].percent, math.hypot(*pool) / math.sqrt(len(pool)))
        freedom = max(len(pool) * (len(self.seeds) - 1), _LEAST_FREEDOM)
        return float(stdtrit(freedom, _CONFIDENCE)) * math.sqrt(2) * deviation


def _branch(name: str) -> str:
    return name.partition(".")[0]


def deciding[Value](settings: Mapping[str, Value]) -> dict[str, Value]:
    """Those that change the metrics by more than a new seed would."""
    kept = (key for key in settings if not key.startswith(_INCIDENTAL) and not key.endswith(_NAMES))
    return {key: settings[key] for key in kept}
