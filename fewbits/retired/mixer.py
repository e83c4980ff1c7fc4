"""Predicts one bit by mixing many opinions in the logistic domain, and learns from the outcome.

Probabilities have 16 bits. Log-odds have 8 fractional bits, and weights have 16.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fewbits.kernels.dense import aligned, aligned_zeros, clamp
from fewbits.kernels.jit import inline, int32
from fewbits.modelfile import ModelFile
from fewbits.retired.contexts import CONTEXTS, MATCHES
from fewbits.retired.counters import BUCKET, HISTORIES

MAX_ODDS = 3071
MAX_WEIGHT = 1 << 20
MAPS = CONTEXTS + MATCHES
# The inputs: the network's odds, a bias, one for each match, and three for each context.
NETWORK_INPUT, BIAS_INPUT, MATCH_INPUTS = range(3)
COUNTER_INPUTS = MATCH_INPUTS + MATCHES
INPUTS = COUNTER_INPUTS + 3 * CONTEXTS
# How many weight sets each first-layer mixer chooses from. Only the first three choose by
# something other than bytes of the text, so only their sets are ever stored in a model.
SETS = (64, 64, 64, 256, 2048, 4096, 256)
MIXERS, STORED_SETS = len(SETS), sum(SETS[:3])
FIRST_SETS = tuple(sum(SETS[:i]) for i in range(MIXERS))
MAP_LIMIT = 1023
_MAP_START = 30  # A stored map entry counts as this many observations.
_SMALL_ERROR = 256
# A weight set learns fast while it is new, and settles slowly. A fading rate is its first value,
# and the uses after which half of that is left.
_LASTING_RATE, _EARLY_RATE, _LATE_RATE = 3, (48, 1 << 10), (8, 1 << 16)

SCRATCH = np.dtype(
    [
        ("inputs", np.int32, INPUTS),
        ("nodes", np.int64, CONTEXTS),  # each context's bucket
        ("cells", np.int64, MAPS),  # the entry of each map that was consulted
        ("sets", np.int64, MIXERS),
        ("odds", np.int64, MIXERS),
    ],
    align=True,
)


class Mixer(NamedTuple):
    squash: np.ndarray  # int32 [2 × MAX_ODDS + 1]: log-odds → probability
    stretch: np.ndarray  # int32 [4096]: probability >> 4 → log-odds
    rates: np.ndarray  # int32 [MAP_LIMIT + 1]: how far a probability moves after n updates
    maps: np.ndarray  # int32 [MAPS × HISTORIES]: what followed each history, 21 bits, and a count
    weights: np.ndarray  # int32 [sets, INPUTS]
    uses: np.ndarray  # int64 [sets]
    final: np.ndarray  # int32 [MIXERS]
    table: np.ndarray  # int32: the counters' buckets
    recent: np.ndarray  # int32 [match models, hashes]: where each string last ended
    scratch: np.ndarray  # SCRATCH [1]


def read_mixer(model: ModelFile) -> Mapping[str, np.ndarray]:
    """The tensors named "mixer.…" are this mixer's. Another one takes another name."""
    limits = {
        "mixer.squash": ((2 * MAX_ODDS + 1,), 1, 65535),
        "mixer.stretch": ((4096,), -MAX_ODDS, MAX_ODDS),
        "mixer.maps": ((MAPS * HISTORIES,), 0, 65535),
        "mixer.weights": ((STORED_SETS, INPUTS), -MAX_WEIGHT, MAX_WEIGHT),
        "mixer.final": ((MIXERS,), -MAX_WEIGHT, MAX_WEIGHT),
    }
    return {name: model.integers(name, *limit) for name, limit in limits.items()}


