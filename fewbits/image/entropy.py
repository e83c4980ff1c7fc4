"""Range-codes latents under the integer form of the prior, identically on every machine."""

import itertools
from typing import NamedTuple

import numpy as np

from fewbits.base.errors import FormatError
from fewbits.base.modelfile import ModelFile, damaged
from fewbits.coding import range as range_coder
from fewbits.coding.range import code_bit, narrow
from fewbits.coding.stream import DECODING, END, LOW, POSITION, RANGE, Stream, Streams
from fewbits.kernels.dense import LIMIT, Layers, affine, clamp, padded, read_layers
from fewbits.kernels.jit import inline, int64, kernel, routine
from fewbits.vae import fixed
from fewbits.vae.fixed import BITS, CDF_SIZE, LATENT_BITS, ONE, REACH, SCALES, TOTAL_BITS

MAX_LATENT = (1 << LATENT_BITS - 1) - 1
MAX_RATIO = 1 << 18  # latents that one byte of payload can hold
_LANES = 16
_LINEAR, _TRUNK, _GROUPS = 0, 1, 2  # layers; then middle, head and absorb for each group
_LOWEST_SCALE = fixed.LOG_SCALES[0] * ONE


class Tables(NamedTuple):
    cdf: np.ndarray  # int32 [CDF_SIZE + 1], up to MASS
    inverse_scales: np.ndarray  # int32 [SCALES], 16 fractional bits
    log_scale: np.ndarray  # int32 [channels]


class Context(NamedTuple):
    layers: Layers
    offsets: np.ndarray  # int64 [neighbours, 2]
    lag: int  # columns by which a row trails the one above
    bounds: np.ndarray  # int64 [groups + 1]
    inverse_spread: np.ndarray  # int32 [channels]
    log_sizes: np.ndarray  # int32 [256]: log(1 + |z|)
    magnitudes: np.ndarray  # int32 [channels, channels]: row c adds to the later log scales


class Scratch(NamedTuple):
    """Each has a row for each lane."""

    places: np.ndarray  # int64: row, column, image
    features: np.ndarray  # int16
    hidden: np.ndarray  # int32
    means: np.ndarray  # int32
    scales: np.ndarray  # int32
    out: np.ndarray  # int32


