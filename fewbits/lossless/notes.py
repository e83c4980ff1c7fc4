"""Walks the engine over a data set, and keeps what its networks would learn from."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewbits.coding import coders
from fewbits.coding.stream import Streams
from fewbits.data.parts import random_window
from fewbits.lossless.codec import levels
from fewbits.lossless.engine.network import Matrices
from fewbits.lossless.engine.walk import Notes, walk
from fewbits.lossless.engine.work import INPUTS, NETWORKS
from fewbits.rasters.drawings import is_drawing
from fewbits.system.parallel import ordered_map

_EVERY = 3  # Samples that lie close together teach much the same.
_LEAST_WINDOW, _DRAWING_GAIN = 1 << 13, 4  # in pixels; a drawing's are mostly flat


class Pool(NamedTuple):
    """One network's notes, shuffled, in the three parts that `Notes` describes."""

    inputs: np.ndarray  # float16 [samples, INPUTS]
    edges: np.ndarray  # float32 [samples, 2]
    guesses: np.ndarray  # int8 [samples, GUESSES]


def _windows(
    images: Sequence[np.ndarray], samples: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """As stacks, in random order: a part of each large image, and small ones together."""
    area, alike = (
        max(_EVERY * samples // len(images) // 2, _LEAST_WINDOW),
        dict[object, list[np.ndarray]](),
    )
    for image in (images[index] for index in rng.permutation(len(images))):
        side = math.isqrt(area * (_DRAWING_GAIN if is_drawing(image) else 1))
        image = image[..., : 3 if image.shape[2] > 2 else 1]
        window = random_window(image, side, rng)
        stack = alike.setdefault((window.shape, window.dtype), [])
        stack.append(window)
        if (
            window.size < image.size
            or max(image.shape[:2]) > 64
            or len(stack) * window.size > 16 * _LEAST_WINDOW
        ):
            yield np.stack(alike.pop((window.shape, window.dtype)))
    yield from map(np.stack, alike.values())


def gather(
    networks: Sequence[Matrices],
    images: Sequence[np.ndarray],
    errors: Sequence[int],
    samples: int,
    seed: int,
) -> list[Pool]:
    """About this many in all, for each network. Half of them have the lowest error bound."""
    rng, errors = np.random.default_rng(seed), sorted(errors)
    bounds = itertools.cycle(
        [each for other in errors[1:] or errors for each in (errors[0], other)]
    )
    every = _EVERY if sum(image.size for image in images) > samples else 1

    def note(job: tuple[np.ndarray, int]) -> list[Pool]:
        stack, error = job
        tall = levels.unsigned(stack).reshape(-1, *stack.shape[2:])
        found = levels.fewest(tall)
        error *= found.top > 8 * error  # A bound that leaves next to nothing teaches nothing.
        found = levels.span(tall) if error else found
        notes, unwritten = Notes.new(2 * tall.size // every, every), Streams.for_writing([0])
        with coders.running(coders.RANGE, unwritten):
            sum(
                walk(
                    networks,
                    found.inwards(tall),
                    found.top,
                    error,
                    stack.shape[1],
                    unwritten.stream(),
                    notes,
                )
            )
        rows, owners = notes.rows[: notes.taken[0]], notes.networks[: notes.taken[0]]
        parts = (np.split(rows[owners == n], [INPUTS, INPUTS + 2], 1) for n in range(NETWORKS))
        return [Pool(a.astype(np.float16), b.copy(), c.astype(np.int8)) for a, b, c in parts]

    found, count = [], 0
    for pools in ordered_map(note, zip(_windows(images, samples, rng), bounds, strict=False)):
        found.append(pools)
        if (count := count + sum(len(pool.edges) for pool in pools)) >= samples:
            break
    return [_shuffled(pools, rng) for pools in zip(*found, strict=True)]


def _shuffled(pools: Sequence[Pool], rng: np.random.Generator) -> Pool:
    order = rng.permutation(sum(len(pool.edges) for pool in pools))
    return Pool(*(np.concatenate(parts)[order] for parts in zip(*pools, strict=True)))
