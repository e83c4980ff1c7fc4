"""Comparing rate/distortion curves, and the point at which a model has paid for itself."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator

from fewbits.evaluation.results import Quality, Trial

Point = tuple[float, float]  # bits per pixel, and quality in dB
PLAIN_JPEG = "plain-jpeg"  # No rival, but the scale that published figures use.
FULL_RANGE = -math.inf, math.inf
MIN_OVERLAP = 1.0  # dB
PHOTO_RANGE = 30, 36  # dB; the qualities at which people keep photographs


def points(results: Iterable[Quality]) -> list[Point]:
    return sorted((result.bpp, result.score) for result in results)


def by_method(trials: Sequence[Trial]) -> dict[str, list[Point]]:
    """The curves of the codecs that have a quality to set."""
    names = dict.fromkeys(trial.method for trial in trials if trial.quality is not None)
    return {name: points(each.result for each in trials if each.method == name) for name in names}


def frontier(points: Iterable[Point]) -> list[Point]:
    """The points that no other beats in both rate and quality, by rising rate."""
    kept: list[Point] = []
    for rate, quality in sorted(points, key=lambda point: (point[0], -point[1])):
        if rate > 0 and (not kept or quality > kept[-1][1]):
            kept.append((rate, quality))
    return kept


def bd_rate(
    curve: Iterable[Point], reference: Iterable[Point], within: Point = FULL_RANGE
) -> float | None:
    """Bjøntegaard's mean difference in rate at equal quality, in percent, over the range that both
    curves cover. Nothing is extrapolated: if they share less than 1 dB, there is no answer."""
    curves = [np.array(frontier(points)) for points in (curve, reference)]
    if min(map(len, curves)) < 2:
        return None
    low = max(within[0], *(points[0, 1] for points in curves))
    high = min(within[1], *(points[-1, 1] for points in curves))
    if high - low < MIN_OVERLAP:
        return None
    ours, theirs = (
        PchipInterpolator(c[:, 1], np.log(c[:, 0])).integrate(low, high) for c in curves
    )
    return 100 * math.expm1((ours - theirs) / (high - low))


def excess(curve: Iterable[Point], reference: list[Point]) -> float | None:
    """For curves that give no BD-rate: the most, in percent, by which a point's rate is above one
    at which the reference is at least as good. None if no point is outdone so."""
    pairs = ((rate, cost) for rate, ours in curve for cost, theirs in reference if theirs >= ours)
    return max((100 * (rate / cost - 1) for rate, cost in pairs if rate > cost), default=None)


def payback(model_bytes: int, ours: float, theirs: float) -> int | None:
    """Units of data until the savings equal the model's size, given each codec's bits a unit."""
    return math.ceil(8 * model_bytes / (theirs - ours)) if ours < theirs else None
