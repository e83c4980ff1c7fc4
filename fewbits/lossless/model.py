"""A lossless model's file: the weights that the engine's networks start from."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fewbits.lossless.engine.network import Matrices
from fewbits.lossless.engine.work import INPUTS, NETWORKS, OUTPUTS
from fewbits.lossless.limits import HIDDEN_STEP, MAX_HIDDEN, MAX_LAYERS
from fewbits.modelfile import ModelFile, damaged

_UNIT, _PEAK = 4096, 32767
_NAMES = "green", "red", "blue", "grey"


def _shapes(layers: int, hidden: int) -> list[tuple[int, int]]:
    return list(itertools.pairwise([INPUTS, *[hidden] * layers, OUTPUTS]))


def read(model: ModelFile) -> list[Matrices]:
    layers, hidden = model.number("layers", 1, MAX_LAYERS), model.number("hidden", 1, MAX_HIDDEN)
    if hidden % HIDDEN_STEP:
        raise damaged(f"hidden is not a multiple of {HIDDEN_STEP}")
    return [
        [
            model.integers(f"{name}.{layer}", shape, -_PEAK, _PEAK, np.float32) / _UNIT
            for layer, shape in enumerate(_shapes(layers, hidden))
        ]
        for name in _NAMES
    ]


def build(config: Mapping[str, Any], networks: Sequence[Matrices]) -> ModelFile:
    tensors = {
        f"{name}.{layer}": np.rint(matrix * _UNIT).clip(-_PEAK, _PEAK).astype(np.int16)
        for name, matrices in zip(_NAMES, networks, strict=True)
        for layer, matrix in enumerate(matrices)
    }
    return ModelFile.build("lossless", config, tensors)


def untrained(layers: int, hidden: int, seed: int) -> ModelFile:
    """Its last layer is small, so that it begins near the linear prediction."""
    rng = np.random.default_rng(seed)
    matrices = [
        rng.normal(0, inputs**-0.5, (inputs, outputs))
        for inputs, outputs in _shapes(layers, hidden)
    ]
    return build(
        {"layers": layers, "hidden": hidden}, [[*matrices[:-1], matrices[-1] / 8]] * NETWORKS
    )
