"""Method 3: each byte as eight decisions, predicted by the network and by the text so far."""

import numpy as np

from fewbits.coding import coders
from fewbits.coding.range import code_bit
from fewbits.coding.stream import Stream, Streams
from fewbits.kernels.jit import inline, int64, kernel, routine
from fewbits.modelfile import ModelFile
from fewbits.retired import counters
from fewbits.retired.contexts import (
    CONTEXTS,
    LANE,
    LONG_CONTEXTS,
    MATCHES,
    combine,
    follow_matches,
    hash_contexts,
    observe,
)
from fewbits.retired.mixer import (
    BIAS_INPUT,
    COUNTER_INPUTS,
    FIRST_SETS,
    MATCH_INPUTS,
    MIXERS,
    NETWORK_INPUT,
    Mixer,
    learn,
    mapped,
    predict,
    read_mixer,
    start_mixer,
    stretch,
)
from fewbits.system.parallel import Progress
from fewbits.text.codec.blockwise import Blockwise
from fewbits.text.exact import rnn
from fewbits.text.exact.lanes import cut_lanes, slices, still_going
from fewbits.text.exact.predictor import SYMBOLS, Predictor, advance, feed, frequencies


def lane_count(size: int) -> int:
    """Part of the format. The lanes share their tables, so they cost little on a long text."""
    return 1 if size < 1 << 21 else 4


def _code_block(model: ModelFile, text: np.ndarray, streams: Streams, progress: Progress) -> None:
    bounds = cut_lanes(len(text), lane_count(len(text)))
    predictor, pasts = rnn.start(model, len(bounds) - 1), np.zeros(len(bounds) - 1, LANE)
    pasts["start"] = pasts["line"] = pasts["above"] = bounds[:-1]
    mixer = start_mixer(model.part(read_mixer), len(text))
    state = mixer, pasts, np.zeros_like(text), np.zeros(SYMBOLS + 1, np.int32)
    with coders.running(coders.RANGE, streams):
        for steps in slices(bounds, streams, progress):
            walk(predictor, text, bounds, streams.stream(), *state, steps)


MIXED = Blockwise(_code_block, growth=16, threads=2)  # Each holds up to 180 MB of tables.


@kernel
def walk(
    predictor: Predictor,
    text: np.ndarray,
    bounds: np.ndarray,
    stream: Stream,
    mixer: Mixer,
    pasts: np.ndarray,
    seen: np.ndarray,
    cumulative: np.ndarray,
    steps: tuple[int, int],
) -> None:
    """Codes these steps of every lane. The models read `seen`, which holds only the bytes coded so
    far, so that an encoder cannot look where a decoder could not."""
    count = len(bounds) - 1
    for step in range(steps[0], steps[1]):
        count = still_going(bounds, step, count)
        for lane in range(count):
            hash_contexts(pasts[lane], seen, bounds[lane] + step)
            for key in pasts[lane]["hashes"]:
                counters.warm(mixer.table, key)  # These arrive while the network computes.
        advance(predictor, count)
        for lane in range(count):
            past, at = pasts[lane], bounds[lane] + step
            frequencies(predictor, lane, cumulative)
            byte = _code_byte(stream, mixer, past, seen, cumulative, int64(text[at]))
            text[at] = seen[at] = byte
            feed(predictor, lane, byte)
            observe(past, seen, at)
            follow_matches(past, seen, at, mixer.recent)


