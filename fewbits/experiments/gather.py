"""`fewbits gather`: the experiments of this commit, in one table and one plot."""

from collections.abc import Iterator
from pathlib import Path

from fewbits.errors import FewbitsError
from fewbits.evaluation import curves
from fewbits.experiments.record import Record
from fewbits.experiments.running import open_repo
from fewbits.experiments.tools import git, require_project
from fewbits.report import figures, tables
from fewbits.system import files
from fewbits.system.privacy import close_project

FOLDER = Path("out/experiments")


def _records(head: str) -> dict[str, Record]:
    listing = git(
        "for-each-ref", "--format=%(objectname) %(refname)", f"refs/exps/{head[:2]}/{head[2:]}"
    )
    commits = {line.rpartition("/")[2]: line.partition(" ")[0] for line in listing.splitlines()}
    return {name: Record.at(commit) for name, commit in ({"HEAD": head} | commits).items()}


def _failures(head: str) -> Iterator[tuple[str, Record, str]]:
    """Each queued run that failed, with the settings that it had and its error."""
    with open_repo() as repo:
        queue = repo.experiments.celery_queue
        for entry, _ in queue.iter_failed():
            if entry.baseline_rev == head:
                process = queue.proc.get(entry.stash_rev)
                log = Path(process.stdout).read_text(errors="replace") if process else ""
                yield entry.name or entry.stash_rev[:7], Record.at(entry.stash_rev), _cause(log)


def _cause(log: str) -> str:
    """A stage's own last words come just before DVC's."""
    lines = [line for line in log.splitlines() if line.strip()]
    for number, line in enumerate(lines):
        if line.startswith("ERROR: "):
            ran = number > 0 and "failed to run" in line
            stage = line.removeprefix("ERROR: ").partition(": failed to run")[0]
            return f"{stage}: {lines[number - 1]}" if ran else stage
    return "it was stopped, or did not start; see `dvc queue logs`"


@figures.styled
def _plot(records: dict[str, Record]) -> bytes:
    sets = sorted({cell.set for record in records.values() for cell in record.cells})
    headlines = {
        key: found
        for key in ("text.bits_per_byte", "lossless.bpp")
        if (found := {name: r.summary[key] for name, r in records.items() if key in r.summary})
    }
    figure, panels = figures.canvas(max(1, len(headlines) + len(sets)))
    for key, found in headlines.items():
        axes = panels.pop(0)
        axes.plot(list(found.values()), list(found), "o")
        axes.set(xlabel=key)
    for axes, branch in zip(panels, sets, strict=False):
        loss = records["HEAD"].loss(branch)
        for index, (name, record) in enumerate(records.items()):
            if points := curves.frontier(record.curve(branch, loss)):
                figures.draw_curve(axes, points, name, color=f"C{index}")
        figures.label_rate_axes(axes, branch, loss)
    return figures.png(figure)


def gather() -> str:
    require_project()
    head = git("rev-parse", "HEAD").strip()
    records, failures = _records(head), list(_failures(head))
    if len(records) == 1 and not failures:
        raise FewbitsError(
            "this commit has no finished experiments; run `dvc exp run`, see `dvc queue status`, "
            "or go back to the commit on which they ran"
        )
    runs = [*((name, record, "") for name, record in records.items()), *failures]
    keys = dict.fromkeys(key for _, record, _ in runs for key in record.params)
    varied = [key for key in keys if len({str(run.params.get(key)) for _, run, _ in runs}) > 1]
    rows: list[tables.Row] = [
        {"experiment": name}
        | {key: str(record.params.get(key)) for key in varied}
        | ({"error": error} if error else record.summary | {"portable": not record.float_only})
        for name, record, error in runs
    ]
    close_project()
    FOLDER.mkdir(parents=True, exist_ok=True)
    files.write(FOLDER / "table.csv", tables.to_csv(rows))
    files.write(FOLDER / "plot.png", _plot(records))
    return f"{tables.to_text(rows)}\n\nWrote {FOLDER / 'table.csv'} and {FOLDER / 'plot.png'}."
