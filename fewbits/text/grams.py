"""Which rows of its table the built-in network reads after each byte.

Plain arithmetic with no branch, so that tensors in training and integers in a kernel share it.
"""

from typing import Any

GRAMS = 4  # the last 2, 3 and 4 bytes, and the last word
ROW = 32  # values in a row
ROWS_PER_UNIT = 256  # of the widest layer
PEAK = 7  # A stored value has four bits.
_MASK, _FACTOR = 0xFFFFFFFF, 0x2F0B4C47


def remember(last4: Any, word: Any, byte: Any) -> tuple[Any, Any]:
    """Takes in a byte, with capitals and white space folded. A word runs until the next begins."""
    byte = byte + 32 * ((byte >= 65) & (byte <= 90))
    byte = byte + (32 - byte) * ((byte >= 9) & (byte <= 13))
    last = last4 & 255
    is_letter = ((byte >= 97) & (byte <= 122)) | (byte >= 128)
    was_letter = ((last >= 97) & (last <= 122)) | (last >= 128)
    word = word * (is_letter <= was_letter)
    return ((last4 << 8) | byte) & _MASK, ((word + byte + 1) * _FACTOR) & _MASK


def row(last4: Any, word: Any, gram: int, rows: int) -> Any:
    key = word if gram == GRAMS - 1 else last4 & (_MASK >> (16 - 8 * gram))
    key = ((key + gram + 1) * _FACTOR) & _MASK
    return ((((key ^ (key >> 15)) * _FACTOR) & _MASK) * rows) >> 32
