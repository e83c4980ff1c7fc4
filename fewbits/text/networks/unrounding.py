"""Turns a finished model back into a float network, so that training can go on from it."""

import numpy as np

from fewbits import units
from fewbits.errors import ModelError
from fewbits.modelfile import ModelFile, damaged
from fewbits.text.grams import PEAK
from fewbits.text.limits import LADDER

_ONE = 1 << units.RNN_BITS
_EMBEDDING = _ONE // 4  # An RNN's own unit is not stored. Any gives the same predictions.


def unrounded(model: ModelFile) -> ModelFile:
    if model.kind != "text":
        raise ModelError(f"--from needs a model for text, not for {model.kind}; give one")
    if "embedding" not in model.tensors:
        return model
    try:
        undo = _ladder if model.config["cell"] == LADDER else _rnn
        return ModelFile.build(model.kind, model.config, undo(model))
    except LookupError, TypeError, ValueError:
        raise damaged("its network is not whole") from None


def _layer(model: ModelFile, name: str, inputs: int, outputs: int) -> tuple[np.ndarray, np.ndarray]:
    weight, scale, bias = (model.tensors[f"{name}.{part}"] for part in ("weight", "scale", "bias"))
    return weight * (scale / 2**units.SCALE_BITS * inputs / outputs)[:, None], bias / outputs


def _rnn(model: ModelFile) -> dict[str, np.ndarray]:
    found = {"embedding.weight": model.tensors["embedding"] / _EMBEDDING}
    found["output.weight"], found["output.bias"] = _layer(model, "output", _ONE, _ONE)
    for layer in range(model.config["layers"]):
        for name, side in ((f"input{layer}", "ih"), (f"recurrent{layer}", "hh")):
            weight, bias = _layer(model, name, _EMBEDDING if name == "input0" else _ONE, _ONE)
            found |= {f"rnn.weight_{side}_l{layer}": weight, f"rnn.bias_{side}_l{layer}": bias}
    return found


def _ladder(model: ModelFile) -> dict[str, np.ndarray]:
    table, steps = model.tensors["grams.table"], model.tensors["grams.steps"][:, None]
    values = np.hstack([table & 15, table >> 4]).astype(np.float32) - PEAK
    found = {
        "embedding.weight": model.tensors["embedding"] / units.LADDER_EMBEDDING,
        "grams.weight": values * steps / units.LADDER_STEP,
    }
    narrow = units.NARROW_INPUT, units.NARROW_OUTPUT
    for layer in range(model.config["layers"]):
        weight, bias = _layer(model, f"rung{layer}", *narrow)
        for side, part in zip(("ih", "hh"), np.hsplit(weight, [-(len(bias) // 4)]), strict=True):
            found[f"rungs.{layer}.weight_{side}_l0"] = part
            found[f"rungs.{layer}.bias_{side}_l0"] = bias / 2
        weight, bias = _layer(model, f"exit{layer}", *narrow)
        found |= {f"output.{layer}.weight": weight, f"output.{layer}.bias": bias}
    return found
