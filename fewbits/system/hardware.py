"""Where PyTorch computes, and in which precision."""

import logging
import os

import torch

from fewbits.errors import FewbitsError
from fewbits.system.parallel import thread_count

log = logging.getLogger(__name__)
# A fork leaves OpenMP's threads behind, and a child that shared out work would wait for ever.
os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def choose_device(name: str) -> torch.device:
    problem = "" if name == "cpu" else _gpu_problem()
    if name == "cuda" and problem:
        raise FewbitsError(f"run.device is cuda, but {problem}; set it to auto or cpu")
    if name == "cpu" or problem:
        return torch.device("cpu")
    # Otherwise gradients are summed in any order, such as those of padding that repeats an edge.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return torch.device("cuda")


def _gpu_problem() -> str:
    """A build may see a GPU for which it has no code, so this runs some."""
    if not torch.cuda.is_available():
        return "PyTorch finds no GPU"
    try:
        torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        reason = str(error).partition("\n")[0]
        log.info("This PyTorch cannot use the GPU: %s", reason)
        return f"this PyTorch cannot use the GPU ({reason})"
    return ""


def share_the_cores() -> None:
    """For coding. PyTorch ignores a container's quota, and FEWBITS_THREADS."""
    if torch.get_num_threads() > thread_count():
        torch.set_num_threads(thread_count())


def choose_dtype(name: str, device: torch.device) -> torch.dtype:
    """bfloat16 is twice as fast on CPUs that have it, and far slower on the others."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if name == "bfloat16" or (name == "auto" and native) else torch.float32


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16)


def full_precision(tensor: torch.Tensor) -> torch.autocast:
    """For the steps that 8 bits of mantissa would spoil."""
    return torch.autocast(tensor.device.type, enabled=False)
