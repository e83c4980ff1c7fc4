"""The small files that git tracks. They hold numbers and set names, and nothing of the data."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from fewbits.data.parts import TEST
from fewbits.evaluation.curves import PLAIN_JPEG
from fewbits.evaluation.results import BUILTIN, OURS, Fingerprint
from fewbits.report import tables
from fewbits.report.findings import Findings, ImageFindings, TextFindings
from fewbits.report.rows import text_row, trial_row
from fewbits.report.tables import Row
from fewbits.system import records

_TEXT = "corpus", "method", "bytes", "bits_per_byte", "original_bytes", "portable"
_IMAGES = "set", "split", "method", "beta", "z_channels", "bpp", "estimated_bpp", "psnr", "ms_ssim"
_IMAGES_MORE = "mse", "bytes", "noisy_bpp", "noisy_psnr", "loss", "best", "quality"
_IMAGES_LAST = "single_file_bytes", "model_bytes", "setting", "score", "portable"
_LOSSLESS = "split", "method", "max_error", "bytes", "bpp", "pixels"
_TRAINING = "branch", "cell", "step", "train", "validation"
_REFERENCES = {"course": "course", "jpeg": PLAIN_JPEG, "avif": "avif"}


def summary(findings: Findings) -> dict[str, dict[str, float]]:
    """A few headline figures under stable names. One that cannot be computed is left out."""
    found: dict[str, dict[str, float | None]] = {}
    if text := findings.text:
        corpus = text.headline
        rates = {name: size.bits_per_byte for name, size in text.sizes(corpus).items()}
        found["text"] = {
            "bits_per_byte": text.ours(corpus).bits_per_byte,
            "fast_bits_per_byte": rates.get("fast"),
            "best_bits_per_byte": rates.get("best"),
            "range_bits_per_byte": rates["range"],
            "builtin_bits_per_byte": rates[BUILTIN],
            "baseline_bits_per_byte": text.rival(corpus).bits_per_byte,
            "model_bytes": text.test.model.bytes,
            "payback_bytes": text.payback(corpus),
        }
    for branch in (branch for branch in findings.images if TEST in branch.splits):
        middle, bd_rates = branch.middle.on(TEST).real, branch.bd_rates(TEST)
        found[branch.name] = {"bpp": middle.bpp, "psnr": middle.psnr} | {
            f"bd_rate_vs_{key}": bd_rates.get(name) for key, name in _REFERENCES.items()
        }
    if (exact := findings.lossless) and exact.test_set:
        found[exact.name] = {
            f"{whose}bpp{f'_within_{error}' * (error > 0)}": size.bpp
            for error in exact.errors
            for whose, size in (
                ("", exact.sizes(TEST, error)[OURS]),
                ("builtin_", exact.sizes(TEST, error)[BUILTIN]),
                ("baseline_", exact.rival(TEST, error)),
            )
        }
    return {
        name: {key: round(value, 4) for key, value in figures.items() if value is not None}
        for name, figures in found.items()
    }


def _text_rows(text: TextFindings) -> Iterator[Row]:
    for name, corpus in text.test.corpora.items():
        yield from ({**text_row(size), "portable": text.portable} for size in corpus.sizes)
        yield from map(text_row, text.rivals(name))


def _image_rows(branch: ImageFindings) -> Iterator[Row]:
    for cell in branch.cells:
        for split, result in ((split, cell.on(split)) for split in branch.splits):
            yield asdict(result.real) | {
                "set": branch.name,
                "split": split,
                "method": OURS,
                "beta": cell.beta,
                "z_channels": cell.z_channels,
                "estimated_bpp": result.estimates.bpp,
                "noisy_bpp": result.estimates.noisy_bpp,
                "noisy_psnr": result.estimates.noisy_psnr,
                "loss": result.loss,
                "best": cell in branch.best,
                "single_file_bytes": result.single_file_bytes,
                "model_bytes": cell.test.model.bytes,
                "portable": cell.test.model.portable,
            }
    for split, trials in branch.baselines.splits.items():
        yield from ({"set": branch.name, "split": split, **trial_row(each)} for each in trials)


def _training_rows(findings: Findings) -> Iterator[Row]:
    for branch in findings.branches:
        for cell, history in branch.histories.items():
            for check in history:
                values = branch.name, cell, check.step, check.train, check.validation.loss
                yield dict(zip(_TRAINING, values, strict=True))


def render(findings: Findings) -> dict[str, bytes]:
    images = [row for branch in findings.images for row in _image_rows(branch)]
    exact = (
        findings.lossless.test.sizes + findings.lossless.baselines.sizes
        if findings.lossless
        else []
    )
    return {
        "summary.json": json.dumps(summary(findings), indent=2, allow_nan=False).encode() + b"\n",
        "test_sets.json": records.dump(dict[str, Fingerprint], findings.test_sets, 2) + b"\n",
        "text.csv": tables.to_csv(list(_text_rows(findings.text)) if findings.text else [], _TEXT),
        "images.csv": tables.to_csv(images, _IMAGES + _IMAGES_MORE + _IMAGES_LAST),
        "lossless.csv": tables.to_csv([asdict(s) | {"bpp": s.bpp} for s in exact], _LOSSLESS),
        "training.csv": tables.to_csv(list(_training_rows(findings)), _TRAINING),
    }
