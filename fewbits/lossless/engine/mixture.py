"""A sample's distribution: logistics about the linear prediction, and a spike at each guess.

A sample is coded by halving its range, so no table of probabilities is ever built. With an error
bound, the range is one of bins, of which one is centred on the likeliest value.
"""

import numpy as np

from fewbits.coding.range import code_bit
from fewbits.coding.stream import Stream
from fewbits.kernels.curves import exp2, magnitude, nearest, settled, within
from fewbits.kernels.jit import inline, routine
from fewbits.kernels.vector import WIDTH, Vector, larger, load, smaller, spread, store
from fewbits.lossless.engine.work import GUESSES, LOGISTICS, MEANS, PARTS, SCALES, Tile

MAX_LOG_SCALE, RULED_OUT, FAR = 10, 60, 1e7
FLOOR = 2.0**-24  # of a bin's probability
_CHANCES = 1 << 16
_SLOPE_STEP, _MAX_SLOPE = 2.0**-16, 8


@inline
def is_positive(x: Vector) -> Vector:
    """1 or 0, for multiples of a half."""
    return within(x * spread(2) - spread(0.5), 0.5) + spread(0.5)


@inline
def _either(chosen: Vector, one: Vector, other: Vector) -> Vector:
    return chosen * one + (spread(1) - chosen) * other


@inline
def _shape(work: np.void) -> None:
    """From the network's outputs to shares, means and inverse scales, in place."""
    outputs, unit, top, summed = work["outputs"], load(work["unit"], 0), spread(-FAR), spread(0)
    for guess in range(GUESSES):
        at, absent = (
            (LOGISTICS + guess) * WIDTH,
            is_positive(spread(0) - load(work["guesses"], guess * WIDTH)),
        )
        store(outputs, at, load(outputs, at) - absent * spread(RULED_OUT))
    for at in range(0, PARTS * WIDTH, WIDTH):
        top = larger(top, load(outputs, at))
    for at in range(0, PARTS * WIDTH, WIDTH):
        share = exp2(load(outputs, at) - top)
        store(outputs, at, share)
        summed = summed + share
    for at in range(0, PARTS * WIDTH, WIDTH):
        store(outputs, at, load(outputs, at) * (spread(1) / summed))
    for part in range(LOGISTICS):
        mean, scale = (MEANS + part) * WIDTH, (SCALES + part) * WIDTH
        store(outputs, mean, load(work["prediction"], 0) + load(outputs, mean) * unit)
        store(outputs, scale, exp2(within(load(outputs, scale), MAX_LOG_SCALE)) / unit)


@inline
def _standardised(outputs: np.ndarray, part: int, edge: Vector) -> Vector:
    return (edge - load(outputs, (MEANS + part) * WIDTH)) * load(outputs, (SCALES + part) * WIDTH)


@inline
def _logistic(z: Vector) -> Vector:
    return spread(1) / (spread(1) + exp2(spread(0) - z))


@inline
def _passed(work: np.void, guess: int, edge: Vector) -> Vector:
    return within(edge - load(work["guesses"], guess * WIDTH), 0.5) + spread(0.5)


@inline
def _below(work: np.void, edge: Vector) -> Vector:
    """An edge lies half way between two values."""
    outputs, summed = work["outputs"], spread(0)
    for guess in range(GUESSES):
        summed = summed + load(outputs, (LOGISTICS + guess) * WIDTH) * _passed(work, guess, edge)
    for part in range(LOGISTICS):
        summed = summed + load(outputs, part * WIDTH) * _logistic(
            _standardised(outputs, part, edge)
        )
    return summed


@inline
def _likeliest(work: np.void, tile: Tile) -> Vector:
    """The mean; or a guess that has half of the probability, so that a flat colour stays flat."""
    outputs, mean = work["outputs"], spread(0)
    for part in range(PARTS):
        value = (
            load(outputs, (MEANS + part) * WIDTH)
            if part < LOGISTICS
            else load(work["guesses"], (part - LOGISTICS) * WIDTH)
        )
        mean = mean + load(outputs, part * WIDTH) * value
    centre = nearest(smaller(larger(mean, spread(0)), spread(tile.top)))
    for guess in range(GUESSES):
        value, share = load(work["guesses"], guess * WIDTH), spread(0)
        for other in range(GUESSES):
            same = is_positive(spread(1) - magnitude(load(work["guesses"], other * WIDTH) - value))
            share = share + same * load(outputs, (LOGISTICS + other) * WIDTH)
        centre = _either(nearest(share), value, centre)
    return centre


