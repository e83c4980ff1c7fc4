"""Curves of vectors, built from exact operations. A system's own differ from machine to machine."""

from fewbits.kernels.jit import inline
from fewbits.kernels.vector import Vector, bits_of, from_bits, larger, smaller, spread

LOG2_E = 1.4426950408889634
_EXPONENT, _BIAS = 2.0**23, 127  # where a float32 keeps its power of two, and what it adds to it
_REACH = 40


@inline
def nearest(x: Vector) -> Vector:
    return settled(x, 1)


@inline
def settled(x: Vector, step: float) -> Vector:
    """A multiple of this power of two. Products of such values never become denormal, which would
    be slow, and which a thread may be set to treat as zero."""
    return (x + spread(1.5 * _EXPONENT * step)) - spread(1.5 * _EXPONENT * step)


@inline
def magnitude(x: Vector) -> Vector:
    return larger(x, spread(0) - x)


@inline
def within(x: Vector, reach: float) -> Vector:
    return smaller(larger(x, spread(-reach)), spread(reach))


@inline
def rough_log2(x: Vector) -> Vector:
    """Straight lines between the powers of two."""
    return bits_of(x) * spread(1 / _EXPONENT) - spread(_BIAS)


@inline
def log2(x: Vector) -> Vector:
    """Within 0.01."""
    rough = rough_log2(x)
    rest = rough - nearest(rough - spread(0.5))
    return rough + spread(0.34) * rest * (spread(1) - rest)


@inline
def squashed(x: Vector) -> Vector:
    """Like x near 0, and like its logarithm further out."""
    return rough_log2(larger(spread(1) + x, spread(1))) - rough_log2(
        larger(spread(1) - x, spread(1))
    )


@inline
def rough_inverse_root(x: Vector) -> Vector:
    """1 / √x, to within a tenth: halving a float's bits about halves its exponent."""
    return from_bits(spread(1.5 * _BIAS * _EXPONENT) - bits_of(x) * spread(0.5))


@inline
def exp2(x: Vector) -> Vector:
    """To one part in 5,000, for x from −40 to 40, and level beyond."""
    x = within(x, _REACH)
    whole = nearest(x)
    rest = x - whole
    curve = spread(1) + rest * (spread(0.6933) + rest * (spread(0.2422) + rest * spread(0.055)))
    return curve * from_bits((whole + spread(_BIAS)) * spread(_EXPONENT))


@inline
def tanh(x: Vector) -> Vector:
    """Its continued fraction to six terms: within 0.001, and never past ±1."""
    x = within(x, 4.3)
    square = x * x
    above = spread(10395) + square * (spread(1260) + square * spread(21))
    return x * above / (spread(10395) + square * (spread(4725) + square * (spread(210) + square)))


@inline
def sigmoid(x: Vector) -> Vector:
    return spread(0.5) + spread(0.5) * tanh(x * spread(0.5))
