"""The engine's walk through a block, which encodes and decodes alike."""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from fewbits.coding.stream import Stream
from fewbits.kernels.dense import aligned_zeros
from fewbits.kernels.jit import inline, int64, kernel
from fewbits.kernels.simd import prefetch
from fewbits.text.engine import contexts, matches, mixer, slots
from fewbits.text.engine.choice import Tables, code_choice
from fewbits.text.engine.mixer import WORK, Mixer
from fewbits.text.engine.past import MASK, MATCHES, PAST, keep, keep_more
from fewbits.text.engine.settings import Setting
from fewbits.text.engine.tree import DEPTHS, Tree
from fewbits.text.exact.lanes import still_going
from fewbits.text.exact.predictor import SYMBOLS, Predictor, advance, feed, frequencies

Steps = tuple[int, int]
_DONE = -1


class Lanes(NamedTuple):
    bounds: np.ndarray  # int64 [lanes + 1], as cut_lanes gives them
    pasts: np.ndarray  # PAST [lanes]
    contexts: np.ndarray  # uint32 [lanes, contexts]
    keys: np.ndarray  # uint32 [lanes, contexts]: each context, hashed with the lane's node
    salts: np.ndarray  # uint32 [lanes, contexts]
    nodes: np.ndarray  # int64 [lanes]: where each is in the tree, or _DONE
    guides: np.ndarray  # int32 [lanes, SYMBOLS + 1], or no columns if no network runs


class Engine:
    """All that has been learned from a block of fewer than 2^size_bits bytes."""

    def __init__(
        self, setting: Setting, stored: Mapping[str, np.ndarray], tree: Tree, size_bits: int
    ) -> None:
        self.setting, self.tree = setting, tree
        self.mixer = mixer.start(stored, setting.selectors, setting.rates)
        bits = min(size_bits + setting.slot_bits - 18, setting.slot_bits)
        table = aligned_zeros(slots.BYTES << bits, np.uint8)
        recent = np.zeros((MATCHES, 1 << min(size_bits + 2, 20)), np.int32)
        seen, cumulative = np.zeros(1 << size_bits, np.uint8), np.zeros(17, np.int32)
        self.tables = Tables(table, table.view(np.int64), 32 - bits, recent, seen, cumulative)
        self._pasts = np.zeros(1, PAST)
        self._pasts["expected"] = matches.NOTHING

    def walker(
        self,
        predictor: Predictor,
        predicted: int,
        good_enough: float,
        text: np.ndarray,
        bounds: np.ndarray,
        stream: Stream,
    ) -> Callable[[Steps], None]:
        """A function that codes the given steps of these lanes. They begin where the last ones
        ended, and each from what the last of those knew. Their first bytes have keys of 0.
        The predictor gives the frequencies of the first so many bytes of the tree's order."""
        count = len(bounds) - 1
        self._pasts = pasts = self._pasts[-1:].repeat(count)
        pasts["line"][1:] = pasts["above"][1:] = bounds[1:-1]
        pasts["lane"], numbers = range(count), np.arange(self.setting.contexts)
        numbers = numbers + contexts.ALL * pasts["lane"][:, None] * np.isin(numbers, contexts.LOCAL)
        lanes = Lanes(
            bounds,
            pasts,
            np.zeros(numbers.shape, np.uint32),
            np.zeros(numbers.shape, np.uint32),
            ((numbers + 1) * 0x3D4D51CB).astype(np.uint32),
            np.zeros(count, np.int64),
            np.zeros((count, (SYMBOLS + 1) * (predicted > 0)), np.int32),
        )
        work = aligned_zeros(WORK.itemsize, np.uint8).view(WORK)
        tree = self.tree._replace(edges=np.minimum(self.tree.edges, predicted))
        weights = self.mixer._replace(good_enough=np.float32(good_enough))
        state = tree, self.tables, weights, work, lanes
        return functools.partial(_walk, predictor, text, stream, *state)


@kernel
def _walk(
    predictor: Predictor,
    text: np.ndarray,
    stream: Stream,
    tree: Tree,
    tables: Tables,
    weights: Mixer,
    work: np.ndarray,
    lanes: Lanes,
    steps: Steps,
) -> None:
    count, guided = len(lanes.nodes), lanes.guides.shape[1] > 0
    for step in range(steps[0], steps[1]):
        count = still_going(lanes.bounds, step, count)
        if guided:
            advance(predictor, count)
            for lane in range(count):
                frequencies(predictor, lane, lanes.guides[lane])
        # Lanes take turns, so that each one's slots arrive while the others are coded.
        for lane in range(count):
            lanes.nodes[lane] = 0
        for depth in range(DEPTHS):
            for lane in range(count):
                node, at = lanes.nodes[lane], lanes.bounds[lane] + step
                if node == _DONE:
                    continue
                if step and not depth:
                    _catch_up(tables, lanes, lane, at - 1)
                past, place = lanes.pasts[lane], (node, depth, int64(text[at]))
                keys, guide = lanes.keys[lane], lanes.guides[lane]
                child = code_choice(
                    stream, tree, tables, weights, work[0], past, keys, guide, place
                )
                if child >= SYMBOLS:
                    lanes.nodes[lane] = child - SYMBOLS
                    _aim(tables, lanes, lane, child - SYMBOLS, 0, lanes.keys.shape[1])
                    continue
                text[at] = tables.seen[at] = child
                lanes.nodes[lane] = _DONE
                if guided:
                    feed(predictor, lane, child)
                _move_on(tables, lanes, lane, at)


@inline
def _aim(tables: Tables, lanes: Lanes, lane: int, node: int, first: int, end: int) -> None:
    """Finds the keys of these contexts, and sends for their slots."""
    values, keys, salts = lanes.contexts[lane], lanes.keys[lane], lanes.salts[lane]
    for i in range(np.uint64(first), np.uint64(end)):
        key = ((int(values[i]) + node * 0x9E3779B1) & MASK) * 0x2C9277B5 + int(salts[i])
        keys[i] = key = (((key & MASK) ^ ((key & MASK) >> 15)) * 0x2F0B4C47) & MASK
        prefetch(tables.words, slots.home(key, tables.shift))


@inline
def _move_on(tables: Tables, lanes: Lanes, lane: int, at: int) -> None:
    """Takes in seen[at], as far as that needs no waiting for memory."""
    past, seen, values = lanes.pasts[lane], tables.seen, lanes.contexts[lane]
    keep(past, int(seen[at]), at)
    matches.warm(past, tables.recent)
    matches.follow_layout(past, seen, at, tables.recent)
    contexts.few(past, seen, at + 1, values)
    _aim(tables, lanes, lane, 0, 0, contexts.FEW)
    if len(values) > contexts.FEW:
        keep_more(past, int(seen[at]), at)
        contexts.some(past, seen, at + 1, values)
        if len(values) > contexts.SOME:
            contexts.rest(past, seen, at + 1, values)
        _aim(tables, lanes, lane, 0, contexts.GUESSES, len(values))


@inline
def _catch_up(tables: Tables, lanes: Lanes, lane: int, at: int) -> None:
    """The rest of it, when the lane's turn has come again."""
    matches.follow_bytes(lanes.pasts[lane], tables.seen, at, tables.recent)
    if lanes.keys.shape[1] > contexts.FEW:
        contexts.guesses(lanes.pasts[lane], lanes.contexts[lane])
        _aim(tables, lanes, lane, 0, contexts.FEW, contexts.GUESSES)