@inline
def _whole_part(x: Vector) -> Vector:
    return nearest(x - spread(0.5))


@routine
def code_samples(stream: Stream, work: np.void, tile: Tile, lanes: np.ndarray) -> Vector:
    """Codes work["samples"] of these lanes, and returns them as a decoder gets them."""
    _shape(work)
    size, origin, count = spread(2 * tile.error + 1), spread(-0.5), spread(tile.top + 1)
    if tile.error:
        shifted = _likeliest(work, tile) + spread(tile.error + 0.5)
        origin = shifted - size * (_whole_part(shifted / size) + spread(1))
        count = _whole_part((spread(tile.top) - origin) / size) + spread(1)
    low, high, below_low, below_high = spread(0), count, spread(0), spread(1)
    chances, bits = work["chances"], work["bits"]
    for _ in range(tile.rounds):
        middle = nearest((low + high) * spread(0.5) - spread(0.25))
        edge = origin + middle * size
        below = _below(work, edge)
        lower = larger(below - below_low, spread(0)) + (middle - low) * spread(FLOOR)
        upper = larger(below_high - below, spread(0)) + (high - middle) * spread(FLOOR)
        chance = lower / (lower + upper) * spread(_CHANCES - 2) + spread(1.5)
        store(chances, 0, chance * is_positive(middle - low))
        store(bits, 0, is_positive(edge - load(work["samples"], 0)) * is_positive(middle - low))
        for lane in lanes:
            if chances[lane]:
                bits[lane] = code_bit(stream, int(chances[lane]), int(bits[lane]))
        bit = load(bits, 0)
        low, below_low = _either(bit, low, middle), _either(bit, below_low, below)
        high, below_high = _either(bit, middle, high), _either(bit, below, below_high)
    start = origin + low * size
    store(work["edges"], 0, _either(is_positive(low), start, spread(-FAR)))
    store(work["edges"], WIDTH, _either(is_positive(count - high), start + size, spread(FAR)))
    return smaller(larger(start + spread(tile.error + 0.5), spread(0)), spread(tile.top))


@routine
def find_slopes(work: np.void) -> None:
    """Of the log-probability of the bins that were coded, for each of the network's outputs."""
    outputs, slopes, chance = work["outputs"], work["slopes"], spread(FLOOR)
    start, end = load(work["edges"], 0), load(work["edges"], WIDTH)
    for part in range(LOGISTICS):
        share, a, b = (
            load(outputs, part * WIDTH),
            _standardised(outputs, part, start),
            _standardised(outputs, part, end),
        )
        below, above = _logistic(a), _logistic(b)
        at_start, at_end = share * below * (spread(1) - below), share * above * (spread(1) - above)
        inside = share * (above - below)
        store(slopes, part * WIDTH, inside)
        steepness = load(outputs, (SCALES + part) * WIDTH) * load(work["unit"], 0)
        store(slopes, (MEANS + part) * WIDTH, (at_start - at_end) * steepness)
        store(
            slopes,
            (SCALES + part) * WIDTH,
            (at_end * within(b, 40) - at_start * within(a, 40)) * spread(0.693),
        )
        chance = chance + inside
    for guess in range(GUESSES):
        at = (LOGISTICS + guess) * WIDTH
        inside = load(outputs, at) * (_passed(work, guess, end) - _passed(work, guess, start))
        store(slopes, at, inside)
        chance = chance + inside
    for at in range(0, (SCALES + LOGISTICS) * WIDTH, WIDTH):
        slope = load(slopes, at) * (spread(1) / chance) - (
            load(outputs, at) if at < PARTS * WIDTH else spread(0)
        )
        store(slopes, at, settled(within(slope, _MAX_SLOPE), _SLOPE_STEP))
