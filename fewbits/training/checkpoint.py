"""The state of an unfinished training run, under a name that only the same run will ask for."""

import hashlib
import sys
from collections.abc import Sequence
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from fewbits.system import files, records
from fewbits.training.history import History


class Checkpoint:
    def __init__(self, folder: Path, identity: object) -> None:
        """`identity` covers the params and the data. The code in use is added here."""
        digest = hashlib.sha256(repr((identity, torch.__version__)).encode())
        for name, module in sorted(sys.modules.items()):
            if name.startswith("fewbits.") and module.__file__:
                digest.update(Path(module.__file__).read_bytes())
        self.path = folder / f"{digest.hexdigest()[:32]}.safetensors"

    def save(self, tensors: Sequence[Tensor], history: History) -> None:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        named = {str(i): tensor.detach().cpu().contiguous() for i, tensor in enumerate(tensors)}
        files.write(
            self.path,
            safetensors.torch.save(named, {"history": records.dump(History, history).decode()}),
        )

    @torch.no_grad()
    def restore(self, tensors: Sequence[Tensor]) -> History:
        """Fills the tensors and returns the history, which is empty if nothing was saved."""
        try:
            saved = safetensors.safe_open(self.path, "pt")
        except FileNotFoundError, safetensors.SafetensorError:
            return []
        for i, tensor in enumerate(tensors):
            tensor.copy_(saved.get_tensor(str(i)))
        return records.parse(History, saved.metadata()["history"])

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
