"""`fewbits gather`: the finished experiments of this commit, in one table and one plot."""

from pathlib import Path

from fewbits.errors import FewbitsError
from fewbits.evaluation import curves
from fewbits.experiments.record import Record
from fewbits.experiments.tools import git, require_project
from fewbits.report import figures, tables
from fewbits.system import files

FOLDER = Path("out/experiments")


def _records() -> dict[str, Record]:
    head = git("rev-parse", "HEAD").strip()
    listing = git(
        "for-each-ref", "--format=%(objectname) %(refname)", f"refs/exps/{head[:2]}/{head[2:]}"
    )
    commits = {line.rpartition("/")[2]: line.partition(" ")[0] for line in listing.splitlines()}
    if not commits:
        raise FewbitsError(
            "this commit has no finished experiments; run `dvc exp run`, or see `dvc queue status`"
        )
    return {name: Record.at(commit) for name, commit in ({"HEAD": head} | commits).items()}


@figures.styled
def _plot(records: dict[str, Record]) -> bytes:
    sets = sorted({cell.set for record in records.values() for cell in record.cells})
    text = {
        name: r.summary["text.bits_per_byte"]
        for name, r in records.items()
        if "text.bits_per_byte" in r.summary
    }
    figure, panels = figures.canvas(max(1, bool(text) + len(sets)))
    if text:
        axes = panels.pop(0)
        axes.plot(list(text.values()), list(text), "o")
        axes.set(title="text", xlabel="bits per byte")
    for axes, branch in zip(panels, sets, strict=False):
        for index, (name, record) in enumerate(records.items()):
            if points := curves.frontier(record.curve(branch)):
                figures.draw_curve(axes, points, name, color=f"C{index}")
        figures.label_rate_axes(axes, branch)
    return figures.png(figure)


def gather() -> str:
    require_project()
    records = _records()
    keys = dict.fromkeys(key for record in records.values() for key in record.params)
    varied = [key for key in keys if len({str(r.params.get(key)) for r in records.values()}) > 1]
    rows = [
        {
            "experiment": name,
            **{key: str(record.params.get(key)) for key in varied},
            **record.summary,
        }
        for name, record in records.items()
    ]
    FOLDER.mkdir(parents=True, exist_ok=True)
    files.write(FOLDER / "table.csv", tables.to_csv(rows))
    files.write(FOLDER / "plot.png", _plot(records))
    return f"{tables.to_text(rows)}\n\nWrote {FOLDER / 'table.csv'} and {FOLDER / 'plot.png'}."
