"""Rows of results as CSV, Markdown or terminal text. Users' names stay text in each."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from fewbits.system.console import printable

Row = Mapping[str, object]


def _columns(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(key for row in rows for key in row))


def show(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else f"{value:,}" if type(value) is int else printable(value)


def _csv_cell(value: object) -> object:
    if isinstance(value, str):  # A spreadsheet would run a cell that begins like a formula.
        return "'" * value.lstrip().startswith(tuple("=+-@")) + printable(value)
    return float(f"{value:.6g}") if isinstance(value, float) else value


def to_csv(rows: Sequence[Row], columns: Iterable[str] | None = None) -> bytes:
    out = io.StringIO()
    writer = csv.DictWriter(
        out, list(columns or _columns(rows)), extrasaction="ignore", lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({key: _csv_cell(value) for key, value in row.items()} for row in rows)
    return out.getvalue().encode()


def code_span(value: object) -> str:
    """Markdown that shows the value as it is: no links, mentions, HTML or new table cells."""
    text = printable(value).replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def to_markdown(rows: Sequence[Row]) -> str:
    """Pass any cell that comes from a user through code_span first."""
    columns = _columns(rows)
    lines = [
        columns,
        ["---"] * len(columns),
        *([show(row.get(c)) for c in columns] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def to_text(rows: Sequence[Row]) -> str:
    columns = []
    for key in _columns(rows):
        cells = [printable(key), *(show(row.get(key)) for row in rows)]
        align = str.ljust if any(isinstance(row.get(key), str) for row in rows) else str.rjust
        columns.append([align(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
