"""Range-codes one latent, given its mean and log scale with BITS fractional bits."""

from typing import NamedTuple

import numpy as np

from fewbits.coding.range import code_bit, code_share, lies_below
from fewbits.coding.stream import Stream, is_decoding
from fewbits.image.exact.fixed import (
    INVERSE_BITS,
    LATENT_BITS,
    MASS,
    MAX_LATENT,
    REACH,
    SCALE_SHIFT,
    SCALES,
    SHARE_BITS,
    TAIL_SHIFT,
    TAILS,
    TOTAL_BITS,
)
from fewbits.image.networks.layout import BITS, CDF_SIZE, CDF_UNIT, LOG_SCALES, ONE
from fewbits.kernels.dense import LIMIT, clamp
from fewbits.kernels.jit import inline, kernel, routine
from fewbits.modelfile import ModelFile, damaged

_LOWEST_SCALE = LOG_SCALES[0] * ONE
_HALF = ONE // 2
_PLACE_BITS = 8  # fractional bits of an index into the distribution function
_TO_PLACE = BITS + INVERSE_BITS - _PLACE_BITS - (CDF_UNIT.bit_length() - 1)
_PLACES = CDF_SIZE << _PLACE_BITS
_EVEN_ODDS = 1 << 15
_QUIET_LEVELS, _QUIET_MEAN = 52, ONE // 8


class Tables(NamedTuple):
    cdf: np.ndarray  # int32 [CDF_SIZE + 1, 2], up to MASS: a narrow and a wide one, or one twice
    shares: np.ndarray  # int32 [TAILS], of the wide one, with SHARE_BITS fractional bits
    inverse_scales: np.ndarray  # int32 [SCALES], with INVERSE_BITS fractional bits
    log_scale: np.ndarray  # int32 [channels]
    zeros: np.ndarray  # int32 [_QUIET_LEVELS, TAILS]: the share of 0 in a quiet latent; or no rows


def read_tables(model: ModelFile, channels: int) -> Tables:
    two = "coder.shares" in model.tensors
    cdf = model.integers("coder.cdf", (2, CDF_SIZE + 1) if two else (CDF_SIZE + 1,), 0, MASS)
    tables = Tables(
        np.broadcast_to(cdf, (2, CDF_SIZE + 1)).T.copy(),
        model.integers("coder.shares", (TAILS,), 0, 1 << SHARE_BITS)
        if two
        else np.zeros(TAILS, np.int32),
        model.integers("coder.inverse_scales", (SCALES,), 1, 1 << 23),
        model.integers("coder.log_scale", (channels,), -LIMIT, LIMIT),
        np.zeros((_QUIET_LEVELS * two, TAILS), np.int32),
    )
    if (np.diff(cdf) < 0).any():
        raise damaged("its distribution function falls")
    _fill_zeros(tables)
    return tables


@inline
def _mixed(tables: Tables, index: int, share: int) -> int:
    narrow, wide = int(tables.cdf[np.uint64(index), 0]), int(tables.cdf[np.uint64(index), 1])
    return narrow + (((wide - narrow) * share) >> SHARE_BITS)


@inline
def _below(tables: Tables, value: int, mean: int, inverse: int, share: int) -> int:
    """The mass below value − ½, interpolated between table entries."""
    offset = (((value << BITS) - _HALF - mean) * inverse) >> _TO_PLACE
    place = clamp(offset + _PLACES // 2, 0, _PLACES - 1)
    index, fraction = place >> _PLACE_BITS, place & ((1 << _PLACE_BITS) - 1)
    low, high = _mixed(tables, index, share), _mixed(tables, index + 1, share)
    return low + (((high - low) * fraction) >> _PLACE_BITS)


@kernel
def _fill_zeros(tables: Tables) -> None:
    for level in range(len(tables.zeros)):
        for tail in range(TAILS):
            inverse, share = int(tables.inverse_scales[level]), int(tables.shares[tail])
            mass = _below(tables, 1, 0, inverse, share) - _below(tables, 0, 0, inverse, share)
            tables.zeros[level, tail] = mass + 1


@inline
def code_latent(
    stream: Stream, tables: Tables, mean: int, log_scale: int, tails: int, value: int
) -> int:
    """Tries the values in the order m, m + 1, m − 1, m + 2, … from the rounded mean m."""
    level = clamp((log_scale - _LOWEST_SCALE) >> SCALE_SHIFT, 0, SCALES - 1)
    tail = np.uint64(clamp((tails >> TAIL_SHIFT) + TAILS // 2, 0, TAILS - 1))
    if level < len(tables.zeros) and abs(mean) < _QUIET_MEAN:
        # Most latents are quiet: all but sure to be 0. Without their mean, one look-up codes them.
        mean, end = 0, int(tables.zeros[np.uint64(level), tail])
        if lies_below(stream, end, TOTAL_BITS) if is_decoding(stream) else value == 0:
            code_share(stream, 0, end, TOTAL_BITS)
            return 0
    inverse, share = int(tables.inverse_scales[level]), int(tables.shares[tail])
    middle, start = (mean + _HALF) >> BITS, 0
    lower = upper = _below(tables, middle, mean, inverse, share)
    for rank in range(REACH):
        if rank & 1 or rank == 0:
            candidate = middle + ((rank + 1) >> 1)
            upper = _below(tables, candidate + 1, mean, inverse, share)
        else:
            candidate = middle - (rank >> 1)
            lower = _below(tables, candidate, mean, inverse, share)
        end = upper - lower + rank + 1
        if lies_below(stream, end, TOTAL_BITS) if is_decoding(stream) else candidate == value:
            code_share(stream, start, end, TOTAL_BITS)
            return candidate
        start = end
    code_share(stream, start, 1 << TOTAL_BITS, TOTAL_BITS)
    return _code_escaped(stream, value)


@routine
def _code_escaped(stream: Stream, value: int) -> int:
    raw = 0
    for shift in range(LATENT_BITS - 1, -1, -1):
        raw = (raw << 1) | code_bit(stream, _EVEN_ODDS, ((value + MAX_LATENT) >> shift) & 1)
    return raw - MAX_LATENT
