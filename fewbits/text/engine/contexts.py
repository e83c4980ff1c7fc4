"""The contexts in which branches are counted. A setting uses the first so many."""

import numpy as np

from fewbits.kernels.jit import inline
from fewbits.text.engine.matches import FIELD, LONG, OUTLINE, SHORT
from fewbits.text.engine.past import combine

FEW, GUESSES, SOME, ALL = 9, 11, 18, 42  # where each function below ends
LOCAL = 0, 1, 18  # They follow the nearest text, so each lane has its own.
ORDER1, ORDER2 = 1, 2  # Together they give a first, rough opinion.
LONG_ONES = 3, 7  # from and up to: those that say how familiar the text is


@inline
def _above(past: np.void, seen: np.ndarray, column: int) -> int:
    place = past["above"] + column
    return int(seen[np.uint64(place)]) if 0 <= column < past["line"] - past["above"] else 0


@inline
def _guess(past: np.void, match: int) -> int:
    """A match's next byte, and whether it was right about the last two."""
    return int(past["expected"][match] | ((past["misses"][match] & 3) << 9))


@inline
def few(past: np.void, seen: np.ndarray, at: int, out: np.ndarray) -> None:
    """For the byte at this place."""
    last4, word, column = past["last4"], past["word"], at - past["line"]
    last = last4 & 255
    aligned = _above(past, seen, column - 1) == last
    above = _above(past, seen, column) | (_above(past, seen, column + 1) << 8) | (aligned << 16)
    out[0] = min(column, 255) | ((past["shape"] & 255) << 8)
    out[ORDER1] = last
    out[ORDER2] = last4 & 0xFFFF
    out[3] = last4 & 0xFFFFFF
    out[4] = last4
    out[5] = combine(word, last)
    out[6] = combine(combine(word, past["word1"]), last)
    out[7] = combine(above, column)
    out[8] = combine(combine(_guess(past, OUTLINE), past["outline"]), past["length"])


@inline
def guesses(past: np.void, out: np.ndarray) -> None:
    """These come last, as the SHORT and LONG matches wait for memory."""
    expected = past["expected"]
    three = expected[SHORT] | (expected[LONG] << 9) | (expected[OUTLINE] << 18)
    out[9] = expected[SHORT] | ((past["last4"] & 255) << 9)
    out[10] = combine(three, expected[FIELD])


@inline
def some(past: np.void, seen: np.ndarray, at: int, out: np.ndarray) -> None:
    last4, word, stride = past["last4"], past["word"], past["stride"]
    last, record = last4 & 255, int(seen[max(at - stride, 0)])
    out[11] = combine(last4, past["older4"] & 0xFFFF)  # order 6
    out[12] = combine(word, past["word2"])
    out[13] = combine(word, past["shape"])
    out[14] = (int(past["after2"][last4 & 0xFFFF]) << 8) | last
    out[15] = combine(past["template"], word)
    out[16] = combine(combine(past["template"], past["template1"]), word)
    out[17] = combine(at % stride if stride else 0, combine(record, stride))


@inline
def rest(past: np.void, seen: np.ndarray, at: int, out: np.ndarray) -> None:
    last4, older4, word, word1 = past["last4"], past["older4"], past["word"], past["word1"]
    last, column, stride, field = last4 & 255, at - past["line"], past["stride"], past["field"]
    records = int(seen[max(at - stride, 0)]) | (int(seen[max(at - 2 * stride, 0)]) << 8)
    indents = past["indent"] | (past["indent1"] << 8) | (past["opener"] << 16) | (last << 24)
    ahead = int(seen[min(past["match"][OUTLINE] + 1, len(seen) - 1)])
    out[18] = 0  # order 0
    out[19] = combine(last4, older4 & 255)  # order 5
    out[20] = combine(last4, older4)  # order 8
    out[21] = combine(combine(last4, older4), past["oldest4"])  # order 12
    out[22] = last4 & 0xFFFF00
    out[23] = past["letters"]
    out[24] = combine(word1, last)
    out[25] = combine(combine(combine(word, word1), past["word2"]), last)
    out[26] = combine(past["after_word"], combine(word, last))
    out[27] = combine(past["shape"], last4 & 0xFFFF)
    out[28] = combine(word, (past["brackets"] & 255) | (past["opener"] << 8) | (last << 16))
    out[29] = _above(past, seen, column) | (last << 8) | (min(column, 255) << 16)
    out[30] = (int(past["after1"][last]) << 8) | last
    out[31] = records | (last << 16)
    out[32] = combine(field, word)
    out[33] = past["whole"]
    out[34] = combine(past["outline"], word)
    out[35] = combine(_guess(past, FIELD) | (min(past["length"], 255) << 12), field)
    out[36] = _guess(past, OUTLINE) | (ahead << 12)
    out[37] = combine(past["key"], word)
    out[38] = combine(combine(past["first"], word), field)
    out[39] = combine(indents, word if past["opener"] else past["first1"])
    out[40] = combine(past["first1"], past["template"])
    out[41] = combine(combine(past["number1"], past["number"]), last)
