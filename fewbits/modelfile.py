"""Model files: safetensors with one JSON entry of metadata, named by a hash of their content."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
import safetensors.numpy

from fewbits.errors import ModelError

VERSION = 1
ID_BYTES = 6
MAX_BYTES = 1 << 28
_KEY = "fewbits"
_TYPES = {"BOOL": "?"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)
}


def _digest(kind: str, config: Mapping[str, Any], tensors: Mapping[str, np.ndarray]) -> str:
    names = sorted(tensors)
    layout = [[name, tensors[name].dtype.name, tensors[name].shape] for name in names]
    digest = hashlib.sha256(json.dumps([kind, config, layout], sort_keys=True).encode())
    for name in names:
        digest.update(tensors[name].reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _view(body: memoryview, entry: Mapping[str, Any]) -> np.ndarray:
    """A tensor where it lies. The library's reader would copy every one, needed or not."""
    start, end = entry["data_offsets"]
    tensor = np.frombuffer(body[start:end], _TYPES[entry["dtype"]])
    return tensor.reshape(entry["shape"])


def damaged(reason: str) -> ModelError:
    return ModelError(f"the model is damaged ({reason}); restore it from a backup")


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A model as stored. The accessors check each value before a compiled loop can rely on it."""

    kind: str
    config: Mapping[str, Any]
    tensors: Mapping[str, np.ndarray]
    id: bytes
    data: bytes
    _parts: dict[object, object] = field(default_factory=dict, repr=False)

    @classmethod
    def build(
        cls, kind: str, config: Mapping[str, Any], tensors: Mapping[str, np.ndarray]
    ) -> ModelFile:
        arrays = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
        digest = _digest(kind, config, arrays)
        entry = {"version": VERSION, "kind": kind, "config": config, "sha256": digest}
        return cls.parse(safetensors.numpy.save(arrays, {_KEY: json.dumps(entry, sort_keys=True)}))

    @classmethod
    def parse(cls, data: bytes) -> ModelFile:
        try:
            start = 8 + int.from_bytes(data[:8], "little")
            header = dict(json.loads(data[8:start]))
            entry = json.loads(header.pop("__metadata__")[_KEY])
            tensors = {name: _view(memoryview(data)[start:], each) for name, each in header.items()}
            if entry["version"] != VERSION:
                raise ModelError(f"the model has version {entry['version']!r}; upgrade fewbits")
            kind, config, digest = str(entry["kind"]), dict(entry["config"]), entry["sha256"]
        except LookupError, TypeError, ValueError, RecursionError:
            raise ModelError(
                "the model is damaged or not a fewbits model; use one that fewbits trained"
            ) from None
        if digest != _digest(kind, config, tensors):
            raise damaged("its checksum does not match")
        return cls(kind, config, tensors, bytes.fromhex(digest)[:ID_BYTES], data)

    @classmethod
    def read(cls, path: Path) -> ModelFile:
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ModelError(f"a model has at most {MAX_BYTES >> 20} MiB; check the path")
            if (data := path.read_bytes()).strip() in (b"", b"off"):
                raise ModelError("the file is empty; train a model, with its branch enabled")
            return cls.parse(data)
        except OSError as error:
            raise ModelError(f"cannot read the model {path}: {error.strerror}") from None
        except ModelError as error:
            raise ModelError(f"{path}: {error}") from None

    @property
    def portable(self) -> bool:
        """Whether its probabilities are the same on every machine."""
        return not self.config.get("float_only")

    def as_float_only(self) -> ModelFile:
        return self.build(self.kind, {**self.config, "float_only": True}, self.tensors)

    def part[Part](self, load: Callable[[ModelFile], Part]) -> Part:
        """What `load` makes of this model's tensors: once, when it is first needed."""
        if load not in self._parts:
            self._parts[load] = load(self)
        return cast(Part, self._parts[load])

    def number(self, key: str, low: int, high: int) -> int:
        value = self.config.get(key)
        if type(value) is not int or not low <= value <= high:
            raise damaged(f"{key} is not a whole number from {low} to {high}")
        return value

    def choice(self, key: str, options: Collection[str]) -> str:
        value = self.config.get(key)
        if not isinstance(value, str) or value not in options:
            raise ModelError(f"the model's {key} is {value!r}, which is unknown; upgrade fewbits")
        return value

    def integers(
        self, name: str, shape: tuple[int, ...], low: int, high: int, kind: type = np.int32
    ) -> np.ndarray:
        """A copy of the tensor, if it has this shape and all its values lie from low to high."""
        tensor = self.tensors.get(name)
        if tensor is None or tensor.shape != shape or tensor.dtype.kind not in "iu":
            raise damaged(f"{name} is not an integer tensor of shape {shape}")
        if tensor.size and not low <= int(tensor.min()) <= int(tensor.max()) <= high:
            raise damaged(f"{name} is out of range")
        return tensor.astype(kind)

    def floats(self, name: str, shape: tuple[int, ...]) -> np.ndarray:
        """A copy in float64, if it has this shape, and no value that a product would overflow."""
        tensor = self.tensors.get(name)
        if (
            tensor is None
            or tensor.shape != shape
            or not (np.abs(tensor) < np.float32(2**60)).all()
        ):
            raise damaged(f"{name} is not a finite tensor of shape {shape}")
        return tensor.astype(np.float64)
