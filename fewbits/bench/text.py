"""For a text model."""

import dataclasses
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from fewbits import builtin
from fewbits.bench.outcome import Outcome, files_in
from fewbits.data.archives import copy_plain
from fewbits.data.parts import read_spread
from fewbits.errors import FewbitsError
from fewbits.evaluation import curves
from fewbits.evaluation.results import TextSize
from fewbits.evaluation.text import modes
from fewbits.evaluation.text_baselines import PRIMER_BYTES, baselines, round_trip
from fewbits.modelfile import ModelFile
from fewbits.report import tables
from fewbits.report.rows import text_row
from fewbits.text.codec.api import TextCodec

_MAX_BYTES = 1 << 28


@dataclasses.dataclass(frozen=True)
class _Timed(TextSize):
    encode_seconds: float
    decode_seconds: float

    @property
    def seconds(self) -> float:
        return max(self.encode_seconds, self.decode_seconds)


def _total(rows: Sequence[_Timed]) -> _Timed:
    size, plain = sum(row.bytes for row in rows), sum(row.original_bytes for row in rows)
    seconds = sum(row.encode_seconds for row in rows), sum(row.decode_seconds for row in rows)
    return _Timed("", rows[0].method, size, plain, *seconds)


def _primer(training: Path) -> bytes:
    with tempfile.NamedTemporaryFile() as spool:
        for path in files_in([training]):
            copy_plain(path, path.stat().st_size, spool)
        spool.flush()
        return read_spread(Path(spool.name), PRIMER_BYTES)


def compare(model: ModelFile, paths: Sequence[Path], training: Path | None) -> Outcome:
    if not (found := files_in(paths)):
        raise FewbitsError("there is nothing to compare on; name files that are not empty")
    if large := [path for path in found if path.stat().st_size > _MAX_BYTES]:
        raise FewbitsError(f"{large[0]} is past bench's limit of 256 MiB a file; give a part of it")
    ours, rows = modes(TextCodec(model, keep_model=False)), []
    codecs = ours | baselines(_primer(training) if training else b"")
    for name, each in ours.items():
        round_trip(name, each, b"Loading the compiled loops is not timed." * 99)
    for path in tqdm(found, leave=False, disable=None):
        data = path.read_bytes()
        for name, each in codecs.items():
            coded, *seconds = round_trip(name, each, data)
            rows.append(_Timed(str(path), name, len(coded), len(data), *seconds))

    totals = [_total([row for row in rows if row.method == name]) for name in codecs]
    totals.sort(key=lambda total: total.bytes)
    table = [
        {
            "method": total.method,
            "bytes": total.bytes,
            "bits per byte": total.bits_per_byte,
            "encode kB/s": round(total.original_bytes / total.encode_seconds / 1e3),
            "decode kB/s": round(total.original_bytes / total.decode_seconds / 1e3),
        }
        for total in totals
    ]
    mine, best = (next(t for t in totals if (t.method in ours) == side) for side in (True, False))
    after = curves.payback(len(model.data), mine.bits_per_byte, best.bits_per_byte)
    outcome = f"pays for itself after {after / 1e6:,.1f} MB" if after else "never pays for itself"
    verdict = f"Against {best.method}, the model ({len(model.data):,} bytes) {outcome}."
    if builtin.find(model.id):
        verdict = f"{mine.method} takes {mine.bytes / best.bytes:.1%} of the size of {best.method}."

    def draw() -> bytes:
        from fewbits.report import figures  # Matplotlib is slow to load.

        points = {
            each.method: (each.original_bytes / each.seconds / 1e6, each.bits_per_byte)
            for each in totals
        }
        return figures.size_against_speed(points, ours)

    return Outcome([text_row(row) for row in rows], f"{tables.to_text(table)}\n\n{verdict}", draw)
