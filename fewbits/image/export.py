"""Turns a trained β-VAE into a model file: its weights, and its prior's exact twin."""

from collections.abc import Mapping

import numpy as np

from fewbits.image.exact import fixed
from fewbits.image.networks.layout import LOG_SCALES, MAX_SIZE, ONE, USUAL_TAILS
from fewbits.kernels.quantise import quantise
from fewbits.modelfile import ModelFile

Tensors = Mapping[str, np.ndarray]


def export(network: ModelFile) -> ModelFile:
    """Matrices are stored as float16. The coder uses only the integers under "coder."."""
    if "prior.cdf" not in network.tensors:
        return network.as_float_only()
    weights = dict(network.tensors)
    prior = {
        n.removeprefix("prior."): each for n, each in weights.items() if n.startswith("prior.")
    }
    del weights["prior.cdf"]
    twin = _tables(prior) | (_context(prior) if "magnitudes" in prior else {})
    tensors = {f"coder.{name}": tensor for name, tensor in twin.items()} | {
        name: tensor.astype(np.float16) if tensor.ndim > 1 else tensor
        for name, tensor in weights.items()
    }
    return ModelFile.build(network.kind, network.config, tensors)


def _tables(prior: Tensors) -> dict[str, np.ndarray]:
    levels = (np.arange(fixed.SCALES) + 0.5) * 2**fixed.SCALE_SHIFT / ONE
    logits = (np.arange(fixed.TAILS) + 0.5 - fixed.TAILS // 2) * 2**fixed.TAIL_SHIFT / ONE
    shares = _integers(2**fixed.SHARE_BITS / (1 + np.exp(-logits - USUAL_TAILS)))
    return ({"shares": shares} if prior["cdf"].ndim == 2 else {}) | {
        "cdf": _integers(prior["cdf"] * fixed.MASS),
        "inverse_scales": _integers(np.exp(-LOG_SCALES[0] - levels) * 2**fixed.INVERSE_BITS),
        "log_scale": _integers(prior["log_scale"] * ONE),
    }


def _context(prior: Tensors) -> dict[str, np.ndarray]:
    linear = prior["linear_mean"] / prior["inverse_spread"][:, None]
    tensors = quantise("linear_mean", linear, 0, (ONE, ONE), peak=2047)
    for layer in (name.removesuffix(".weight") for name in prior if name.endswith(".weight")):
        weight, bias = prior[f"{layer}.weight"], prior[f"{layer}.bias"]
        tensors |= quantise(layer, weight, bias, (ONE, ONE), peak=127)
    magnitudes = np.tril(prior["magnitudes"], -1).T * 2**fixed.MAGNITUDE_BITS
    return tensors | {
        "magnitudes": _integers(magnitudes.clip(-32767, 32767)).astype(np.int16),
        "inverse_spread": _integers(prior["inverse_spread"] * ONE),
        "log_sizes": _integers(np.log1p(np.arange(MAX_SIZE + 1)) * ONE),
    }


def _integers(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.rint(values), np.int32)
