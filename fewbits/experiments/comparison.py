"""What changed between two revisions' results, and whether it is more than luck."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field

from fewbits.evaluation import curves
from fewbits.evaluation.noise import Noise
from fewbits.experiments.record import Record
from fewbits.report.rows import measure_of

# Names that begin so fail the review by themselves. An image's rate and quality trade against
# each other, so they are judged together, by BD-rate and by each cell's loss.
_FAST, _BEST = "text.fast_bits_per_byte", "text.best_bits_per_byte"
_GUARDED = "text.bits_per_byte", "text.range_bits_per_byte", _FAST, _BEST, "lossless.bpp"


@dataclass(frozen=True)
class Change:
    name: str
    before: float | None
    after: float | None
    worse_by: float | None  # percent
    guarded: bool = False
    noise: float | None = None  # the percentage that luck explains, if that was measured

    @property
    def is_noise(self) -> bool:
        return (
            self.noise is not None
            and self.worse_by is not None
            and abs(self.worse_by) <= self.noise
        )

    def fails(self, tolerance: float) -> bool:
        return self.guarded and not self.is_noise and (self.worse_by or 0) > tolerance


@dataclass(frozen=True)
class Comparison:
    incomparable: list[str] = field(default_factory=list)  # a sentence for each cause
    metrics: list[Change] = field(default_factory=list)
    curves: dict[str, Change] = field(default_factory=dict)  # by the quality that is held equal


def compare(base: Record, now: Record) -> Comparison:
    """The noise is the base's, so that a change cannot widen its own gate."""
    found, noise = Comparison(), base.noise.valid_for(base.params, base.test_sets)
    for branch in dict.fromkeys([*base.branches, *now.branches]):
        if branch not in now.branches:
            found.incomparable.append(f"The results for `{branch}` are gone.")
        elif branch in base.branches and (cause := _other_test_set(base, now, branch)):
            found.incomparable.append(f"`{branch}` has another test set{cause}.")
        else:
            _compare_branch(base, now, branch, noise, found)
    return found


def _other_test_set(base: Record, now: Record, branch: str) -> str:
    before, after = base.test_sets.get(branch), now.test_sets.get(branch)
    if not (before and after):
        return ", by its data or its split's params" * (base.origin(branch) != now.origin(branch))
    sets = (f"{each.sha256[:8]} with a count of {each.count:,}" for each in (before, after))
    return (": it was " + ", and is ".join(sets)) * (before != after)


def _compare_branch(
    base: Record, now: Record, branch: str, noise: Noise, found: Comparison
) -> None:
    loss = now.loss(branch)
    same_loss = base.loss(branch) == loss
    before, after = (
        {name: value for name, value in each.figures.items() if name.startswith(f"{branch}.")}
        for each in (base, now)
    )
    # Before there was a best setting, fast meant the network alone. A float network has neither.
    if (_BEST in after and _BEST not in before) or branch in now.float_only:
        before, after = (
            {n: each[n] for n in each if n not in (_FAST, _BEST)} for each in (before, after)
        )
    for change in _changes(before, after):
        if same_loss or change.name.endswith(
            (".bpp", ".psnr")
        ):  # The rest are in the loss's units.
            found.metrics.append(dataclasses.replace(change, noise=noise.margin(change.name)))
        if change.name.startswith(_GUARDED) and change.after is None:
            found.incomparable.append(f"`{change.name}` is gone.")
    if not any(cell.set == branch for cell in base.cells):
        return
    theirs, ours = base.curve(branch, loss), now.curve(branch, loss)
    rate, name = curves.bd_rate(ours, theirs), f"{branch}.bd_rate"
    if rate is None:  # Then only the cells' own losses can vouch for the change.
        if not same_loss or any(each.endswith(".loss") for each in before.keys() - after.keys()):
            found.incomparable.append(f"`{branch}` lacks cells of the base, and has no BD-rate.")
        rate, name = curves.excess(ours, theirs), f"{branch}.rate"
    luck = noise.margin(f"{branch}.bd_rate") if same_loss else None
    found.curves[f"{branch}, at equal {measure_of(loss)}"] = Change(name, 0, rate, rate, True, luck)


def _changes(before: dict[str, float], after: dict[str, float]) -> Iterator[Change]:
    for name in before | after:
        old, new, rise = before.get(name), after.get(name), None
        if old is not None and new is not None:
            whole = 100 * ("bd_rate" in name)  # A BD-rate of 0 is a ratio of 1.
            rise = (
                100 * (new - old) / (abs(old + whole) or 1) * (-1 if name.endswith("psnr") else 1)
            )
        if old != new:
            yield Change(name, old, new, rise, name.startswith(_GUARDED) or name.endswith(".loss"))
