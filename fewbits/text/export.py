"""Turns a trained network into a model file: its exact integer form, and a mixer to go with it."""

import string
from collections.abc import Iterator, Mapping

import numpy as np

from fewbits.coding.stream import Streams
from fewbits.data.parts import VALIDATION, Parts
from fewbits.kernels.quantise import quantise
from fewbits.modelfile import ModelFile
from fewbits.text.codec import mixed
from fewbits.text.codec.blockwise import writable
from fewbits.text.exact import mixer, rnn
from fewbits.text.limits import GATES

_PRACTICE_BYTES = 1 << 16
_LESSON = 1 << 13


def export(network: ModelFile, parts: Parts) -> ModelFile:
    """The mixer's starting weights learn from validation text how far to trust the network."""
    if network.config["cell"] in GATES:
        model, practise = exact_twin(network), _practise
    else:
        from fewbits.text.codec import floating  # Only this needs PyTorch.

        model, practise = network.as_float_only(), floating.practise
    stored = mixer.untrained_tensors()
    for lesson in _lessons(parts.text(VALIDATION, _PRACTICE_BYTES)):
        stored |= mixer.learned_tensors(practise(model, stored, writable(lesson)))
    return ModelFile.build(model.kind, model.config, {**model.tensors, **stored})


def _practise(model: ModelFile, stored: Mapping[str, np.ndarray], text: np.ndarray) -> mixer.Mixer:
    return mixed.code_lanes(rnn.start(model, 1), stored, text, Streams.for_writing([0]))


def exact_twin(network: ModelFile) -> ModelFile:
    tensors = _network_tensors(network.tensors, network.config["layers"])
    return ModelFile.build(network.kind, network.config, tensors)


def _lessons(text: bytes) -> Iterator[bytes]:
    rng, letters = np.random.default_rng(0), string.ascii_lowercase.encode()
    for start in range(0, len(text), _LESSON):
        yield (lesson := text[start : start + _LESSON])
        # With its letters swapped, the same text stands in for one that the network cannot read.
        swapped = bytes(rng.permutation(list(letters)).tolist())
        yield lesson.translate(bytes.maketrans(letters, swapped))


def _network_tensors(weights: Mapping[str, np.ndarray], layers: int) -> dict[str, np.ndarray]:
    embedding = weights["embedding.weight"]
    unit = max(1, int(rnn.ONE / np.abs(embedding).max()))
    # Each entry is the function's value at the middle of the inputs that share it.
    x = (np.arange(rnn.SIGMOID_SIZE) + 0.5 - rnn.SIGMOID_SIZE // 2) * 2**rnn.SIGMOID_SHIFT
    gaps = np.arange(rnn.EXP_SIZE) * 2**rnn.EXP_SHIFT
    tensors = {
        "embedding": np.rint(embedding * unit).astype(np.int16),
        "sigmoid": np.rint(2**rnn.GATE_BITS / (1 + np.exp(-x / rnn.ONE))).astype(np.uint16),
        "exp": np.ceil(rnn.MAX_FREQUENCY * np.exp(-gaps / rnn.ONE)).astype(np.int32),
    }
    sources = {"output": "output.{}"}
    for layer in range(layers):
        sources[f"input{layer}"] = f"rnn.{{}}_ih_l{layer}"
        sources[f"recurrent{layer}"] = f"rnn.{{}}_hh_l{layer}"
    for name, source in sources.items():
        units = (unit if name == "input0" else rnn.ONE, rnn.ONE)
        weight, bias = weights[source.format("weight")], weights[source.format("bias")]
        tensors |= quantise(name, weight, bias, units, peak=127)
    return tensors
