"""`fewbits bench`: a model against the classical codecs, on a user's files, with speeds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fewbits import tables
from fewbits.base.errors import FewbitsError
from fewbits.data.sources import list_files
from fewbits.evaluation import curves

Result = tuple[list[dict[str, Any]], str]  # rows for CSV, and a summary to print
_MAX_BYTES = 1 << 28
_MAX_PIXELS = 100_000_000
_LEVELS = -1024, -512, 0, 512, 1024


def _files(paths: Sequence[Path]) -> list[Path]:
    return [path for root in paths for path in list_files(root) if path.stat().st_size]


def text(codec: Any, paths: Sequence[Path], training: Path | None) -> Result:
    from fewbits.data.text import read_sample
    from fewbits.evaluation.text import modes
    from fewbits.evaluation.text_baselines import PRIMER_BYTES, baselines, round_trip, size_row

    found = _files(paths)
    if not found:
        raise FewbitsError("there is nothing to compare on; name files that are not empty")
    if large := [path for path in found if path.stat().st_size > _MAX_BYTES]:
        raise FewbitsError(f"{large[0]} is past bench's limit of 256 MiB a file; give a part of it")
    primer = read_sample([training], PRIMER_BYTES) if training else b""
    ours, rows = modes(codec), []
    codecs = ours | baselines(primer)
    for name, each in ours.items():
        round_trip(name, each, b"Loading the compiled loops is not timed.")
    for path in tqdm(found, leave=False, disable=None):
        data = path.read_bytes()
        for name, each in codecs.items():
            coded, encoding, decoding = round_trip(name, each, data)
            times = {"encode_seconds": encoding, "decode_seconds": decoding}
            rows.append(size_row(str(path), name, len(coded), data) | times)

    def total(method: str) -> dict[str, Any]:
        keys = "original_bytes", "bytes", "encode_seconds", "decode_seconds"
        plain, size, *seconds = (sum(r[key] for r in rows if r["method"] == method) for key in keys)
        speeds = dict(
            zip(
                ("encode kB/s", "decode kB/s"),
                (round(plain / s / 1e3) for s in seconds),
                strict=True,
            )
        )
        return {"method": method, "bytes": size, "bits per byte": 8 * size / plain, **speeds}

    totals = sorted(map(total, codecs), key=lambda row: row["bytes"])
    mine, best = (
        next(r for r in totals if (r["method"] in ours) == side) for side in (True, False)
    )
    after = curves.payback(len(codec.file.data), mine["bits per byte"], best["bits per byte"])
    outcome = f"pays for itself after {after / 1e6:,.1f} MB" if after else "never pays for itself"
    verdict = f"Against {best['method']}, the model ({len(codec.file.data):,} bytes) {outcome}."
    return rows, f"{tables.to_text(totals)}\n\n{verdict}"


def images(codec: Any, paths: Sequence[Path], training: Path | None) -> Result:
    from fewbits.data.arrays import is_image_file, read_each
    from fewbits.evaluation import image_baselines, quality
    from fewbits.evaluation.images import as_lossy

    if training:
        raise FewbitsError("--train is for text models; leave it out")
    files, pixels = [], 0
    for _, stack in read_each(list(filter(is_image_file, _files(paths))), "Reading"):
        files.append(stack)
        if (pixels := pixels + files[-1][..., 0].size) > _MAX_PIXELS:
            raise FewbitsError(f"bench takes up to {_MAX_PIXELS:,} pixels; give fewer images")
    if not files:
        raise FewbitsError("there are no images to compare on; check the paths")
    codec.decompress_array(codec.compress_array(files[0][:1, :16, :16]))  # Loading is not timed.
    rows = [
        {
            "method": "fewbits",
            "setting": "gain",
            "quality": level,
            **quality.measure(as_lossy(codec, level=level), files, timed=True),
        }
        for level in tqdm(_LEVELS, leave=False, disable=None)
    ]
    rows += tqdm(image_baselines.curves(files, timed=True), leave=False, disable=None)
    for row in rows:
        row.pop("lossy", None)

    lines = [
        tables.to_text(rows),
        "",
        "BD-rate, with the model at a range of gains (negative is better):",
    ]
    for name in image_baselines.FORMATS:
        rate = curves.bd_rate(
            curves.points(rows, method="fewbits"), curves.points(rows, method=name)
        )
        scale = ", the scale of published figures" * (name == curves.PLAIN_JPEG)
        lines.append(
            f"  against {name}{scale}: {'no overlap' if rate is None else f'{rate:+.1f}%'}"
        )
    return rows, "\n".join(lines)
