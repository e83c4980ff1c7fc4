"""For an image model."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from fewbits.bench.outcome import Outcome, images_in
from fewbits.data.image_files import read_images
from fewbits.evaluation import curves, image_baselines, quality
from fewbits.evaluation.images import as_lossy
from fewbits.evaluation.results import Trial
from fewbits.image.limits import DEFAULT_LOSS
from fewbits.modelfile import ModelFile
from fewbits.report import tables
from fewbits.report.rows import measure_of, trial_row

_LEVELS = -1024, -512, 0, 512, 1024


def compare(model: ModelFile, paths: Sequence[Path], training: Path | None) -> Outcome:
    loss, files = model.config.get("loss", DEFAULT_LOSS), images_in(paths, training, read_images)
    quality.round_trip(as_lossy(model), files[0][:1, :16, :16])  # Loading is not timed.
    ours = [
        Trial(
            "fewbits", "gain", n, quality.measure(as_lossy(model, level=n), files, loss, timed=True)
        )
        for n in tqdm(_LEVELS, leave=False, disable=None)
    ]
    theirs = list(tqdm(image_baselines.trials(files, loss, timed=True), leave=False, disable=None))
    rows = [trial_row(trial) for trial in ours + theirs]
    heading = f"BD-rate at equal {measure_of(loss)}, over the model's gains (negative is better):"
    lines = [tables.to_text(rows), "", heading]
    for name, points in curves.by_method(theirs).items():
        rate = curves.bd_rate(curves.points(trial.result for trial in ours), points)
        scale = ", the scale of published figures" * (name == curves.PLAIN_JPEG)
        lines.append(
            f"  against {name}{scale}: {'no overlap' if rate is None else f'{rate:+.1f}%'}"
        )
    return Outcome(rows, "\n".join(lines))
