"""What followed each context, in a hash table.

A slot is half a cache line: a count for each of the 16 branches, in a byte each, and then a word of
tag (31 bits), visits (8), the mark of the last branch (8) and history (16). A history is a state
of the machine below, and in its low bits the mood that the mixer keeps weights for.
"""

import bisect

import numpy as np

from fewbits.kernels.jit import inline
from fewbits.kernels.vector import Vector, element, spread, store

WORDS, FACTS = 4, 2  # in a slot, and the one after the counts
BYTES = 8 * WORDS
MOOD_BITS = 7
MOODS = 1 << MOOD_BITS
_MAX_COUNT = 120
_AGAIN, _KNOWN, _NOVEL = range(3)  # a branch is the last one again, an earlier one, or new here
_LEVELS = 0, 1, 2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 48, 80, 128, 200
LEVELS = np.array([bisect.bisect(_LEVELS, n) - 1 for n in range(256)], np.uint8)
_SURE, _RUN, _MIXED = range(3)
_LONGEST = {_SURE: 200, _RUN: 128, _MIXED: 16}
State = tuple[int, int, int, int]  # a kind, a count, and for _MIXED the last two outcomes


def _after(state: State, outcome: int) -> State:
    """_SURE counts visits that all took one branch, _RUN the last four or more that did, and
    _MIXED the visits of any other slot."""
    kind, count, before, last = state
    if count == 0 or (kind != _MIXED and outcome == _AGAIN):
        return kind, min(count + 1, _LONGEST[kind]), _AGAIN, _AGAIN
    if before == last == outcome == _AGAIN:
        return _RUN, 4, _AGAIN, _AGAIN
    return _MIXED, min(count + 1 if kind != _RUN else 255, _LONGEST[_MIXED]), last, outcome


def _mood(state: State) -> int:
    kind, count, before, last = state
    level = int(LEVELS[count])
    return 16 * kind + level if kind != _MIXED else 32 + 9 * (level - 2) + 3 * before + last


def _machine() -> np.ndarray:
    """The next history, at 4 × state + outcome."""
    states: list[State] = [(_SURE, 0, _AGAIN, _AGAIN)]
    numbers, table = {states[0]: 0}, []
    for state in states:
        for outcome in (_AGAIN, _KNOWN, _NOVEL, _NOVEL):
            if (after := _after(state, outcome)) not in numbers:
                numbers[after] = len(states)
                states.append(after)
            table.append((numbers[after] << MOOD_BITS) | _mood(after))
    return np.array(table, np.uint16)


_NEXT = _machine()


@inline
def home(key: int, shift: int) -> int:
    """The first word of one of the two slots that a 32-bit key may have."""
    return (key >> shift) * WORDS


@inline
def find(words: np.ndarray, key: int, shift: int) -> tuple[int, int, int]:
    """The slot, its facts, and 1 if it was there. Else it takes the place of the less visited.
    No branch: one could not be predicted."""
    at, tag = home(key, shift), key & 0x7FFFFFFF
    first, second = int(words[np.uint64(at + FACTS)]), int(words[np.uint64((at ^ WORDS) + FACTS)])
    in_first, in_second = int((first >> 32) == tag), int((second >> 32) == tag)
    other = (1 - in_first) & (in_second | int(visits(second) < visits(first)))
    facts = (first & -in_first) | (second & -(in_second & other)) | (tag << 32)
    return at ^ (other * WORDS), facts, in_first | in_second


@inline
def visits(facts: int) -> int:
    return (facts >> 24) & 255


@inline
def last_mark(facts: int) -> int:
    return (facts >> 16) & 255


@inline
def mood(facts: int) -> int:
    return facts & (MOODS - 1)


@inline
def record(
    table: np.ndarray,
    words: np.ndarray,
    at: int,
    facts: int,
    counts: Vector,
    added: Vector,
    mark: int,
) -> None:
    """Writes a slot back, after the branch `mark`, whose count grows by `added`."""
    count = element(counts, mark - 1)
    counts = counts + added
    if count > _MAX_COUNT:
        counts = (counts + spread(1)) * spread(0.5)
    store(table, at * 8, counts)
    outcome = int(mark != last_mark(facts)) + int(count == 0)
    history = int(_NEXT[np.uint64(((facts & 0xFFFF) >> MOOD_BITS) * 4 + outcome)])
    facts = ((facts >> 24) + int(visits(facts) < 255)) << 24
    words[np.uint64(at + FACTS)] = facts | (mark << 16) | history
