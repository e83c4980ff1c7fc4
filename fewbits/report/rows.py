"""Results as the rows of a table."""

from dataclasses import asdict

from fewbits.evaluation.results import TextSize, Trial
from fewbits.report.tables import Row


def text_row(size: TextSize) -> Row:
    first = {"corpus": size.corpus, "method": size.method, "bytes": size.bytes}
    return first | {"bits_per_byte": size.bits_per_byte} | asdict(size)


def trial_row(trial: Trial) -> Row:
    labels = {"method": trial.method, "setting": trial.setting, "quality": trial.quality}
    return labels | asdict(trial.result)
