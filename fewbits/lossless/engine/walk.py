"""The engine's walk through a tile, which encodes and decodes alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewbits.coding.stream import Stream
from fewbits.kernels.curves import magnitude, settled
from fewbits.kernels.dense import aligned_zeros
from fewbits.kernels.jit import inline, int64, kernel, routine
from fewbits.kernels.vector import Vector, load, spread, store
from fewbits.lossless.engine import features, fit, guesses, mixture, network
from fewbits.lossless.engine import front as wavefront
from fewbits.lossless.engine.fit import Fit
from fewbits.lossless.engine.front import (
    ERROR,
    HERE,
    HITS,
    LANES,
    LEVEL,
    NORTH_EAST,
    VALUE,
    WEST,
    Front,
    look,
    one,
    put,
    put_one,
)
from fewbits.lossless.engine.guesses import Memory
from fewbits.lossless.engine.network import Networks
from fewbits.lossless.engine.work import GREY, GUESSES, INPUTS, TAPS, WORK, Tile

_WIDE_FADE, _CLOSE_TAPS, _CLOSE_FADE = 0.95, 8, 0.75
_SLICE = 1 << 11  # steps between returns to Python
NOTE = INPUTS + 2 + GUESSES


class Notes(NamedTuple):
    """For training: a row for some of the samples. It has the network's inputs; the edges of the
    bin, from the prediction and in its units; and for each guess 1 if it was right, 0 if wrong,
    and −1 if there was none."""

    rows: np.ndarray  # float32 [room, NOTE]
    networks: np.ndarray  # uint8 [room]
    taken: np.ndarray  # int64 [1]
    every: int  # steps

    @classmethod
    def new(cls, room: int = 0, every: int = 1) -> Notes:
        return cls(
            np.zeros((room, NOTE), np.float32),
            np.zeros(room, np.uint8),
            np.zeros(1, np.int64),
            every,
        )


class Engine(NamedTuple):
    front: Front
    wide: Fit
    close: Fit
    memory: Memory
    networks: Networks
    notes: Notes


def walk(
    matrices: Sequence[Sequence[np.ndarray]],
    samples: np.ndarray,
    top: int,
    error: int,
    page: int,
    stream: Stream,
    notes: Notes | None = None,
) -> Iterator[int]:
    """Codes a tile in place, given each network's matrices. Yields the pixels of each slice."""
    height, width, channels = samples.shape
    bins = (top + 4 * error) // (2 * error + 1) + 1
    tile, front = Tile(samples, top, error, page, (bins - 1).bit_length()), wavefront.start(width)
    engine = Engine(
        front,
        fit.start(TAPS, _WIDE_FADE, channels, len(front.carry)),
        fit.start(_CLOSE_TAPS, _CLOSE_FADE, channels, len(front.carry)),
        guesses.start(height * width),
        network.start(matrices[GREY:] if channels == 1 else matrices[:GREY]),
        notes or Notes.new(),
    )
    work, steps = (
        aligned_zeros(WORK.itemsize, np.uint8).view(WORK),
        wavefront.steps_for(front, height, width),
    )
    for first in range(0, steps, _SLICE):
        yield _walk(engine, tile, stream, work, first, min(first + _SLICE, steps))


@kernel
def _walk(
    engine: Engine, tile: Tile, stream: Stream, works: np.ndarray, first: int, end: int
) -> int:
    front, memory, work, done = engine.front, engine.memory, works[0], 0
    height, width, channels = tile.samples.shape
    for step in range(first, end):
        wavefront.arrive(front, step)
        guesses.find_contexts(memory, front)
        count = 0
        for lane in range(LANES):
            row, column = front.rows[lane], front.columns[lane]
            if row >= height or not 0 <= column < width:
                for channel in range(channels):  # A margin repeats the nearest edge.
                    near = NORTH_EAST if column < 0 else WEST
                    put_one(front, VALUE + channel, lane, one(front, VALUE + channel, near, lane))
            elif guesses.settle(stream, memory, front, work, tile, lane, tile.samples[row, column]):
                for channel in range(channels):
                    put_one(front, VALUE + channel, lane, int64(tile.samples[row, column, channel]))
            else:
                work["open"][count], count = lane, count + 1
        for channel in range(channels):
            if count:
                _code_channel(engine, tile, stream, work, step, channel, work["open"][:count])
            else:
                _record(front, channel, spread(0))
        if not count:
            put(front, HITS, spread(1))
        for lane in range(LANES):
            guesses.name_pixel(front, lane, channels)
            row, column = front.rows[lane], front.columns[lane]
            if row < height and 0 <= column < width:
                guesses.remember_pixel(memory, lane, tile.samples[row, column])
                done += 1
        wavefront.leave(front, step)
    return done


