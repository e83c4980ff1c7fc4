"""What a training run records."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Validation:
    loss: float
    figures: dict[str, float] = field(default_factory=dict)  # for the log
    sample: str = ""


@dataclass(frozen=True)
class Check:
    step: int
    train: float  # the mean loss since the last check
    validation: Validation


History = list[Check]
