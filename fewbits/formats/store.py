"""Copies of every model that has compressed something, by id, so that retraining loses nothing."""

import contextlib
import logging
import os
from pathlib import Path

import platformdirs

from fewbits import builtin
from fewbits.errors import ModelError
from fewbits.modelfile import ID_BYTES, ModelFile
from fewbits.system import files

log = logging.getLogger(__name__)
_HEADER_BYTES = 1 << 16


def _folder() -> Path:
    folder = os.environ.get("FEWBITS_STORE") or platformdirs.user_data_path("fewbits") / "models"
    return Path(folder).expanduser()


def path_of(model_id: bytes) -> Path:
    return _folder() / f"{model_id.hex()}.safetensors"


def copies() -> list[Path]:
    return list(_folder().glob("[0-9a-f][0-9a-f]" * ID_BYTES + ".safetensors"))


def keep(model: ModelFile) -> None:
    """Makes sure that an intact copy exists. It is private, as a model can repeat its data."""
    if builtin.find(model.id):
        return
    path = path_of(model.id)
    try:
        if path.is_file() and path.read_bytes() == model.data:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write(path, model.data, mode=0o600)
    except OSError as error:
        raise ModelError(
            f"cannot keep a copy of the model in {path.parent} ({error.strerror}); "
            "set FEWBITS_STORE to a folder that you can write"
        ) from None
    log.info("Kept a copy of the model at %s. Back it up: your files need it to open.", path)


def beside(file: Path, model_id: bytes) -> ModelFile | None:
    """The model with this id in a file's own folder. Its header names its hash."""
    for path in filter(Path.is_file, file.parent.glob("*.safetensors")):
        with contextlib.suppress(OSError, ModelError), path.open("rb") as stream:
            named = model_id.hex().encode() in stream.read(_HEADER_BYTES)
            if named and (model := ModelFile.read(path)).id == model_id:
                return model
    return None


def find(model_id: bytes) -> ModelFile:
    if model := builtin.find(model_id):
        return model
    path = path_of(model_id)
    if not path.is_file():
        raise ModelError(
            f"it needs model {model_id.hex()}, which is not in {path.parent}; "
            "give that model with -m, or put it there or beside the file"
        )
    return ModelFile.read(path)
