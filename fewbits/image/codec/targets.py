"""Finds the level at which one model meets a ceiling on the size, or a floor under the PSNR."""

import math
from collections.abc import Callable

from fewbits.errors import FewbitsError
from fewbits.image.codec.description import LEVELS_PER_OCTAVE, MAX_LEVEL

SIZE_TOLERANCE = 0.03
PSNR_TOLERANCE = 0.1
_LADDER = range(-MAX_LEVEL, MAX_LEVEL + 1, LEVELS_PER_OCTAVE // 2)
_SECANT_STEPS = 6
_NEIGHBOURS = sorted(range(-16, 17), key=abs)


class OutOfRangeError(FewbitsError):
    def __str__(self) -> str:
        wanted, nearest = self.args
        return (
            f"{wanted} is out of this model's range for this image: the nearest is {nearest}; "
            "ask for that, or use a model with another β"
        )


class _Search:
    """For a margin that is 0 on the target and, roughly, rises with the level. It should end up
    from 0 to `tolerance`, and must not be negative."""

    def __init__(self, margin: Callable[[int], float], tolerance: float, per_octave: float) -> None:
        self.margin, self.tolerance, self.slope = margin, tolerance, per_octave / LEVELS_PER_OCTAVE
        self.seen: dict[int, float] = {}

    def run(self) -> int | None:
        self._narrow(-MAX_LEVEL, MAX_LEVEL)
        if max(self.seen.values()) < 0:  # The top level need not be the best.
            enough = next((level for level in _LADDER if self._at(level) >= 0), None)
            if enough is None:
                return None
            self._narrow(max(enough - _LADDER.step, -MAX_LEVEL), enough)
        best = self._best()
        if abs(best) < MAX_LEVEL:  # A small image's figures jump about, and one nearby may fit.
            for level in (best + step for step in _NEIGHBOURS):
                if abs(level) <= MAX_LEVEL and self.seen[self._best()] > self.tolerance:
                    self._at(level)
        return self._best()

    def nearest(self) -> int:
        """The best of the levels that every run tries before it fails."""
        return max(_LADDER, key=self._at)

    def _at(self, level: int) -> float:
        if level not in self.seen:
            self.seen[level] = self.margin(level)
        return self.seen[level]

    def _best(self) -> int:
        return min((margin, level) for level, margin in self.seen.items() if margin >= 0)[1]

    def _narrow(self, least: int, most: int) -> None:
        """Secant steps, inside a bracket that always shrinks."""
        goal, slope, path = self.tolerance / 2, self.slope, [(least + most) // 2]
        while least <= most and not 0 <= (found := self._at(level := path[-1])) <= self.tolerance:
            if len(path) > 1:
                slope = max((found - self._at(path[-2])) / (level - path[-2]), slope / 8)
            least, most = (level + 1, most) if found < goal else (least, level - 1)
            secant = level + (goal - found) / slope
            guess = secant if len(path) < _SECANT_STEPS else (least + most) / 2
            path.append(round(min(max(guess, least), most)))


def reach_size(measure: Callable[[int], int], size: int) -> int:
    """A level that takes at most `size` bytes, and within 3% of that if the model can."""
    if not 1 <= size < math.inf:
        raise FewbitsError("the size should be a number of bytes, and at least 1")
    tolerance = -math.log(1 - SIZE_TOLERANCE)
    search = _Search(lambda level: math.log(size / measure(-level)), tolerance, per_octave=0.7)
    if (level := search.run()) is None:
        raise OutOfRangeError(f"{size} bytes", f"{measure(-search.nearest())} bytes")
    return -level


def reach_psnr(measure: Callable[[int], float], psnr: float) -> int:
    """A level that gives at least `psnr`, and within 0.1 dB of that if the model can."""
    if not math.isfinite(psnr):
        raise FewbitsError("the PSNR should be a finite number of dB")
    search = _Search(lambda level: measure(level) - psnr, PSNR_TOLERANCE, per_octave=3.5)
    if (level := search.run()) is None:
        raise OutOfRangeError(f"{psnr:g} dB", f"{measure(search.nearest()):.2f} dB")
    return level
