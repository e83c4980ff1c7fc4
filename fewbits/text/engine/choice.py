"""One choice among 16: gathers the inputs, codes the branch, and lets everything learn."""

from typing import NamedTuple

import numpy as np

from fewbits.coding.range import code_symbol
from fewbits.coding.stream import Stream
from fewbits.kernels.curves import rough_log2
from fewbits.kernels.jit import inline, int64
from fewbits.kernels.vector import (
    WIDTH,
    Vector,
    element,
    first_reaching,
    highest,
    load,
    running_sums,
    spread,
    store,
    total,
)
from fewbits.text.engine import matches, slots
from fewbits.text.engine.contexts import LONG_ONES, ORDER1, ORDER2
from fewbits.text.engine.matches import LONG, SHORT
from fewbits.text.engine.mixer import (
    FIRST_CONTEXT,
    FIRST_MATCH,
    FIRST_SETS,
    NETWORK,
    ONE_HOT,
    ROUGH,
    STORED_SETS,
    Mixer,
    learn,
    predict,
)
from fewbits.text.engine.past import MATCHES, combine
from fewbits.text.engine.tree import DEPTHS, Tree

TOTAL = 2.0**23
_MIXER, _NETWORK = range(2)  # in past["missed"]
_LOWER_SHARE = 8  # The rough opinion counts a lower order as this many observations.
_FLOOR = 0.002
_SURPRISE_COUNTS = 3  # A branch that no one expected counts this many more times.


class Tables(NamedTuple):
    table: np.ndarray  # uint8: the slots
    words: np.ndarray  # int64: the same memory
    shift: int  # from a key to its slot
    recent: np.ndarray  # int32 [MATCHES, hashes]: where each was last met
    seen: np.ndarray  # uint8: the bytes coded so far. An encoder must not look further either.
    cumulative: np.ndarray  # int32 [WIDTH + 1], for the coder


@inline
def _normalised(x: Vector) -> Vector:
    return x / total(x)


@inline
def _find_slots(tables: Tables, work: np.void, keys: np.ndarray, inputs: int) -> None:
    for i in range(FIRST_CONTEXT, inputs):
        key = int(keys[np.uint64(i - FIRST_CONTEXT)])
        at, facts, found = slots.find(tables.words, key, tables.shift)
        work["slots"][i], work["facts"][i] = at, facts
        work["bets"][i], work["moods"][i] = slots.last_mark(facts), slots.mood(facts)
        store(work["counts"], i * WIDTH, load(tables.table, at * 8) * spread(found))


@inline
def _ask_matches(work: np.void, past: np.void, marks: np.ndarray) -> None:
    for match in range(MATCHES):
        i, mark = FIRST_MATCH + match, int(marks[np.uint64(past["expected"][match])])
        work["bets"][i], work["moods"][i] = mark, matches.mood(past, match)
        store(work["counts"], i * WIDTH, load(ONE_HOT, mark * WIDTH))


@inline
def _ask_network(work: np.void, past: np.void, belief: Vector) -> None:
    """Its mood says how far it has lately been behind the mixer, and how sure it is."""
    top = highest(belief)
    behind = min(max(past["missed"][_NETWORK] - past["missed"][_MIXER], 0) >> 12, 7)
    doubt = min(int(-element(rough_log2(spread(1.004) - top), 0) * np.float32(0.75)), 5)
    store(work["evidence"], NETWORK * WIDTH, rough_log2(belief))
    work["bets"][NETWORK] = first_reaching(belief, top) + 1
    work["moods"][NETWORK] = 1 + 6 * behind + doubt


@inline
def _rough_opinion(counts: np.ndarray) -> Vector:
    order1, order2 = (FIRST_CONTEXT + ORDER1) * WIDTH, (FIRST_CONTEXT + ORDER2) * WIDTH
    lower = _normalised(load(counts, order1) + spread(0.3))
    return _normalised(lower * spread(_LOWER_SHARE) + load(counts, order2))


