"""What a lane knows about the text behind it. Hashes have 32 bits."""

import numpy as np

from fewbits.kernels.jit import inline

MASK = 0xFFFFFFFF
MATCHES = 4
LETTER, DIGIT, SPACE, NEWLINE, COLON, EQUALS = b"a0 \n:="
KINDS = np.arange(256, dtype=np.uint8)  # A sign is a kind of its own.
KINDS[65:91] = KINDS[97:123] = KINDS[128:] = LETTER
KINDS[48:58] = DIGIT
_OPENS, _CLOSES = tuple(b"(<[{"), tuple(b")>]}")

_NUMBERS = {
    "lane": "its number",
    "last4": "the last four bytes, newest lowest",
    "older4": "the four before those",
    "oldest4": "and the four before those",
    "word": "a hash of the letters and digits that are being read, without case; or 0",
    "word1": "the word before it",
    "word2": "and the one before that",
    "length": "of the word",
    "shape": "the kinds of the last four runs of bytes",
    "letters": "the last six letters, whatever lay between them",
    "number": "a hash of the digits that are being read",
    "number1": "and of the last such run",
    "outline": "a hash of about the last ten bytes, leaving out digits and repeated spaces",
    "template": "the same of the whole line so far",
    "template1": "and of the line before",
    "field": "the same, leaving out letters too",
    "whole": "a hash of all of the line so far",
    "line": "where this line began",
    "above": "where the line before it began",
    # Only keep_more follows the rest.
    "after_word": "the word that last followed word1",
    "key": "the last word before = or :",
    "first": "the line's first word",
    "first1": "and that of the line before",
    "opener": "the line's first byte that is not a space",
    "indent": "the bytes before that",
    "indent1": "and those of the line before",
    "brackets": "a stack of the open ones, innermost lowest",
    "stride": "the length of a record, in a table of equal ones",
    "candidate": "such a length that has been seen once",
}
PAST = np.dtype(
    [
        *((name, np.int64) for name in _NUMBERS),
        ("match", np.int64, MATCHES),  # where each match continues, or 0
        ("agreed", np.int64, MATCHES),  # bytes that it has predicted since it last missed
        ("misses", np.int64, MATCHES),  # a bit for each of the last 16 bytes, newest lowest
        ("expected", np.int64, MATCHES),  # its next byte, or 256
        ("missed", np.int64, 2),  # running means, of 2¹⁶: the chance that the mixer left to other
        # branches than the true one, and that the network did
        ("seen_at", np.int32, (256, 3)),  # the last three places of each byte
        ("after1", np.uint16, 256),  # the last two bytes that followed each byte
        ("after2", np.uint16, 1 << 16),  # and each pair of bytes
        ("followers", np.uint32, 1 << 16),  # the word that last followed each word
    ],
    align=True,
)


@inline
def combine(a: int, b: int) -> int:
    """A hash of two values of up to 32 bits."""
    mixed = (a * 0x2C9277B5 + (b + 1) * 0x1B873593) & MASK
    return ((mixed ^ (mixed >> 15)) * 0x2F0B4C47) & MASK


@inline
def in_word(byte: int) -> bool:
    kind = KINDS[byte & 255]
    return bool((kind == LETTER) | (kind == DIGIT))


@inline
def keep(past: np.void, byte: int, at: int) -> None:
    """Takes in the byte at this place."""
    last4, kind = int(past["last4"]), int(KINDS[byte & 255])
    past["oldest4"] = ((past["oldest4"] << 8) | (past["older4"] >> 24)) & MASK
    past["older4"] = ((past["older4"] << 8) | (last4 >> 24)) & MASK
    past["last4"] = ((last4 << 8) | byte) & MASK
    if kind != (past["shape"] & 255):
        past["shape"] = ((past["shape"] << 8) | kind) & MASK
    repeated_space = byte == SPACE and (last4 & 255) == SPACE
    if kind != DIGIT and not repeated_space:
        past["template"] = combine(past["template"], byte)
        past["outline"] = ((past["outline"] << 3) + combine(byte, 1)) & MASK
    past["whole"] = combine(past["whole"], byte)
    if in_word(byte):
        past["word"] = combine(past["word"], byte | 32 if byte < 128 else byte) | 1
        past["length"] += 1
        return
    if past["word"]:
        past["word"], past["word1"], past["word2"] = 0, past["word"], past["word1"]
        past["length"] = 0
    if not repeated_space:
        past["field"] = combine(past["field"], byte)
    if byte == NEWLINE:
        past["above"], past["line"], past["template1"] = past["line"], at + 1, past["template"]
        past["template"] = past["field"] = past["whole"] = 0


@inline
def keep_more(past: np.void, byte: int, at: int) -> None:
    """After `keep`: what the fast setting has no time for."""
    before, kind = (int(past["last4"]) >> 8) & 0xFFFF, KINDS[byte & 255]
    after1, after2 = past["after1"], past["after2"]
    after1[before & 255] = ((int(after1[before & 255]) << 8) | byte) & 0xFFFF
    after2[before] = ((int(after2[before]) << 8) | byte) & 0xFFFF
    if kind == LETTER:
        past["letters"] = ((past["letters"] << 5) | (byte & 31)) & (MASK >> 2)
    if kind == DIGIT:
        past["number"] = combine(past["number"], byte) | 1
    elif past["number"]:
        past["number"], past["number1"] = 0, past["number"]
    if in_word(before) and not in_word(byte):
        past["followers"][past["word2"] >> 16] = past["word1"]
        past["after_word"] = past["followers"][past["word1"] >> 16]
        past["first"] = past["first"] or past["word1"]
    if byte == COLON or byte == EQUALS:  # noqa: SIM109
        past["key"] = past["word1"]
    if byte == NEWLINE:
        past["first1"], past["indent1"] = past["first"], past["indent"]
        past["first"] = past["indent"] = past["opener"] = 0
    elif not past["opener"]:
        past["opener"] = byte * (byte > SPACE)
        past["indent"] = min(past["indent"] + (byte <= SPACE), 255)
    if byte in _OPENS:
        past["brackets"] = ((past["brackets"] << 8) | byte) & MASK
    elif byte in _CLOSES:
        past["brackets"] >>= 8

    # Three equal gaps between the same byte suggest records, and a second sighting confirms them.
    places = past["seen_at"][byte]
    gap = at - int(places[0])
    if gap > 2 and gap == places[0] - places[1] and gap == places[1] - places[2]:
        if gap == past["candidate"]:
            past["stride"] = gap
        past["candidate"] = gap
    places[0], places[1], places[2] = at, places[0], places[1]
