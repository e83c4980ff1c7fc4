"""The twin of the priors `context` and `stacked`: each latent's law, from those coded before it."""

import itertools
from typing import NamedTuple

import numpy as np

from fewbits.coding.stream import Stream, has_overrun
from fewbits.image.exact.fixed import MAGNITUDE_BITS
from fewbits.image.exact.latent import Tables, code_latent
from fewbits.image.limits import MAX_RADIUS, MAX_WIDTH
from fewbits.image.networks.layout import CONTEXT, MAX_SIZE, MAX_VALUE, ONE, STACKED, neighbours
from fewbits.kernels.convolution import put
from fewbits.kernels.dense import PAIRS, TILES, Layers, affine, clamp, padded, read_layers
from fewbits.kernels.jit import inline, int32, int64, kernel, routine
from fewbits.kernels.vector import WIDTH, load
from fewbits.modelfile import ModelFile

_LANES, _STACKED_LANES = 16, 32
_LINEAR, _TRUNK, _GROUPS = 0, 1, 2  # layers; then middle, head and absorb for each group
_EMBED, _STACK = -2, -1
_RING = 16  # columns of a row whose summaries can still be needed
_OWN, _SUMMARY = range(2)
_MAX_FEATURE = (1 << 15) - 1


class Context(NamedTuple):
    layers: Layers
    nearest: np.ndarray  # int64 [neighbours, 2]: those whose latents are read
    offsets: np.ndarray  # likewise: those that the trunk reads
    summary: int  # values that a position leaves; none unless the prior is stacked
    lag: int  # columns by which a row trails the one above
    bounds: np.ndarray  # int64 [groups + 1]
    inverse_spread: np.ndarray  # int32 [channels]
    log_sizes: np.ndarray  # int32 [MAX_SIZE + 1]: log(1 + |z|)
    magnitudes: np.ndarray  # int32 [channels, channels]: row c adds to the later log scales


class Scratch(NamedTuple):
    """All but the first have a row for each lane."""

    left: np.ndarray  # int16 [rows, _RING, images, 2, summary]: what positions have left
    places: np.ndarray  # int64: row, column, image
    features: np.ndarray  # int16
    hidden: np.ndarray  # int32
    means: np.ndarray  # int32
    scales: np.ndarray  # int32
    out: np.ndarray  # int32


def read_context(model: ModelFile, channels: int) -> Context:
    width = model.number("prior_width", 2, MAX_WIDTH)
    radius = model.number("prior_radius", 1, MAX_RADIUS)
    layout = STACKED if "coder.stack.weight" in model.tensors else CONTEXT
    nearest, offsets = layout.nearest(radius), neighbours(radius)
    bounds, summary = layout.bounds(channels), layout.summary(width)
    shapes = [
        ("coder.linear_mean", channels, len(nearest) * channels),
        ("coder.trunk", width, layout.trunk_inputs(channels, width, radius)),
    ]
    for group, (start, end) in enumerate(itertools.pairwise(bounds)):
        shapes.append((f"coder.middle.{group}", width, width))
        shapes.append((f"coder.head.{group}", layout.outputs * (end - start), width))
        shapes.append((f"coder.absorb.{group}", width, 2 * (end - start)))
    summing = [
        ("coder.embed", summary, 2 * channels),
        ("coder.stack", summary, (len(nearest) + 1) * summary),
    ]
    return Context(
        read_layers(model, shapes[:-1] + summing * layout.stacked),
        np.array(nearest, np.int64),
        np.array(offsets, np.int64),
        summary,
        max(right for _, right in offsets) + 1,
        np.array(bounds, np.int64),
        model.integers("coder.inverse_spread", (channels,), 0, ONE),
        model.integers("coder.log_sizes", (MAX_SIZE + 1,), 0, 8 * ONE),
        model.integers("coder.magnitudes", (channels, channels), -32767, 32767),
    )


def code(stream: Stream, tables: Tables, context: Context, z: np.ndarray) -> None:
    layers = context.layers.for_thread()
    inputs, outputs = 2 * layers.layout[:, PAIRS].max(), padded(1) * layers.layout[:, TILES].max()
    rows, columns, images, channels = z.shape
    lanes = _STACKED_LANES if context.summary else _LANES
    scratch = Scratch(
        np.zeros((rows, min(columns, _RING), images, 2, context.summary), np.int16),
        np.zeros((lanes, 3), np.int64),
        np.zeros(
            (lanes, max(inputs, outputs, len(context.nearest) * (2 * channels + 1))), np.int16
        ),
        *np.zeros((4, lanes, outputs), np.int32),
    )
    _walk(stream, tables, context._replace(layers=layers), scratch, z)


