"""The models that come with fewbits. Each is part of the format, and never changes."""

import functools
import os
from pathlib import Path

from fewbits.errors import ModelError
from fewbits.modelfile import ModelFile

PREFIX = "builtin:"
_BY_KIND = {"text": "text", "lossless": "lossless", "image": "photos"}
NAMES = tuple(_BY_KIND.values())


@functools.cache
def load(name: str) -> ModelFile:
    if name not in NAMES:
        raise ModelError(f"there is no {PREFIX}{name}; use {', '.join(PREFIX + n for n in NAMES)}")
    return ModelFile.read(Path(__file__).with_name(f"{name}.safetensors"))


def of_kind(kind: str) -> ModelFile:
    return load(_BY_KIND[kind])


def find(model_id: bytes) -> ModelFile | None:
    return next((model for model in map(load, NAMES) if model.id == model_id), None)


def named(name: str | os.PathLike[str]) -> ModelFile:
    """A path, or a built-in model's name."""
    if isinstance(name, str) and name.startswith(PREFIX):
        return load(name.removeprefix(PREFIX))
    return ModelFile.read(Path(name))
