"""Copies of every model that has compressed something, by id, so that retraining loses nothing."""

import logging
import os
from pathlib import Path

import platformdirs

from fewbits.errors import ModelError
from fewbits.modelfile import ID_BYTES, ModelFile
from fewbits.system import files

log = logging.getLogger(__name__)


def _folder() -> Path:
    folder = os.environ.get("FEWBITS_STORE") or platformdirs.user_data_path("fewbits") / "models"
    return Path(folder).expanduser()


def path_of(model_id: bytes) -> Path:
    return _folder() / f"{model_id.hex()}.safetensors"


def copies() -> list[Path]:
    return list(_folder().glob("[0-9a-f][0-9a-f]" * ID_BYTES + ".safetensors"))


def keep(model: ModelFile) -> None:
    """Makes sure that an intact copy exists. It is private, as a model can repeat its data."""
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


def find(model_id: bytes) -> ModelFile:
    path = path_of(model_id)
    if not path.is_file():
        raise ModelError(
            f"it needs model {model_id.hex()}, which is not in {path.parent}; "
            "give that model with -m, or copy it there from the machine that made the file"
        )
    return ModelFile.read(path)
