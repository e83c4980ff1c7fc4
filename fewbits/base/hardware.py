"""Where PyTorch computes, and in which precision."""

import torch

from fewbits.base.errors import FewbitsError


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise FewbitsError("run.device is cuda, but PyTorch finds no GPU; set it to auto or cpu")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def choose_dtype(name: str, device: torch.device) -> torch.dtype:
    """bfloat16 is twice as fast on CPUs that have it, and far slower on the others."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if name == "bfloat16" or (name == "auto" and native) else torch.float32


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16)


def full_precision(tensor: torch.Tensor) -> torch.autocast:
    """For the steps that 8 bits of mantissa would spoil."""
    return torch.autocast(tensor.device.type, enabled=False)
