"""For a lossless model."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from fewbits.bench.outcome import Outcome, images_in
from fewbits.evaluation import exact
from fewbits.evaluation.exact_baselines import BASELINES, jpeg_xl
from fewbits.evaluation.lossless import as_exact
from fewbits.evaluation.mosaics import batches
from fewbits.evaluation.results import OURS
from fewbits.lossless.splitting import read_exactly
from fewbits.modelfile import ModelFile
from fewbits.report import tables

_ERRORS = 0, 2


def compare(model: ModelFile, paths: Sequence[Path], training: Path | None) -> Outcome:
    found = images_in(paths, training, read_exactly)
    files = [stack for images in found for stack in batches(images, one_stream=True)]
    codecs = {OURS: as_exact(model), **BASELINES, "jpeg-xl, effort 7": jpeg_xl(7)}
    exact.round_trip(OURS, codecs[OURS], files[0][:1, :64, :64], 0)  # Loading is not timed.
    able = [name for name, codec in codecs.items() if all(map(codec.fits, files))]
    trips = {
        (error, name): exact.total(
            [exact.round_trip(name, codecs[name], each, error) for each in files]
        )
        for error, name in tqdm(
            [(e, name) for e in _ERRORS for name in able], leave=False, disable=None
        )
    }
    rows: list[tables.Row] = [
        {
            "max_error": error,
            "method": name,
            "bytes": trip.bytes,
            "bpp": 8 * trip.bytes / trip.pixels,
            "encode_ms": round(1000 * trip.encode_seconds),
            "decode_ms": round(1000 * trip.decode_seconds),
        }
        for (error, name), trip in trips.items()
    ]
    lines = [tables.to_text(rows), ""]
    for error in _ERRORS:
        least, rival = min((trips[error, name].bytes, name) for name in able if name != OURS)
        share = trips[error, OURS].bytes / least
        lines.append(
            f"With a maximum error of {error}, fewbits takes {share:.1%} of the size of {rival}."
        )
    return Outcome(rows, "\n".join(lines))
