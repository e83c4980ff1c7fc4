"""Results as the rows of a table."""

from dataclasses import asdict

from fewbits.evaluation.results import TextSize, Trial
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.report.tables import Row
from fewbits.system.console import printable


def measure_of(loss: str) -> str:
    """The name of the quality that a loss aims at."""
    return "PSNR" if loss == DEFAULT_LOSS else printable(loss).upper()


def text_row(size: TextSize) -> Row:
    first = {"corpus": size.corpus, "method": size.method, "bytes": size.bytes}
    return first | {"bits_per_byte": size.bits_per_byte} | asdict(size)


def trial_row(trial: Trial) -> Row:
    labels = {"method": trial.method, "setting": trial.setting, "quality": trial.quality}
    return labels | {
        key: value for key, value in asdict(trial.result).items() if key != "distortion"
    }