def start_mixer(stored: Mapping[str, np.ndarray], size: int) -> Mixer:
    """A mixer as the model left it, with empty tables to suit `size` bytes of text."""
    bits = size.bit_length()
    stored = {name.removeprefix("mixer."): each.astype(np.int32) for name, each in stored.items()}
    return Mixer(
        stored["squash"],
        stored["stretch"],
        (655360 // (10 * np.arange(MAP_LIMIT + 1) + 11)).astype(np.int32),
        (stored["maps"] << 15) | _MAP_START,
        aligned(np.pad(stored["weights"], ((0, sum(SETS) - STORED_SETS), (0, 0)))),
        np.zeros(sum(SETS), np.int64),
        stored["final"],
        aligned_zeros(BUCKET << min(bits + 4, 21), np.int32),
        np.zeros((MATCHES, 1 << min(bits + 1, 22)), np.int32),
        np.zeros(1, SCRATCH),
    )


@inline
def stretch(mixer: Mixer, chance: int) -> int:
    return int(mixer.stretch[(chance >> 4) & 4095])


@inline
def squash(mixer: Mixer, odds: int) -> int:
    return int(mixer.squash[odds + MAX_ODDS])


@inline
def mapped(mixer: Mixer, index: int, history: int) -> int:
    """The chance of a 1 after this history, as map `index` has learned it."""
    cell = mixer.scratch[0]["cells"][index] = index * HISTORIES + history
    return int(mixer.maps[cell]) >> 15


@inline
def predict(mixer: Mixer) -> int:
    """Mixes scratch["inputs"] with the chosen weight sets, and those results with each other."""
    scratch, total = mixer.scratch[0], 0
    inputs, sets = scratch["inputs"], scratch["sets"]
    for m in range(MIXERS):
        weights = mixer.weights[sets[m]]
        if sets[m] >= STORED_SETS and mixer.uses[sets[m]] == 0:
            for i in range(INPUTS):  # A new set starts from one that is already good.
                weights[i] = mixer.weights[sets[0], i]
        scratch["odds"][m] = clamp(dot(weights, inputs) >> 12, -MAX_ODDS, MAX_ODDS)
        total += scratch["odds"][m] * int(mixer.final[m])
    return squash(mixer, clamp(total >> 16, -MAX_ODDS, MAX_ODDS))


@inline
def dot(weights: np.ndarray, inputs: np.ndarray) -> int:
    total = 0
    for i in range(INPUTS):
        total += (int(weights[i]) >> 4) * int(inputs[i])
    return total


@inline
def _fading(rate: tuple[int, int], uses: int) -> int:
    first, half_life = rate
    return first * half_life // (uses + half_life)


@inline
def learn(mixer: Mixer, chance: int, bit: int) -> None:
    """One step of gradient descent on the bit's cost, for every weight and map that took part."""
    scratch = mixer.scratch[0]
    inputs = scratch["inputs"]
    for m in range(MIXERS):
        odds, chosen = int(scratch["odds"][m]), scratch["sets"][m]
        step = (((bit << 16) - chance) * odds + (1 << 18)) >> 19
        mixer.final[m] = clamp(int(mixer.final[m]) + step, -MAX_WEIGHT, MAX_WEIGHT)
        error = (bit << 16) - squash(mixer, odds)
        mixer.uses[chosen] += 1
        if abs(error) < _SMALL_ERROR:  # Too small to be worth the time.
            continue
        uses = mixer.uses[chosen]
        rate = _LASTING_RATE + _fading(_EARLY_RATE, uses) + _fading(_LATE_RATE, uses)
        weights, error = mixer.weights[chosen], int32((error * rate) >> 5)
        for i in range(INPUTS):
            # The casts keep the compiled loop in 32 bits, which doubles its width.
            moved = int32(weights[i] + (int32(inputs[i] * error + (1 << 14)) >> 15))
            weights[i] = min(max(moved, int32(-MAX_WEIGHT)), int32(MAX_WEIGHT))
    for cell in scratch["cells"]:
        entry = int(mixer.maps[cell])
        known, seen = entry >> 10, entry & MAP_LIMIT
        known += (((bit << 21) - bit - known) * int(mixer.rates[seen])) >> 16
        mixer.maps[cell] = (known << 10) | min(seen + 1, MAP_LIMIT)