@kernel
def _walk(stream: Stream, tables: Tables, context: Context, work: Scratch, z: np.ndarray) -> None:
    """z is [rows, columns, images, channels]. Each row trails the one above, so that a position
    needs nothing from its own wave, and a batch of them shares each matrix product."""
    rows, columns, images, _ = z.shape
    for wave in range(columns + (rows - 1) * context.lag):
        top = max(0, (wave - columns) // context.lag + 1)
        height = min(rows, wave // context.lag + 1) - top
        for first in range(0, images * height, len(work.places)):
            count = min(len(work.places), images * height - first)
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
    lanes = count if count % 4 == 1 else (count + 3) & -4  # Four take little longer than one.
    for lane in range(count):
        _gather(context, z, work.places[lane], work.features[lane])
        _clear(work.scales[lane])
    affine(layers, int64(_LINEAR), work.features, work.means, lanes)
    for lane in range(count if context.summary else 0):
        _recall(work, context.offsets, _SUMMARY, z.shape[1], lane)
    affine(layers, int64(_TRUNK), work.features, work.hidden, lanes)
    for group in range(groups):
        layer = _GROUPS + 3 * group
        width = 2 * layers.layout[layer, PAIRS]
        _rectify(work.hidden, work.features, width, count)
        affine(layers, layer, work.features, work.out, lanes)
        _rectify(work.out, work.features, width, count)
        affine(layers, layer + 1, work.features, work.out, lanes)
        for lane in range(count):
            place = work.places[lane]
            _code_group(stream, tables, context, work, lane, group, z[place[0], place[1], place[2]])
        if group + 1 < groups:
            affine(layers, layer + 2, work.features, work.out, lanes)
            for lane in range(count):
                hidden, added = work.hidden[lane], work.out[lane]
                for i in range(width):
                    hidden[i] += added[i]
    if context.summary:
        _summarise(context, work, z, count, lanes)


@routine
def _summarise(context: Context, work: Scratch, z: np.ndarray, count: int, lanes: int) -> None:
    """The twin of Stacked.surroundings."""
    layers, size = context.layers, context.summary
    for lane in range(count):
        (row, column, image), features = work.places[lane], work.features[lane]
        _describe(context, z[row, column, image], 0, features, features[z.shape[3] :])
    affine(layers, len(layers.layout) + _EMBED, work.features, work.hidden, lanes)
    for lane in range(count):
        _recall(work, context.nearest, _OWN, z.shape[1], lane)
        (row, column, image), last = (
            work.places[lane],
            work.features[lane, len(context.nearest) * size :],
        )
        own = work.left[row, column % _RING, image, _OWN]
        for i in range(size):
            own[i] = last[i] = clamp(int(work.hidden[lane, i]), 0, _MAX_FEATURE)
    affine(layers, len(layers.layout) + _STACK, work.features, work.out, lanes)
    for lane in range(count):
        row, column, image = work.places[lane]
        summary = work.left[row, column % _RING, image, _SUMMARY]
        for i in range(size):
            summary[i] = _bounded(int(work.hidden[lane, i]) + int(work.out[lane, i]))


@inline
def _recall(work: Scratch, offsets: np.ndarray, which: int, columns: int, lane: int) -> None:
    """What these neighbours have left, into work.features."""
    place, size = work.places[lane], work.left.shape[4]
    for n in range(len(offsets)):
        row, column = place[0] + offsets[n, 0], place[1] + offsets[n, 1]
        features, present = work.features[lane, n * size :], row >= 0 and 0 <= column < columns
        left = work.left[row * present, column % _RING * present, place[2], which]
        for i in range(size):
            features[i] = left[i] * present


@inline
def _bounded(value: int) -> int:
    return clamp(value, -MAX_VALUE * ONE, MAX_VALUE * ONE)


@inline
def _describe(
    context: Context, z: np.ndarray, first: int, values: np.ndarray, sizes: np.ndarray
) -> None:
    """The integer twin of layers.describe, for the channels from `first` on."""
    inverse_spread = context.inverse_spread[first:]
    for c in range(len(z)):
        values[c] = _bounded(int(z[c]) * int(inverse_spread[c]))
    for c in range(len(z) if len(sizes) else 0):
        sizes[c] = context.log_sizes[np.uint64(min(abs(int(z[c])), MAX_SIZE))]


@inline
def _gather(context: Context, z: np.ndarray, place: np.ndarray, features: np.ndarray) -> None:
    """All the neighbours' values, then their magnitudes, then whether each is inside the image."""
    around, channels = len(context.nearest), z.shape[3]
    _clear(features[: around * (2 * channels + 1)])
    for n in range(around):
        row, column = place[0] + context.nearest[n, 0], place[1] + context.nearest[n, 1]
        if row >= 0 and 0 <= column < z.shape[1]:
            values, sizes = features[n * channels :], features[(around + n) * channels :]
            _describe(
                context,
                z[row, column, place[2]],
                0,
                values,
                sizes[:0] if context.summary else sizes,
            )
            features[2 * around * channels + n] = ONE


@inline
def _clear(values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = 0


@routine
def _rectify(source: np.ndarray, target: np.ndarray, width: int, count: int) -> None:
    for lane in range(count):
        for at in range(0, width, WIDTH):
            put(target[lane], at, load(source[lane], at), 0)


@inline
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
    size, head, scales, own = end - start, work.out[lane], work.scales[lane], z[start:end]
    means, usual, added = work.means[lane, start:], tables.log_scale[start:], scales[start:]
    log_scales, tails = head[size:], head[2 * size if context.summary else 0 :]
    for c in range(size):
        mean, log_scale = (
            int(means[c]) + int(head[c]),
            int(usual[c]) + int(added[c]) + int(log_scales[c]),
        )
        value = own[c] = code_latent(stream, tables, mean, log_scale, int(tails[c]), int(own[c]))
        if value:
            weights, by = (
                context.magnitudes[start + c],
                int(context.log_sizes[min(abs(value), MAX_SIZE)]),
            )
            for later in range(len(z)):
                scales[later] += int32(int(weights[later]) * by) >> MAGNITUDE_BITS
    features = work.features[lane]
    _describe(context, own, start, features, features[size:])