@routine
def _code_byte(
    stream: Stream, mixer: Mixer, past: np.void, seen: np.ndarray, cumulative: np.ndarray, byte: int
) -> int:
    """`prefix` holds the bits known so far behind a leading 1, and `node` those of this half."""
    scratch, table = mixer.scratch[0], mixer.table
    prefix, node, surprise = 1, 1, 0
    for depth in range(8):
        if depth % 4 == 0:
            _find_buckets(table, past["hashes"], prefix, scratch["nodes"])
            node = 1
        belief = _network_inputs(mixer, cumulative, prefix, depth)
        matched, expected = _match_inputs(mixer, past, seen, prefix, depth)
        known = _counter_inputs(mixer, node)
        trust = min(int(past["surprise"]) >> 14, 15)
        choices = (  # of a weight set, for each of mixer.SETS
            trust * 4 + min(abs(int(scratch["inputs"][NETWORK_INPUT])) >> 8, 3),
            known * 8 + depth,
            matched,
            prefix,
            (int(past["last4"]) & 255) * 8 + depth,
            combine(past["shape"], depth) & 4095,
            expected,
        )
        for m in range(MIXERS):
            scratch["sets"][m] = FIRST_SETS[m] + choices[m]

        chance = predict(mixer)
        bit = code_bit(stream, chance, (byte >> (7 - depth)) & 1)
        learn(mixer, chance, bit)
        for bucket in scratch["nodes"]:
            table[bucket + node] = counters.updated(int(table[bucket + node]), bit, mixer.rates)
        surprise += abs((bit << 16) - belief)
        prefix, node = prefix * 2 + bit, node * 2 + bit
    past["surprise"] += (surprise - past["surprise"]) >> 4
    return prefix - 256


@routine
def _find_buckets(table: np.ndarray, hashes: np.ndarray, prefix: int, buckets: np.ndarray) -> None:
    for i in range(CONTEXTS):
        buckets[i] = hashes[i] if prefix == 1 else combine(hashes[i], prefix)
        counters.warm(table, buckets[i])
    for i in range(CONTEXTS):
        buckets[i] = counters.find(table, buckets[i])


@inline
def _network_inputs(mixer: Mixer, cumulative: np.ndarray, prefix: int, depth: int) -> int:
    """Returns the network's chance of a 1: the upper half's share of the bytes with this prefix."""
    inputs, half = mixer.scratch[0]["inputs"], 128 >> depth
    low = (prefix << (8 - depth)) - 256
    top = int(cumulative[low + 2 * half])
    chance = ((top - int(cumulative[low + half])) << 16) // (top - int(cumulative[low]))
    inputs[NETWORK_INPUT], inputs[BIAS_INPUT] = stretch(mixer, chance), 256
    return chance


@inline
def _match_inputs(
    mixer: Mixer, past: np.void, seen: np.ndarray, prefix: int, depth: int
) -> tuple[int, int]:
    """Returns a summary of how long the matches are, and the byte that the better one expects."""
    inputs, summary, expected = mixer.scratch[0]["inputs"], 0, 0
    for model in range(MATCHES):
        at, length = past["match"][model], int(past["length"][model])
        guess, history, grade = int(seen[at]) + 256, 0, 0
        if at and guess >> (8 - depth) == prefix:
            level = length if length < 16 else 12 + length // 4
            history = (
                (level + 1) * 8 + min(past["misses"][model], 3) * 2 + ((guess >> (7 - depth)) & 1)
            )
            grade, expected = 1 + min(level // 4, 6), guess - 256
        chance = mapped(mixer, CONTEXTS + model, history)
        inputs[MATCH_INPUTS + model] = stretch(mixer, chance) if history else 0
        summary = summary * 8 + grade
    return summary, expected


@inline
def _counter_inputs(mixer: Mixer, node: int) -> int:
    """Three inputs for each context, zero for a new one. Counts the long ones that are known."""
    inputs, buckets = mixer.scratch[0]["inputs"][COUNTER_INPUTS:], mixer.scratch[0]["nodes"]
    known = 0
    for i in range(CONTEXTS):
        state = int(mixer.table[buckets[i] + node])
        chance, count = mapped(mixer, i, counters.history(state)), counters.count(state)
        inputs[i] = stretch(mixer, chance) * (count > 0)
        inputs[CONTEXTS + i] = (counters.chance(state) - 32768) >> 6
        inputs[2 * CONTEXTS + i] = stretch(mixer, counters.chance(state)) * (count > 0)
        known += count > 0 and LONG_CONTEXTS[0] <= i <= LONG_CONTEXTS[1]
    return known
