"""The small files that git tracks. They hold numbers and set names, and nothing of the data."""

import json
from typing import Any

from fewbits import tables
from fewbits.evaluation.curves import PLAIN_JPEG
from fewbits.report.results import Results

_TEXT = "corpus", "method", "bytes", "bits_per_byte", "original_bytes"
_IMAGES = (
    *(
        "set",
        "split",
        "method",
        "beta",
        "z_channels",
        "bpp",
        "estimated_bpp",
        "psnr",
        "ms_ssim",
        "mse",
    ),
    *(
        "bytes",
        "noisy_bpp",
        "noisy_psnr",
        "loss",
        "best",
        "quality",
        "single_file_bytes",
        "model_bytes",
        "setting",
    ),
)
_REFERENCES = {"course": "course", "jpeg": PLAIN_JPEG, "avif": "avif"}
_TRAINING = "branch", "cell", "step", "train", "validation"


def summary(results: Results) -> dict[str, Any]:
    """A few headline figures under stable names. One that cannot be computed is left out."""
    found: dict[str, dict[str, Any]] = {}
    if text := results.text:
        corpus = text.headline
        found["text"] = {
            "bits_per_byte": text.row(corpus, "mixed")["bits_per_byte"],
            "fast_bits_per_byte": text.row(corpus, "fast")["bits_per_byte"],
            "baseline_bits_per_byte": text.rival(corpus)["bits_per_byte"],
            "model_bytes": text.model_bytes,
            "payback_bytes": text.payback(corpus),
        }
    for branch in (branch for branch in results.images if "test" in branch.splits):
        middle, rates = branch.middle("test"), branch.bd_rates("test")
        found[branch.name] = {key: middle[key] for key in ("bpp", "psnr")} | {
            f"bd_rate_vs_{key}": rates.get(name) for key, name in _REFERENCES.items()
        }
    return {
        name: {key: round(value, 4) for key, value in figures.items() if value is not None}
        for name, figures in found.items()
    }


def training_rows(results: Results) -> list[dict[str, Any]]:
    histories = {("text", "rnn"): results.text.history} if results.text else {}
    for branch in results.images:
        histories |= {(branch.name, cell): rows for cell, rows in branch.histories.items()}
    return [{"branch": b, "cell": c, **row} for (b, c), rows in histories.items() for row in rows]


def render(results: Results) -> dict[str, bytes]:
    images = [
        row for b in results.images for row in b.ours + b.baselines if row["split"] != "validation"
    ]
    return {
        "summary.json": json.dumps(summary(results), indent=2, allow_nan=False).encode() + b"\n",
        "text.csv": tables.to_csv(results.text.rows if results.text else [], _TEXT),
        "images.csv": tables.to_csv(images, _IMAGES),
        "training.csv": tables.to_csv(training_rows(results), _TRAINING),
    }
