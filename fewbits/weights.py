"""A PyTorch module's weights, to a model file and back."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from fewbits.errors import FewbitsError
from fewbits.modelfile import MAX_BYTES, ModelFile

_MAX_WEIGHTS = MAX_BYTES // 4 // 10**6 * 10**6  # as float32, with room for the header


def arrays(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.numpy() for name, tensor in module.state_dict().items()}


def check_count(module: nn.Module) -> None:
    if (count := sum(tensor.numel() for tensor in module.state_dict().values())) > _MAX_WEIGHTS:
        raise FewbitsError(
            f"the network has {count:,} weights, and the limit is {_MAX_WEIGHTS:,}; "
            "make it narrower, or give it fewer layers"
        )


def filled[Module: nn.Module](build: Callable[[], Module], model: ModelFile) -> Module:
    """A new module with the model's weights, ready to code."""
    with torch.random.fork_rng(devices=[]):  # Loading must not disturb the caller's seed.
        module = build()
    for name, tensor in module.state_dict().items():
        stored = model.floats(name, tuple(tensor.shape) or (1,))
        tensor.copy_(torch.from_numpy(stored).view(tensor.shape))
    return module.requires_grad_(False).eval()
