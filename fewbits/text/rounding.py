"""Rounds a trained network to the integers of its exact twin."""

from collections.abc import Mapping

import numpy as np

from fewbits.kernels import narrow
from fewbits.kernels.quantise import quantise
from fewbits.modelfile import ModelFile
from fewbits.text import grams
from fewbits.text.exact import rnn
from fewbits.text.limits import LADDER
from fewbits.units import LADDER_EMBEDDING, LADDER_STEP, NARROW_INPUT, NARROW_OUTPUT

Tensors = Mapping[str, np.ndarray]


def exact_twin(network: ModelFile) -> ModelFile:
    rounded = _ladder_tensors if network.config["cell"] == LADDER else _rnn_tensors
    tensors = rounded(network.tensors, network.config["layers"])
    return ModelFile.build(network.kind, network.config, tensors)


def _ladder_tensors(weights: Tensors, layers: int) -> dict[str, np.ndarray]:
    table = weights["grams.weight"]
    steps = np.abs(table).max(axis=1, keepdims=True).clip(min=1e-6) / grams.PEAK
    low, high = np.hsplit((np.rint(table / steps) + grams.PEAK).astype(np.uint8), 2)
    embedding = np.rint(weights["embedding.weight"] * LADDER_EMBEDDING).clip(-32767, 32767)
    tensors = {
        "embedding": embedding.astype(np.int16),
        "grams.table": low | (high << 4),
        "grams.steps": np.rint(steps[:, 0] * LADDER_STEP).clip(0, 255).astype(np.uint8),
    }
    for layer in range(layers):
        rung, units = f"rungs.{layer}.{{}}_l0", (NARROW_INPUT, NARROW_OUTPUT)
        gates = np.hstack([weights[rung.format(f"weight_{side}")] for side in ("ih", "hh")])
        bias = weights[rung.format("bias_ih")] + weights[rung.format("bias_hh")]
        tensors |= quantise(f"rung{layer}", gates, bias, units, narrow.PEAK)
        output = (weights[f"output.{layer}.{part}"] for part in ("weight", "bias"))
        tensors |= quantise(f"exit{layer}", next(output), next(output), units, narrow.PEAK)
    return tensors


def _rnn_tensors(weights: Tensors, layers: int) -> dict[str, np.ndarray]:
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
