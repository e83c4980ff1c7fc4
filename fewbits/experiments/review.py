"""`fewbits review`: what a change did to the bits, as Markdown for a pull request."""

from collections.abc import Iterator
from typing import NamedTuple

from fewbits import params
from fewbits.errors import FewbitsError
from fewbits.evaluation import curves
from fewbits.experiments.record import Record
from fewbits.experiments.tools import dvc, git, require_project
from fewbits.report import tables
from fewbits.report.tables import code_span

# These fail the review by themselves. An image's rate and PSNR trade against each other, so they
# are judged together, by BD-rate and by each cell's loss.
_GUARDED = "text.bits_per_byte", "text.fast_bits_per_byte"


class Change(NamedTuple):
    name: str
    before: float | None
    after: float | None
    worse_by: float | None  # percent
    guarded: bool

    def row(self, tolerance: float) -> tables.Row:
        if self.worse_by is None:
            verdict = "new" if self.before is None else "gone"
        else:
            verdict = "worse" if self.worse_by > 0 else "better"
            verdict = "**worse: fails**" if self.fails(tolerance) else verdict
        shown = (
            None
            if self.worse_by is None or "bd_rate" in self.name
            else f"{abs(self.worse_by):.2f}%"
        )
        return {
            "metric": code_span(self.name),
            "base": self.before,
            "now": self.after,
            "by": shown,
            "": verdict,
        }

    def fails(self, tolerance: float) -> bool:
        return self.guarded and self.worse_by is not None and self.worse_by > tolerance


def _compare(before: dict[str, float], after: dict[str, float]) -> Iterator[Change]:
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if old != new:
            rise = None if old is None or new is None else 100 * (new - old) / (abs(old) or 1)
            worse_by = -rise if rise and name.endswith("psnr") else rise
            yield Change(name, old, new, worse_by, name in _GUARDED or name.endswith(".loss"))


def _losses(record: Record) -> dict[str, float]:
    return {f"{c.set}.b{c.beta:g}_z{c.z_channels}.loss": c.loss for c in record.cells}


def _bd_rates(base: Record, now: Record) -> dict[str, float | None]:
    sets = sorted({cell.set for cell in base.cells} & {cell.set for cell in now.cells})
    return {name: curves.bd_rate(now.curve(name), base.curve(name)) for name in sets}


def _lock_is_current() -> bool:
    # DVC can exit with 0 when the lock is stale, so its words count too.
    done = dvc("repro", "--dry", "--allow-missing")
    return done.returncode == 0 and "Data and pipelines are up to date" in done.stdout


def review(base_name: str) -> tuple[str, bool]:
    """The Markdown, and whether the change passes."""
    require_project()
    tolerance = params.load().review.size_percent
    try:
        commit = git("rev-parse", "--verify", "--end-of-options", f"{base_name}^{{commit}}").strip()
    except FewbitsError:
        raise FewbitsError(
            f"git has no revision {base_name!r}; fetch it, or name another base"
        ) from None
    base, now = Record.at(commit), Record.at(None)
    settings = [
        {
            "param": code_span(key),
            "base": code_span(base.params.get(key)),
            "now": code_span(now.params.get(key)),
        }
        for key in base.params | now.params
        if base.params.get(key) != now.params.get(key)
    ]
    changes = list(_compare(base.summary | _losses(base), now.summary | _losses(now)))
    rates = _bd_rates(base, now)

    worse = [change.name for change in changes if change.fails(tolerance)]
    worse += [f"{name} BD-rate" for name, rate in rates.items() if rate and rate > tolerance]
    worse += [
        f"{name} rate"
        for name, rate in rates.items()
        if rate is None and curves.outdone(now.curve(name), base.curve(name), tolerance)
    ]
    problems = [f"{code_span(name)} is worse by more than {tolerance:g}%." for name in worse]
    if not _lock_is_current():
        problems.append(
            "dvc.lock does not match the code. Run `dvc repro`, and commit it with metrics/."
        )
    rate_rows = [
        {
            "set": code_span(name),
            "bits at equal PSNR": "no overlap" if rate is None else f"{rate:+.2f}%",
        }
        for name, rate in rates.items()
    ]
    parts = [f"## fewbits against {code_span(base_name)}: {'failed' if problems else 'passed'}"]
    parts += ["\n".join(f"- {problem}" for problem in problems)] if problems else []
    for title, rows in (
        ("Params", settings),
        ("Metrics", [change.row(tolerance) for change in changes]),
        ("BD-rate against the base (negative is better)", rate_rows),
    ):
        parts += [f"### {title}", tables.to_markdown(rows) if rows else "No change."]
    return "\n\n".join(parts), not problems
