"""What mixed mode knows about a lane's past: hashed contexts, and earlier text that matches."""

import numpy as np

from fewbits.kernels.jit import inline, routine

CONTEXTS = 20
MATCH_ORDERS = (5, 16)  # bytes that must agree before each match model follows a candidate
MATCHES, MAX_MATCH = len(MATCH_ORDERS), 32
LONG_CONTEXTS = 2, 8  # the first and last of those that say how familiar the text is
_LOCAL = 3  # The first contexts learn quickly, so each lane keeps its own.
MASK = 0xFFFFFFFF

LANE = np.dtype(
    [
        ("start", np.int64),
        ("last4", np.int64),  # the last four bytes, newest lowest
        ("older4", np.int64),
        ("words", np.int64, 3),  # hashes of the current word and the two before it
        ("shape", np.int64),  # the kinds of the last runs of bytes: letters, digits, each sign
        ("line", np.int64),  # where this line began
        ("above", np.int64),  # where the line before it began
        ("opener", np.int64),  # the line's first byte that is not a space
        ("brackets", np.int64),  # a stack of open brackets, innermost lowest
        ("stride", np.int64),  # the record length, in a table of fixed-size records
        ("candidate", np.int64),  # a record length that has been seen once
        ("surprise", np.int64),  # a running mean of what the network alone would spend
        ("match", np.int64, MATCHES),  # where each match continues, or 0
        ("length", np.int64, MATCHES),  # how many bytes it has predicted since it last missed
        ("misses", np.int64, MATCHES),
        ("hashes", np.int64, CONTEXTS),
        ("seen_at", np.int32, (256, 3)),  # the last three positions of each byte value
        ("after1", np.uint16, 256),  # the last two bytes that followed each byte
        ("after2", np.uint16, 1 << 16),  # and each pair of bytes
    ],
    align=True,
)


@inline
def combine(a: int, b: int) -> int:
    """A 32-bit hash of two 32-bit values."""
    mixed = (a * 0x2C9277B5 + (b + 1) * 0x1B873593) & MASK
    return (((mixed ^ (mixed >> 15)) * 0x2F0B4C47) >> 13) & MASK


@inline
def _is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122 or byte >= 128


@routine
def observe(lane: np.void, seen: np.ndarray, at: int) -> None:
    """Takes in the byte seen[at]."""
    byte, last4, words = int(seen[at]), int(lane["last4"]), lane["words"]
    after1, after2 = lane["after1"], lane["after2"]
    after1[last4 & 255] = ((int(after1[last4 & 255]) << 8) | byte) & 0xFFFF
    after2[last4 & 0xFFFF] = ((int(after2[last4 & 0xFFFF]) << 8) | byte) & 0xFFFF
    lane["older4"] = ((lane["older4"] << 8) | (last4 >> 24)) & MASK
    lane["last4"] = ((last4 << 8) | byte) & MASK

    kind = 97 if _is_letter(byte) else 48 if 48 <= byte <= 57 else byte
    if kind in (97, 48):
        words[0] = combine(words[0], byte | 32 if byte < 128 else byte)
    elif words[0]:
        words[0], words[1], words[2] = 0, words[0], words[1]
    if kind != lane["shape"] & 255:
        lane["shape"] = ((lane["shape"] << 8) | kind) & MASK

    if byte == 10:
        lane["above"], lane["line"], lane["opener"] = lane["line"], at + 1, 0
    elif lane["opener"] == 0 and byte > 32:
        lane["opener"] = byte
    if byte in (40, 60, 91, 123):  # ( < [ {
        lane["brackets"] = ((lane["brackets"] << 8) | byte) & MASK
    elif byte in (41, 62, 93, 125):
        lane["brackets"] >>= 8

    # Three equal gaps between the same byte suggest records, and a second sighting confirms them.
    places = lane["seen_at"][byte]
    gap = at - int(places[0])
    if gap > 2 and gap == places[0] - places[1] and gap == places[1] - places[2]:
        if gap == lane["candidate"]:
            lane["stride"] = gap
        lane["candidate"] = gap
    places[0], places[1], places[2] = at, places[0], places[1]


@routine
def follow_matches(lane: np.void, seen: np.ndarray, at: int, recent: np.ndarray) -> None:
    """Moves each match on past seen[at], or finds a better one in `recent` [models, hashes]."""
    matches, lengths, misses = lane["match"], lane["length"], lane["misses"]
    for model, order in enumerate(MATCH_ORDERS):
        if matches[model]:
            hit = seen[matches[model]] == seen[at]
            lengths[model] = min(lengths[model] + 1, 2 * MAX_MATCH - 1) if hit else 0
            misses[model] = misses[model] * (lengths[model] < 16) + (not hit)
            matches[model] += 1
            if misses[model] > 8 or matches[model] == len(seen):
                matches[model] = lengths[model] = misses[model] = 0
        if at < order or at + 1 == len(seen):
            continue
        key = 0
        for back in range(order):
            key = (key * 773 + int(seen[at - back])) & MASK
        slot = combine(key, 0) & (recent.shape[1] - 1)
        candidate, agreed = int(recent[model, slot]), 0
        recent[model, slot] = at + 1
        if lengths[model] < MAX_MATCH and candidate != matches[model]:
            limit = min(MAX_MATCH, candidate, at)
            while agreed < limit and seen[candidate - 1 - agreed] == seen[at - agreed]:
                agreed += 1
            if agreed >= max(order, lengths[model]):
                matches[model], lengths[model], misses[model] = candidate, agreed, 0


@routine
def hash_contexts(lane: np.void, seen: np.ndarray, at: int) -> None:
    """Fills lane["hashes"] for the byte about to be coded at seen[at]."""
    last4, older4, words, stride = lane["last4"], lane["older4"], lane["words"], lane["stride"]
    last, last2, column = last4 & 255, last4 & 0xFFFF, at - lane["line"]
    above = int(seen[lane["above"] + column]) if lane["above"] + column < lane["line"] else 0
    record1, record2 = int(seen[max(at - stride, 0)]), int(seen[max(at - 2 * stride, 0)])
    field = at % stride if stride else 0
    expected = int(seen[lane["match"][0]]) + 1 if lane["match"][0] else 0
    contexts = (
        0,  # order 0
        last,  # order 1
        last2,  # order 2
        last4 & 0xFFFFFF,  # order 3
        last4,  # order 4
        combine(last4, older4 & 0xFFFF),  # order 6
        combine(words[0], last),  # this word
        combine(combine(words[0], words[1]), last),  # this word and the last
        combine(words[0], words[2]),  # this word and the one before last
        combine(words[1], last),  # the last word
        combine(lane["shape"], last2),  # shape, and order 2
        combine(words[0], lane["shape"]),  # shape, and this word
        combine(
            words[0], (lane["brackets"] & 255) | (lane["opener"] << 8) | (last << 16)
        ),  # nesting
        above | (last << 8) | (min(column, 255) << 16),  # the line above
        last4 & 0xFFFF00,  # order 3 without the last byte
        (int(lane["after1"][last]) << 8) | last,  # what followed this byte
        (int(lane["after2"][last2]) << 8) | last,  # what followed this pair
        combine(field, record1 | (stride << 8)),  # the field of a record
        record1 | (record2 << 8) | (last << 16),  # this field in the last two records
        expected | (last << 9),  # what the match expects
    )
    for i in range(CONTEXTS):
        lane["hashes"][i] = combine(contexts[i], i + CONTEXTS * lane["start"] * (i < _LOCAL))
