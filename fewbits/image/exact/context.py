"""The twin of the context prior: each latent's mean and scale, from those coded before it."""

import itertools
from typing import NamedTuple

import numpy as np

from fewbits.coding.stream import Stream, has_overrun
from fewbits.image.exact.fixed import MAGNITUDE_BITS
from fewbits.image.exact.latent import Tables, code_latent
from fewbits.image.limits import MAX_RADIUS, MAX_WIDTH
from fewbits.image.networks.layout import MAX_SIZE, MAX_VALUE, ONE, group_bounds, neighbours
from fewbits.kernels.dense import PAIRS, TILES, Layers, affine, clamp, padded, read_layers
from fewbits.kernels.jit import inline, int64, kernel, routine
from fewbits.modelfile import ModelFile

_LANES = 16
_LINEAR, _TRUNK, _GROUPS = 0, 1, 2  # layers; then middle, head and absorb for each group
_MAX_FEATURE = (1 << 15) - 1


class Context(NamedTuple):
    layers: Layers
    offsets: np.ndarray  # int64 [neighbours, 2]
    lag: int  # columns by which a row trails the one above
    bounds: np.ndarray  # int64 [groups + 1]
    inverse_spread: np.ndarray  # int32 [channels]
    log_sizes: np.ndarray  # int32 [MAX_SIZE + 1]: log(1 + |z|)
    magnitudes: np.ndarray  # int32 [channels, channels]: row c adds to the later log scales


class Scratch(NamedTuple):
    """Each has a row for each lane."""

    places: np.ndarray  # int64: row, column, image
    features: np.ndarray  # int16
    hidden: np.ndarray  # int32
    means: np.ndarray  # int32
    scales: np.ndarray  # int32
    out: np.ndarray  # int32


def read_context(model: ModelFile, channels: int) -> Context:
    width = model.number("prior_width", 2, MAX_WIDTH)
    offsets = neighbours(model.number("prior_radius", 1, MAX_RADIUS))
    bounds = group_bounds(channels)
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
        model.integers("coder.log_sizes", (MAX_SIZE + 1,), 0, 8 * ONE),
        model.integers("coder.magnitudes", (channels, channels), -32767, 32767),
    )


def code(stream: Stream, tables: Tables, context: Context, z: np.ndarray) -> None:
    layers = context.layers.for_thread()
    inputs, outputs = 2 * layers.layout[:, PAIRS].max(), padded(1) * layers.layout[:, TILES].max()
    scratch = Scratch(
        np.zeros((_LANES, 3), np.int64),
        np.zeros((_LANES, max(inputs, outputs)), np.int16),
        *np.zeros((4, _LANES, outputs), np.int32),
    )
    _walk(stream, tables, context._replace(layers=layers), scratch, z)


@kernel
def _walk(stream: Stream, tables: Tables, context: Context, work: Scratch, z: np.ndarray) -> None:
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
            if has_overrun(stream):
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
        _rectify(work.hidden, work.features, layers.layout[layer, PAIRS], count)
        affine(layers, layer, work.features, work.out, count)
        _rectify(work.out, work.features, layers.layout[layer, PAIRS], count)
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
        values[c] = clamp(int(z[c]) * int(inverse_spread[c]), -MAX_VALUE * ONE, MAX_VALUE * ONE)
    for c in range(len(z)):
        sizes[c] = context.log_sizes[min(abs(int(z[c])), MAX_SIZE)]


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
            target[lane, i] = clamp(int(source[lane, i]), 0, _MAX_FEATURE)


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
        value = z[c] = code_latent(stream, tables, mean, log_scale, int(z[c]))
        if value:
            size = int(context.log_sizes[min(abs(value), MAX_SIZE)])
            for later in range(len(z)):
                scales[later] += (int(context.magnitudes[c, later]) * size) >> MAGNITUDE_BITS
    features = work.features[lane]
    _describe(context, z[start:end], start, features, features[end - start :])