@inline
def _grade(work: np.void, past: np.void, match: int) -> int:
    return (1 + min(matches.level(past, match) // 3, 4)) * int(
        work["bets"][FIRST_MATCH + match] > 0
    )


@inline
def _choose_sets(mixer: Mixer, work: np.void, past: np.void, node: int, depth: int) -> None:
    """One of each of mixer.SETS."""
    sets, bets, known, last4 = work["sets"], work["bets"], 0, past["last4"]
    for context in range(LONG_ONES[0], LONG_ONES[1]):
        known += bets[FIRST_CONTEXT + context] > 0
    sets[0] = known * DEPTHS + depth
    sets[1] = (_grade(work, past, SHORT) * 6 + _grade(work, past, LONG)) * DEPTHS + depth
    sets[2] = min(past["length"], 15) * DEPTHS + depth
    sets[3] = int(work["moods"][NETWORK]) * DEPTHS + depth
    sets[4] = (last4 & 255) * DEPTHS + depth
    if mixer.selectors > len(STORED_SETS) + 1:
        agreement = 0
        for i in range(FIRST_MATCH, FIRST_CONTEXT):
            agreement = 3 * agreement + int(bets[i] > 0) * (1 + int(bets[i] == bets[NETWORK]))
        sets[5] = combine(past["field"], min(past["length"], 3) * DEPTHS + depth) >> 22
        sets[6] = node * (WIDTH + 1) + int(bets[FIRST_MATCH + LONG] or bets[FIRST_MATCH + SHORT])
        sets[7] = combine(last4 & 0xFFFF, depth) >> 22
        sets[8] = combine(past["shape"] & 0xFFFFFF, depth) >> 22
        sets[9] = combine(past["outline"], depth) >> 22
        sets[10] = agreement * DEPTHS + depth
    for selector in range(mixer.selectors):
        sets[selector] += np.uint64(FIRST_SETS[selector])


@inline
def _follow_mean(past: np.void, whose: int, miss: np.float32) -> None:
    past["missed"][whose] += (int(miss * np.float32(65536)) - past["missed"][whose]) >> 5


@inline
def code_choice(
    stream: Stream,
    tree: Tree,
    tables: Tables,
    mixer: Mixer,
    work: np.void,
    past: np.void,
    keys: np.ndarray,
    guide: np.ndarray,
    place: tuple[int, int, int],
) -> int:
    """`place` is the node, its depth, and for an encoder the byte. `guide` has the network's
    running sums in the tree's order, or is empty. Returns the child."""
    node, depth, byte = place
    counts, evidence, edges = work["counts"], work["evidence"], tree.edges[node]
    _find_slots(tables, work, keys, mixer.inputs)
    _ask_matches(work, past, tree.marks[node])
    belief = prior = _rough_opinion(counts)
    store(evidence, ROUGH * WIDTH, rough_log2(prior))
    work["moods"][ROUGH] = (past["missed"][_MIXER] >> 12) + 32 * (len(guide) > 0)
    if len(guide):
        for branch in range(WIDTH):
            start, end = np.uint64(edges[branch]), np.uint64(edges[branch + 1])
            counts[branch] = guide[end] - guide[start]
        belief = _normalised(load(counts, 0) + spread(0.5))
        _ask_network(work, past, belief)
        prior = (prior + belief) * spread(0.5)
    # A count is worth more, the less its branch was expected.
    worth = spread(1) / (prior + spread(_FLOOR))
    for i in range(FIRST_MATCH, mixer.inputs):
        store(evidence, i * WIDTH, rough_log2(spread(1) + load(counts, i * WIDTH) * worth))
    _choose_sets(mixer, work, past, node, depth)

    chances = predict(mixer, work, load(tree.closed, node * WIDTH))
    store(tables.cumulative, 1, running_sums(chances * spread(TOTAL) + spread(1)))
    branch = code_symbol(stream, tables.cumulative, int64(tree.marks[node, byte]) - 1)

    truth = load(ONE_HOT, (branch + 1) * WIDTH)
    miss = element(truth - chances, branch)
    _follow_mean(past, _MIXER, miss)
    _follow_mean(past, _NETWORK, element(truth - belief, branch))
    if miss > mixer.good_enough:
        learn(mixer, work, truth - chances, miss)
    added = truth * spread(1 + int(miss * np.float32(_SURPRISE_COUNTS) + np.float32(0.5)))
    for i in range(FIRST_CONTEXT, mixer.inputs):
        slot, facts = work["slots"][i], work["facts"][i]
        slots.record(
            tables.table, tables.words, slot, facts, load(counts, i * WIDTH), added, branch + 1
        )
    return int(tree.children[node, branch])
