"""Turns a trained network into a model file: its exact twin, and the mixers' starting weights."""

import string
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from fewbits.data.parts import TRAIN, VALIDATION, Parts
from fewbits.errors import FewbitsError
from fewbits.modelfile import ModelFile
from fewbits.text.codec.mixing import Run, starting_weights, tensor_name
from fewbits.text.codec.segments import Opening
from fewbits.text.engine import mixer, settings
from fewbits.text.engine.settings import Setting
from fewbits.text.limits import GATES, KEPT, LADDER
from fewbits.text.rounding import exact_twin

Weights = Mapping[str, np.ndarray]
_PRACTICE_BYTES = 1 << 16
_LESSON = 1 << 13


def export(network: ModelFile, parts: Parts, keep_bytes: int = 0) -> ModelFile:
    """The mixers learn from validation text how far to trust the network. The fast one hardly
    uses it, and keeps the built-in weights."""
    learn: Callable[[ModelFile, Setting, Weights, bytes], dict[str, np.ndarray]]
    if network.config["cell"] in (*GATES, LADDER):
        model, learn, taught = exact_twin(network), practise, [settings.MIXED, settings.BEST]
    else:
        from fewbits.text.codec import floating  # Only this needs PyTorch.

        model, learn, taught = network.as_float_only(), floating.practise, [settings.MIXED]
    if keep_bytes and not model.portable:
        raise FewbitsError("text.keep_bytes needs a network with an exact twin; set it to 0")
    if keep_bytes:
        kept = np.frombuffer(parts.text(TRAIN, keep_bytes), np.uint8)
        model = ModelFile.build(model.kind, model.config, {**model.tensors, KEPT: kept})
    size = _PRACTICE_BYTES // 2 if keep_bytes else _LESSON  # Each lesson reads the kept text anew.
    lessons, learned = list(_lessons(parts.text(VALIDATION, _PRACTICE_BYTES), size)), {}
    for setting in taught:
        weights = starting_weights(model, setting)
        for lesson in lessons:
            weights = learn(model, setting, weights, lesson)
        learned[setting] = weights
    return with_mixers(model, learned)


def practise(
    model: ModelFile, setting: Setting, weights: Weights, text: bytes, ranking: bytes = b""
) -> dict[str, np.ndarray]:
    """The weights after this text. They say nothing about particular bytes."""
    run = Run(model, setting, Opening(len(text).bit_length(), ranking), weights)
    run.encode(text)
    return mixer.learned(run.engine.mixer)


def with_mixers(model: ModelFile, learned: Mapping[Setting, Weights]) -> ModelFile:
    tensors = {
        tensor_name(setting, part): tensor
        for setting, weights in learned.items()
        for part, tensor in weights.items()
    }
    return ModelFile.build(model.kind, model.config, {**model.tensors, **tensors})


def _lessons(text: bytes, size: int) -> Iterator[bytes]:
    rng, letters = np.random.default_rng(0), string.ascii_lowercase.encode()
    for start in range(0, len(text), size):
        lesson = text[start : start + size]
        # With its letters swapped, the same text stands in for one that the network cannot read.
        swapped = bytes(rng.permutation(list(letters)).tolist())
        yield lesson[: _LESSON // 4].translate(bytes.maketrans(letters, swapped))
        yield lesson
