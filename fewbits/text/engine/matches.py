"""Earlier places that the text seems to be repeating.

SHORT and LONG follow the last place that had the same 5 and 12 bytes. OUTLINE and FIELD look anew
after every sign, for the last place with the same outline or field, and so find the same column of
a table, or the same number in the last log line of this kind.
"""

import numpy as np

from fewbits.kernels.jit import inline, int64
from fewbits.kernels.simd import prefetch
from fewbits.text.engine.past import DIGIT, KINDS, MATCHES, SPACE, combine, in_word
from fewbits.text.engine.slots import LEVELS

SHORT, LONG, OUTLINE, FIELD = range(MATCHES)
NOTHING = 256
PLACE_BITS = 23
_ORDERS = 5, 12
_CHECKED = 24  # the most bytes of a candidate that are compared
_SMALL = (1 << 16) - 1  # OUTLINE and FIELD use this much of their tables, which stays in the cache
_ONES = np.array([n.bit_count() for n in range(256)], np.uint8)


@inline
def _key(past: np.void, match: int) -> int:
    if match == SHORT:
        return combine(past["last4"], past["older4"] & 255)
    return combine(combine(past["last4"], past["older4"]), past["oldest4"])


@inline
def _slot(key: int, recent: np.ndarray) -> np.uint64:
    return np.uint64((key >> 12) & (recent.shape[1] - 1))


@inline
def warm(past: np.void, recent: np.ndarray) -> None:
    for match in (SHORT, LONG):
        prefetch(recent[match], _slot(_key(past, match), recent))


@inline
def _count_misses(misses: int) -> int:
    return int64(_ONES[misses & 255]) + int64(_ONES[(misses >> 8) & 255])


@inline
def _score(past: np.void, match: int, byte: int) -> bool:
    hit = past["expected"][match] == byte
    past["agreed"][match] = min(past["agreed"][match] + 1, 255) * hit
    past["misses"][match] = ((past["misses"][match] << 1) | (not hit)) & 0xFFFF
    return bool(hit)


@inline
def _point(past: np.void, match: int, seen: np.ndarray, place: int) -> None:
    place *= place < len(seen)
    past["match"][match] = place
    past["expected"][match] = seen[np.uint64(place)] if place else NOTHING


@inline
def follow_layout(past: np.void, seen: np.ndarray, at: int, recent: np.ndarray) -> None:
    """Moves OUTLINE and FIELD on past seen[at]."""
    byte = past["last4"] & 255
    looks = not in_word(byte) and (past["last4"] & 0xFFFF) != SPACE * 0x101
    for match in (OUTLINE, FIELD):
        place = past["match"][match]
        if place:  # It waits at the end of its word if ours is longer.
            hit = _score(past, match, byte)
            place += hit or not in_word(byte) or in_word(past["expected"][match])
        if looks:
            key = combine(past["outline"] if match == OUTLINE else past["field"], past["lane"])
            slot = (key >> 16) & _SMALL & (recent.shape[1] - 1)
            place = int(recent[match, slot]) or place
            recent[match, slot] = at + 1
        _point(past, match, seen, place)


@inline
def follow_bytes(past: np.void, seen: np.ndarray, at: int, recent: np.ndarray) -> None:
    """Moves SHORT and LONG on past seen[at], or finds better ones."""
    for match in (SHORT, LONG):
        place = past["match"][match]
        if place:
            _score(past, match, past["last4"] & 255)
            place = (place + 1) * (_count_misses(past["misses"][match]) <= 8)
        key, known = _key(past, match), past["agreed"][match] * (place > 0)
        slot, tag = _slot(key, recent), ((key >> 4) & 255) << PLACE_BITS  # It saves a look.
        candidate = int(recent[match, slot]) ^ tag
        recent[match, slot] = (at + 1) | tag
        if 0 < candidate < len(seen) and candidate != place and known < _CHECKED:
            agreed, most = 0, min(_CHECKED, candidate, at)
            while (
                agreed < most
                and seen[np.uint64(candidate - 1 - agreed)] == seen[np.uint64(at - agreed)]
            ):
                agreed += 1
            if agreed >= max(_ORDERS[match], known):
                place, past["agreed"][match], past["misses"][match] = candidate, agreed, 0
        _point(past, match, seen, place)


@inline
def level(past: np.void, match: int) -> int:
    return int64(LEVELS[past["agreed"][match] & 255])


@inline
def mood(past: np.void, match: int) -> int:
    """How well it has done of late: below 128."""
    misses = past["misses"][match]
    if match <= LONG:
        return level(past, match) * 4 + min(_count_misses(misses), 3)
    digit = KINDS[past["expected"][match] & 255] == DIGIT
    return int((misses & 15) + 16 * min(level(past, match) >> 1, 3) + 64 * digit)
