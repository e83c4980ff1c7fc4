"""Coding through a float network, for testing one that has no exact twin.

The bytes are real, but only the same machine and threads are sure to decode them: one last-place
difference in a probability ruins a stream. So they never go into a file.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import torch

from fewbits.coding import coders
from fewbits.coding.stream import Streams
from fewbits.modelfile import ModelFile
from fewbits.text import networks
from fewbits.text.codec import alone
from fewbits.text.codec.blockwise import writable
from fewbits.text.codec.mixing import starting_weights
from fewbits.text.engine import mixer, tree
from fewbits.text.engine.settings import MIXED, Setting
from fewbits.text.engine.walk import Engine
from fewbits.text.exact.lanes import cut_lanes
from fewbits.text.exact.predictor import SYMBOLS, Table
from fewbits.text.sampling import FIRST_BYTE

_TOTAL = 1 << 24
_LANE_BYTES, _MAX_LANES = 4096, 256  # A step in PyTorch is slow, however few lanes share it.
_CHUNK = 256
_GROWTH = 8  # the most bytes that one of text can take
_CODERS = {"range": coders.RANGE, "huffman": coders.HUFFMAN, "shannon": coders.SHANNON}
METHODS = "mixed", *_CODERS


def _lanes_for(size: int) -> np.ndarray:
    usual = len(alone.lanes_for(size)) - 1
    return cut_lanes(size, min(max(usual, size // _LANE_BYTES), _MAX_LANES))


def _counts(logits: torch.Tensor) -> np.ndarray:
    return np.asarray((logits.float().softmax(-1).nan_to_num() * _TOTAL).int() + 1)


def encode(model: ModelFile, data: bytes) -> dict[str, bytes]:
    """A payload for each of METHODS."""
    streams = {name: Streams.for_symbols([len(data)], _GROWTH) for name in METHODS}
    _code(model, {name: writable(data) for name in METHODS}, streams)
    return {name: each.payloads()[0] for name, each in streams.items()}


def decode(model: ModelFile, payloads: Mapping[str, bytes], size: int) -> dict[str, bytes]:
    texts = {name: np.zeros(size, np.uint8) for name in METHODS}
    _code(model, texts, {name: Streams.for_reading([payloads[name]]) for name in METHODS})
    return {name: text.tobytes() for name, text in texts.items()}


@torch.inference_mode()
def _code(
    model: ModelFile, texts: Mapping[str, np.ndarray], streams: Mapping[str, Streams]
) -> None:
    """All the methods walk side by side, so that they share each step of the network."""
    network, text, state = model.part(networks.read), texts["range"], None
    bounds = _lanes_for(len(text))
    table = Table(np.ones((len(bounds) - 1, SYMBOLS), np.int32))
    engine = Engine(MIXED, starting_weights(model, MIXED), tree.grow(b""), len(text).bit_length())
    walks: list[Callable[[tuple[int, int]], None]] = [
        engine.walker(
            table,
            SYMBOLS,
            MIXED.phases[0].good_enough,
            texts["mixed"],
            bounds,
            streams["mixed"].stream(),
        ),
        *(
            functools.partial(
                alone.walk, table, texts[name], bounds, streams[name], coder, alone.Work.new()
            )
            for name, coder in _CODERS.items()
        ),
    ]
    with contextlib.ExitStack() as stack:
        for name, each in streams.items():
            stack.enter_context(coders.running(_CODERS.get(name, coders.RANGE), each))
        previous = np.full(len(bounds) - 1, FIRST_BYTE)
        for step in range(bounds[1]):
            logits, state = network(torch.from_numpy(previous).long()[None], state)
            table.counts[:] = _counts(logits[0])
            for walk in walks:
                walk((step, step + 1))
            previous = text[np.minimum(bounds[:-1] + step, bounds[1:] - 1)]


@torch.inference_mode()
def _logits(model: ModelFile, lanes: np.ndarray) -> Iterator[tuple[slice, torch.Tensor]]:
    """For bytes [time, lanes] that are all known, in chunks as in training."""
    inputs, state = torch.from_numpy(np.insert(lanes[:-1], 0, FIRST_BYTE, 0)).long(), None
    for start in range(0, len(lanes), _CHUNK):
        logits, state = model.part(networks.read)(inputs[start : start + _CHUNK], state)
        yield slice(start, start + _CHUNK), logits.float()


def information(model: ModelFile, data: bytes) -> np.ndarray:
    """−log₂ p of each byte, in the lanes that the coders use."""
    bounds, text, bits = _lanes_for(len(data)), writable(data), np.zeros(len(data))
    places = bounds[:-1] + np.arange(bounds[1])[:, None]
    inside, lanes = places < bounds[1:], text[np.minimum(places, bounds[1:] - 1)]
    for steps, logits in _logits(model, lanes):
        nats = -np.take_along_axis(logits.log_softmax(2).numpy(), lanes[steps, :, None], 2)[..., 0]
        bits[places[steps][inside[steps]]] = nats[inside[steps]] / math.log(2)
    return bits


def practise(
    model: ModelFile, setting: Setting, weights: Mapping[str, np.ndarray], data: bytes
) -> dict[str, np.ndarray]:
    """The mixer's weights after this text, in one lane."""
    text, engine = writable(data), Engine(setting, weights, tree.grow(b""), len(data).bit_length())
    table, unwritten = Table(np.ones((1, SYMBOLS), np.int32)), Streams.for_writing([0])
    bounds, enough = cut_lanes(len(text), 1), setting.phases[0].good_enough
    walk = engine.walker(table, SYMBOLS, enough, text, bounds, unwritten.stream())
    with coders.running(coders.RANGE, unwritten):
        for steps, logits in _logits(model, text[:, None]):
            for step, counts in enumerate(_counts(logits), steps.start):
                table.counts[:] = counts
                walk((step, step + 1))
    return mixer.learned(engine.mixer)
