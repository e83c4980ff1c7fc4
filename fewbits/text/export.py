"""Turns a trained network into a model file: its exact integer form, and a mixer to go with it."""

import string
from collections.abc import Mapping
from typing import Any

import numpy as np

from fewbits.base.modelfile import ModelFile
from fewbits.kernels.dense import quantise
from fewbits.text import exact, mixer
from fewbits.text.model import TextModel

PRACTICE_BYTES = 1 << 16
_LESSON = 1 << 13


def export(config: Mapping[str, Any], weights: Mapping[str, np.ndarray], text: bytes) -> ModelFile:
    """`text` should be like the training text, but not part of it: the mixer's starting weights
    learn from it how far to trust the network."""
    tensors = _network_tensors(weights, config["layers"]) | mixer.untrained_tensors()
    rng = np.random.default_rng(0)
    for start in range(0, len(text), _LESSON):
        lesson = text[start : start + _LESSON]
        # With its letters swapped, the same text stands in for one that the network cannot read.
        letters = string.ascii_lowercase.encode()
        foreign = lesson.translate(
            bytes.maketrans(letters, bytes(rng.permutation(list(letters)).tolist()))
        )
        for practice in (lesson, foreign):
            model = TextModel(ModelFile.build("text", config, tensors))
            tensors |= mixer.learned_tensors(model.train_mixer(practice))
    return ModelFile.build("text", config, tensors)


def _network_tensors(weights: Mapping[str, np.ndarray], layers: int) -> dict[str, np.ndarray]:
    embedding = weights["embedding.weight"]
    unit = max(1, int(exact.ONE / np.abs(embedding).max()))
    # Each entry is the function's value at the middle of the inputs that share it.
    x = (np.arange(exact.SIGMOID_SIZE) + 0.5 - exact.SIGMOID_SIZE // 2) * 2**exact.SIGMOID_SHIFT
    gaps = np.arange(exact.EXP_SIZE) * 2**exact.EXP_SHIFT
    tensors = {
        "embedding": np.rint(embedding * unit).astype(np.int16),
        "sigmoid": np.rint(2**exact.GATE_BITS / (1 + np.exp(-x / exact.ONE))).astype(np.uint16),
        "exp": np.ceil(exact.MAX_FREQUENCY * np.exp(-gaps / exact.ONE)).astype(np.int32),
    }
    sources = {"output": "output.{}"}
    for layer in range(layers):
        sources[f"input{layer}"] = f"rnn.{{}}_ih_l{layer}"
        sources[f"recurrent{layer}"] = f"rnn.{{}}_hh_l{layer}"
    for name, source in sources.items():
        units = (unit if name == "input0" else exact.ONE, exact.ONE)
        weight, bias = weights[source.format("weight")], weights[source.format("bias")]
        tensors |= quantise(name, weight, bias, units, peak=127)
    return tensors
