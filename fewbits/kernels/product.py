"""Exact matrix products of float32, for networks that go on learning while they code."""

from typing import NamedTuple

import numpy as np

from fewbits.kernels.jit import inline, routine
from fewbits.kernels.vector import WIDTH, Vector, fills_one_register, larger, load, spread, store

ROWS = 4  # computed together


class Part(NamedTuple):
    """A matrix inside a flat array."""

    array: np.ndarray
    start: int
    row: int  # from one row to the next
    column: int  # and from one column to the next. Only a left factor may have another than 1.


@routine
def multiply(
    a: Part, b: Part, out: Part, rows: int, depth: int, columns: int, least: float
) -> None:
    """out = max(a @ b, least), each sum in order from 0. It fills whole groups of ROWS rows, and
    needs a multiple of WIDTH columns."""
    paired = fills_one_register()
    for column in range(0, columns, WIDTH << paired):
        for row in range(0, rows, ROWS):
            if paired and column + WIDTH < columns:
                _tile(a, b, out, row, column, depth, least, True)
            else:
                _tile(a, b, out, row, column, depth, least, False)


@inline
def _entry(a: Part, at: int) -> Vector:
    return spread(a.array[np.uint64(at)])


@inline
def _tile(
    a: Part, b: Part, out: Part, row: int, column: int, depth: int, least: float, both: bool
) -> None:
    left0 = left1 = left2 = left3 = right0 = right1 = right2 = right3 = spread(0)
    in_a, in_b, second = a.start + row * a.row, b.start + column, WIDTH * both
    for _ in range(depth):
        left, right = load(b.array, in_b), load(b.array, in_b + second)
        x0, x1 = _entry(a, in_a), _entry(a, in_a + a.row)
        x2, x3 = _entry(a, in_a + 2 * a.row), _entry(a, in_a + 3 * a.row)
        left0, right0 = left0 + x0 * left, right0 + x0 * right
        left1, right1 = left1 + x1 * left, right1 + x1 * right
        left2, right2 = left2 + x2 * left, right2 + x2 * right
        left3, right3 = left3 + x3 * left, right3 + x3 * right
        in_a, in_b = in_a + a.column, in_b + b.row
    at = out.start + row * out.row + column
    for left, right in ((left0, right0), (left1, right1), (left2, right2), (left3, right3)):
        store(out.array, at, larger(left, spread(least)))
        if both:
            store(out.array, at + WIDTH, larger(right, spread(least)))
        at += out.row
