"""`fewbits review`: what a change did to the bits, as Markdown for a pull request."""

from pathlib import Path

from fewbits import params, settings
from fewbits.errors import FewbitsError
from fewbits.experiments.comparison import Change, Comparison, compare
from fewbits.experiments.record import Record
from fewbits.experiments.staleness import State, workspace_state
from fewbits.experiments.tools import git, require_project
from fewbits.params import Review
from fewbits.report import tables
from fewbits.report.tables import Row, code_span

_ADVICE = {
    State.NEEDS_CHECKOUT: "dvc.lock is current, but out/ holds other results. Run `dvc checkout`.",
    State.STALE: "dvc.lock does not match the code. Run `dvc repro`, and commit it with metrics/.",
}


def _verdict(change: Change, tolerance: float) -> str:
    if change.worse_by is None:
        return "new" if change.before is None else "gone"
    if change.is_noise or not change.worse_by:
        return "within noise" if change.worse_by else "same"
    if change.worse_by < 0:
        return "better"
    return (
        "**worse: fails**"
        if change.fails(tolerance)
        else "worse" + " (not judged)" * (not change.guarded)
    )


def _percent(value: float | None, sign: str = "") -> str | None:
    return None if value is None else f"{value:{sign}.2f}%"


def _metric_row(change: Change, tolerance: float) -> Row:
    return {
        "metric": code_span(change.name),
        "base": change.before,
        "now": change.after,
        "noise": _percent(change.noise),
        "by": _percent(change.worse_by and abs(change.worse_by)),
        "": _verdict(change, tolerance),
    }


def _curve_row(title: str, change: Change, tolerance: float) -> Row:
    if change.worse_by is None:
        return {"set": code_span(title), "bits": "no overlap"}
    bits = f"{_percent(change.worse_by, '+')}{' at one point' * change.name.endswith('.rate')}"
    verdict = _verdict(change, tolerance)
    return {"set": code_span(title), "bits": bits, "noise": _percent(change.noise), "": verdict}


def _failure(change: Change, tolerance: float) -> str:
    beyond = "" if change.noise is None else f", and than the noise of {change.noise:.2f}%"
    return f"{code_span(change.name)} is worse by more than {tolerance:g}%{beyond}."


def _tables(base: Record, now: Record, found: Comparison, tolerance: float) -> dict[str, list[Row]]:
    old, new = base.params, now.params
    return {
        "Params": [
            {
                "param": code_span(key),
                "base": code_span(old.get(key)),
                "now": code_span(new.get(key)),
            }
            for key in old | new
            if old.get(key) != new.get(key)
        ],
        "Metrics": [_metric_row(change, tolerance) for change in found.metrics],
        "BD-rate against the base (negative is better)": [
            _curve_row(title, change, tolerance) for title, change in found.curves.items()
        ],
    }


def render(name: str, base: Record, now: Record, state: State, accept: bool) -> tuple[str, bool]:
    """The Markdown, and whether the change passes."""
    key = "review.size_percent"  # The base's, so that a change cannot widen its own gate.
    gate = {"size_percent": (now.params | base.params).get(key)}
    tolerance, found = settings.validate(Review, gate, "review").size_percent, compare(base, now)
    changes = [*found.metrics, *found.curves.values()]
    problems = [_failure(change, tolerance) for change in changes if change.fails(tolerance)]
    passed = not problems and state != State.STALE and (accept or not found.incomparable)
    parts = [f"## fewbits against {code_span(name)}: {'passed' if passed else 'failed'}"]
    if found.incomparable:
        then = "That was accepted." if accept else "If that is meant, review with `--accept`."
        parts += ["**Not everything can be compared**, and what cannot is left out. " + then]
    floats = [
        f"`{each}` is not portable: its model cannot write files."
        for each in sorted(now.float_only)
    ]
    lines = [*found.incomparable, *problems, *floats, *filter(None, [_ADVICE.get(state)])]
    parts += ["\n".join(f"- {line}" for line in lines)] if lines else []
    for title, rows in _tables(base, now, found, tolerance).items():
        if rows or not title.startswith("BD-rate"):
            parts += [f"### {title}", tables.to_markdown(rows) if rows else "No change."]
    if any(change.guarded and change.worse_by and change.noise is None for change in changes):
        parts += [
            f"Where no noise is given, the base has not measured it for its settings, and only the "
            f"{tolerance:g}% applies. `fewbits noise` measures it."
        ]
    return "\n\n".join(parts), passed


def review(base_name: str, accept: bool) -> tuple[str, bool]:
    require_project()
    params.load()
    try:
        commit = git("rev-parse", "--verify", "--end-of-options", f"{base_name}^{{commit}}").strip()
    except FewbitsError:
        raise FewbitsError(
            f"git has no revision {base_name!r}; fetch it, or name another base"
        ) from None
    return render(base_name, Record.at(commit), Record.at(Path()), workspace_state(), accept)