class LatentCoder:
    """Codes int32 latents [images, rows, columns, channels] as one stream."""

    def __init__(self, model: ModelFile) -> None:
        channels = model.number("z_channels", 1, fixed.MAX_CHANNELS)
        self.tables = Tables(
            model.integers("coder.cdf", (CDF_SIZE + 1,), 0, fixed.MASS),
            model.integers("coder.inverse_scales", (SCALES,), 1, 1 << 23),
            model.integers("coder.log_scale", (channels,), -LIMIT, LIMIT),
        )
        if (np.diff(self.tables.cdf) < 0).any():
            raise damaged("its distribution function falls")
        self.context = (
            _read_context(model, channels) if "coder.magnitudes" in model.tensors else None
        )

    def encode(self, z: np.ndarray) -> bytes:
        streams = Streams.for_writing([(TOTAL_BITS + LATENT_BITS) // 8 * z.size + z.size // 64 + 8])
        self._code(np.ascontiguousarray(z.transpose(self._axes)), streams)
        return streams.payloads()[0]

    def decode(self, payload: bytes, shape: tuple[int, ...]) -> np.ndarray:
        """Zeros take no memory until they are written, so a false shape costs none."""
        z = np.zeros([shape[axis] for axis in self._axes], np.int32)
        self._code(z, streams := Streams.for_reading([payload]))
        if streams.overran().any():
            raise FormatError.damaged("its payload ends too early")
        return z.transpose(np.argsort(self._axes))

    @property
    def _axes(self) -> tuple[int, ...]:
        """An order in which latents that are coded together lie together."""
        return (0, 1, 2, 3) if self.context is None else (1, 2, 0, 3)

    def _code(self, z: np.ndarray, streams: Streams) -> None:
        range_coder.begin(*streams)
        if self.context is None:
            _walk_factorised(streams.stream(), self.tables, z.reshape(-1, z.shape[3]))
        else:
            layers = self.context.layers.for_thread()
            inputs, outputs = 2 * layers.layout[:, 2].max(), padded(1) * layers.layout[:, 3].max()
            scratch = Scratch(
                np.zeros((_LANES, 3), np.int64),
                np.zeros((_LANES, max(inputs, outputs)), np.int16),
                *np.zeros((4, _LANES, outputs), np.int32),
            )
            context = self.context._replace(layers=layers)
            _walk_context(streams.stream(), self.tables, context, scratch, z)
        range_coder.finish(*streams)


def _read_context(model: ModelFile, channels: int) -> Context:
    width = model.number("prior_width", 2, fixed.MAX_WIDTH)
    offsets = fixed.neighbours(model.number("prior_radius", 1, fixed.MAX_RADIUS))
    bounds = fixed.group_bounds(channels)
    shapes = [
        ("coder.linear_mean", channels, len(offsets) * channels),
        ("coder.trunk", width, len(offsets) * (2 * channels + 1)),
    ]
    for group, (start, end) in enumerate(itertools.pairwise(bounds)):
        shapes.append((f"coder.middle.{group}", width, width))
        shapes.append((f"coder.head.{group}", 2 * (end - start), width))
        shapes.append((f"coder.absorb.{group}", width, 2 * (end - start)))
    return Context(
        read_layers(model, shapes[:-1]),
        np.array(offsets, np.int64),
        max(right for _, right in offsets) + 1,
        np.array(bounds, np.int64),
        model.integers("coder.inverse_spread", (channels,), 0, ONE),
        model.integers("coder.log_sizes", (256,), 0, 8 * ONE),
        model.integers("coder.magnitudes", (channels, channels), -32767, 32767),
    )


@inline
def _below(tables: Tables, value: int, mean: int, inverse: int) -> int:
    """The mass below value − ½, interpolated between table entries."""
    place = (((value << BITS) - ONE // 2 - mean) * inverse >> BITS + 2) + (CDF_SIZE << 7)
    place = clamp(place, 0, (CDF_SIZE << 8) - 1)  # an index with 8 fractional bits
    low = int(tables.cdf[place >> 8])
    return low + ((int(tables.cdf[(place >> 8) + 1]) - low) * (place & 255) >> 8)


@inline
def _code_latent(stream: Stream, tables: Tables, mean: int, log_scale: int, value: int) -> int:
    """Tries the values in the order m, m + 1, m − 1, m + 2, … from the rounded mean m."""
    state = stream.state
    level = clamp(log_scale - _LOWEST_SCALE >> fixed.SCALE_SHIFT, 0, SCALES - 1)
    inverse, middle = int(tables.inverse_scales[level]), mean + ONE // 2 >> BITS
    unit, start = state[RANGE] >> TOTAL_BITS, 0
    lower = upper = _below(tables, middle, mean, inverse)
    for rank in range(REACH):
        if rank & 1 or rank == 0:
            candidate = middle + (rank + 1 >> 1)
            upper = _below(tables, candidate + 1, mean, inverse)
        else:
            candidate = middle - (rank >> 1)
            lower = _below(tables, candidate, mean, inverse)
        end = upper - lower + rank + 1
        if state[LOW] < unit * end if state[DECODING] else candidate == value:
            narrow(stream, unit * start, unit * (end - start))
            return candidate
        start = end
    narrow(stream, unit * start, unit * ((1 << TOTAL_BITS) - start))
    return _code_escaped(stream, value)


@routine
def _code_escaped(stream: Stream, value: int) -> int:
    raw = 0
    for shift in range(LATENT_BITS - 1, -1, -1):
        raw = raw << 1 | code_bit(stream, 1 << 15, value + MAX_LATENT >> shift & 1)
    return raw - MAX_LATENT


@inline
def _exhausted(stream: Stream) -> bool:
    return bool(stream.state[DECODING] and stream.state[POSITION] // 8 > stream.state[END] + 8)


@kernel
def _walk_factorised(stream: Stream, tables: Tables, z: np.ndarray) -> None:
    for place in z:
        for c in range(len(place)):
            place[c] = _code_latent(stream, tables, 0, int(tables.log_scale[c]), int(place[c]))
        if _exhausted(stream):
            return


@kernel
def _walk_context(
    stream: Stream, tables: Tables, context: Context, work: Scratch, z: np.ndarray
) -> None:
    """z is [rows, columns, images, channels]. Each row trails the one above, so that a position
    needs nothing from its own wave, and up to _LANES of them share each matrix product."""
    rows, columns, images, _ = z.shape
    for wave in range(columns + (rows - 1) * context.lag):
        top = max(0, (wave - columns) // context.lag + 1)
        height = min(rows, wave // context.lag + 1) - top
        for first in range(0, images * height, _LANES):
            count = min(_LANES, images * height - first)
            for lane in range(count):
                place, row = work.places[lane], top + (first + lane) % height
                place[0], place[1] = row, wave - row * context.lag
                place[2] = (first + lane) // height
            _code_positions(stream, tables, context, work, z, count)
            if _exhausted(stream):
                return


@routine
def _code_positions(
    stream: Stream, tables: Tables, context: Context, work: Scratch, z: np.ndarray, count: int
) -> None:
    """The first `count` of work.places, a group of channels at a time."""
    layers, groups = context.layers, len(context.bounds) - 1
    for lane in range(count):
        _gather(context, z, work.places[lane], work.features[lane])
        work.scales[lane, :] = 0
    affine(layers, int64(_LINEAR), work.features, work.means, count)
    affine(layers, int64(_TRUNK), work.features, work.hidden, count)
    for group in range(groups):
        layer = _GROUPS + 3 * group
        _rectify(work.hidden, work.features, layers.layout[layer, 2], count)
        affine(layers, layer, work.features, work.out, count)
        _rectify(work.out, work.features, layers.layout[layer, 2], count)
        affine(layers, layer + 1, work.features, work.out, count)
        for lane in range(count):
            row, column, image = work.places[lane]
            _code_group(stream, tables, context, work, lane, group, z[row, column, image])
        if group + 1 < groups:
            affine(layers, layer + 2, work.features, work.out, count)
            for lane in range(count):
                for i in range(work.out.shape[1]):
                    work.hidden[lane, i] += work.out[lane, i]


@inline
def _describe(
    context: Context, z: np.ndarray, first: int, values: np.ndarray, sizes: np.ndarray
) -> None:
    """The integer twin of layers.describe, for the channels from `first` on."""
    inverse_spread = context.inverse_spread[first:]
    for c in range(len(z)):
        values[c] = clamp(int(z[c]) * int(inverse_spread[c]), -63 * ONE, 63 * ONE)
    for c in range(len(z)):
        sizes[c] = context.log_sizes[min(abs(int(z[c])), 255)]


@routine
def _gather(context: Context, z: np.ndarray, place: np.ndarray, features: np.ndarray) -> None:
    """All the neighbours' values, then their magnitudes, then whether each is inside the image."""
    around, channels = len(context.offsets), z.shape[3]
    features[:] = 0
    for n in range(around):
        row, column = place[0] + context.offsets[n, 0], place[1] + context.offsets[n, 1]
        if row >= 0 and 0 <= column < z.shape[1]:
            values, sizes = features[n * channels :], features[(around + n) * channels :]
            _describe(context, z[row, column, place[2]], 0, values, sizes)
            features[2 * around * channels + n] = ONE


@routine
def _rectify(source: np.ndarray, target: np.ndarray, pairs: int, count: int) -> None:
    for lane in range(count):
        for i in range(2 * pairs):
            target[lane, i] = clamp(int(source[lane, i]), 0, 32767)


@routine
def _code_group(
    stream: Stream,
    tables: Tables,
    context: Context,
    work: Scratch,
    lane: int,
    group: int,
    z: np.ndarray,
) -> None:
    """Codes one position's group of channels, and leaves their description in work.features."""
    start, end = context.bounds[group], context.bounds[group + 1]
    head, scales = work.out[lane], work.scales[lane]
    for c in range(start, end):
        mean = int(work.means[lane, c]) + int(head[c - start])
        log_scale = int(tables.log_scale[c]) + int(scales[c]) + int(head[end + c - 2 * start])
        value = z[c] = _code_latent(stream, tables, mean, log_scale, int(z[c]))
        if value:
            size = int(context.log_sizes[min(abs(value), 255)])
            for later in range(len(z)):
                scales[later] += int(context.magnitudes[c, later]) * size >> fixed.MAGNITUDE_BITS
    features = work.features[lane]
    _describe(context, z[start:end], start, features, features[end - start :])
