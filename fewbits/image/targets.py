"""Finds the level at which one model meets a size or a PSNR."""

import functools
import math
from collections.abc import Callable

from fewbits.base.errors import FewbitsError
from fewbits.image.body import LEVELS_PER_OCTAVE, MAX_LEVEL

SIZE_TOLERANCE = 0.03
PSNR_TOLERANCE = 0.1


def reach_size(encode: Callable[[int], bytes], size: int) -> bytes:
    """A file of at most `size` bytes, and within 3% of it."""
    if size < 1:
        raise FewbitsError("the size should be at least 1 byte")
    encode = functools.cache(encode)
    low, high = math.log(size * (1 - SIZE_TOLERANCE)), math.log(size)
    level, met = _search(lambda level: math.log(len(encode(level))), low, high, per_octave=0.7)
    if not met:
        raise _out_of_range(f"{size:,} bytes", f"{len(encode(level)):,} bytes")
    return encode(level)


def reach_psnr(measure: Callable[[int], float], psnr: float) -> int:
    """A level whose PSNR is at least `psnr`, and within 0.1 dB of it."""
    if not math.isfinite(psnr):
        raise FewbitsError("the PSNR should be a finite number of dB")
    measure = functools.cache(measure)
    level, met = _search(measure, psnr, psnr + PSNR_TOLERANCE, per_octave=3.5)
    if not met:
        raise _out_of_range(f"{psnr:g} dB", f"{measure(level):.2f} dB")
    return level


def _search(
    value: Callable[[int], float], low: float, high: float, per_octave: float
) -> tuple[int, bool]:
    """Secant steps on a rising function, inside a bracket that always shrinks. Returns the level
    that came nearest, and whether its value lies from `low` to `high`."""
    goal, seen = (low + high) / 2, {}
    least, most, level, slope = -MAX_LEVEL, MAX_LEVEL, 0, per_octave / LEVELS_PER_OCTAVE
    while least <= most:
        seen[level] = found = value(level)
        if low <= found <= high:
            return level, True
        if len(seen) > 1:
            before = list(seen)[-2]
            slope = max((found - seen[before]) / (level - before), slope / 8)
        least, most = (level + 1, most) if found < goal else (least, level - 1)
        guess = level + (goal - found) / slope if len(seen) < 6 else (least + most) / 2
        level = round(min(max(guess, least), most))
    return min(seen, key=lambda level: abs(seen[level] - goal)), False


def _out_of_range(wanted: str, nearest: str) -> FewbitsError:
    return FewbitsError(
        f"{wanted} is out of this model's range for this image: the nearest is {nearest}; "
        "ask for that, or use a model with another β"
    )