@inline
def _record(front: Front, channel: int, error: Vector) -> None:
    level = look(front, LEVEL + channel, WEST) + look(front, LEVEL + channel, NORTH_EAST)
    put(front, ERROR + channel, error)
    put(
        front,
        LEVEL + channel,
        settled(level * spread(0.45) + magnitude(error) * spread(0.1), 2.0**-10),
    )


@routine
def _code_channel(
    engine: Engine,
    tile: Tile,
    stream: Stream,
    work: np.void,
    step: int,
    channel: int,
    lanes: np.ndarray,
) -> None:
    front, memory, networks = engine.front, engine.memory, engine.networks
    which = GREY if tile.samples.shape[2] == 1 else channel
    guesses.guess_samples(memory, front, work, channel, lanes)
    features.predict(front, engine.wide, work, tile, channel, which)
    guesses.fetch_samples(memory, work, lanes)
    features.describe(front, engine.close, work, tile, channel, which)
    network.predict(networks, channel, work, lanes)
    for lane in lanes:
        work["samples"][lane] = tile.samples[front.rows[lane], front.columns[lane], channel]
    store(work["samples"], 0, mixture.code_samples(stream, work, tile, lanes))
    store(work["bits"], 0, spread(0))
    for lane in lanes:
        value, work["bits"][lane] = int(work["samples"][lane]), 1
        tile.samples[front.rows[lane], front.columns[lane], channel] = value
        put_one(front, VALUE + channel, int64(lane), value)

    coded, values = load(work["bits"], 0), look(front, VALUE + channel, HERE)
    error = (values - load(work["prediction"], 0)) * coded
    _record(front, channel, error)
    put(front, HITS, spread(1) - coded * (spread(1) - features.share_of(work, values)))
    guesses.remember_samples(memory, front, channel, lanes)
    unit, target = load(work["unit"], 0), values - load(work["base"], 0) + spread(features.NUDGE)
    trust = (coded + spread(2.0**-10)) / (unit * spread(3) + magnitude(error) * spread(2))
    fit.learn(engine.wide, channel, step, work["taps"], target, trust)
    fit.learn(engine.close, channel, step, work["taps"], target, trust)
    if len(engine.notes.rows) and step % engine.notes.every == 0:
        _take_notes(engine.notes, work, which, lanes)
    if tile.error or not len(engine.notes.rows):  # Exact samples' notes need no good network.
        mixture.find_slopes(work)
        network.learn(networks, channel, work, lanes)


@routine
def _take_notes(notes: Notes, work: np.void, which: int, lanes: np.ndarray) -> None:
    for lane in lanes[: len(notes.rows) - notes.taken[0]]:
        row, at = notes.rows[notes.taken[0]], int64(lane)
        notes.networks[notes.taken[0]] = which
        notes.taken[0] += 1
        for i in range(INPUTS):
            row[i] = work["inputs"][i * LANES + at]
        start, end = work["edges"][at], work["edges"][LANES + at]
        row[INPUTS] = (start - work["prediction"][at]) / work["unit"][at]
        row[INPUTS + 1] = (end - work["prediction"][at]) / work["unit"][at]
        for guess in range(GUESSES):
            value = work["guesses"][guess * LANES + at]
            row[INPUTS + 2 + guess] = -1 if value < 0 else start < value < end
