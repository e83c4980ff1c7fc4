"""Cores and GPUs, by emulation."""

import os

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from fewbits import FewbitsError
from fewbits.image.networks.layers import Up
from fewbits.system import cores, hardware
from fewbits.system.parallel import thread_count


@pytest.mark.parametrize(
    ("membership", "files", "count"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/pod/box", {"pod/cpu.max": "300000 100000", "pod/box/cpu.max": "max 100000"}, 3),
        (
            "4:cpu:/host/path",
            {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_quota_is_followed(tmp_path, monkeypatch, membership, files, count):
    for name, content in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cores, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cores, "_GROUPS", tmp_path)
    monkeypatch.setattr(cores, "available", cores.available.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.delenv("FEWBITS_THREADS", raising=False)
    assert thread_count() == count


@pytest.fixture
def gpu(monkeypatch):
    """Shows PyTorch a GPU, on which making a tensor does what it is given."""

    def plug_in(ones):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch, "ones", ones)

    yield plug_in
    torch.use_deterministic_algorithms(False)


def test_a_gpu_that_this_build_cannot_use_is_passed_over(gpu):
    def fail(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available\nMore advice")

    gpu(fail)
    assert hardware.choose_device("auto").type == "cpu"
    with pytest.raises(FewbitsError, match="no kernel image"):
        hardware.choose_device("cuda")


def test_on_a_gpu_edges_are_repeated_by_a_deterministic_operation(gpu, monkeypatch):
    class Spy(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, arguments=(), options=None):
            seen.append(str(operation))
            return operation(*arguments, **options or {})

    gpu(lambda *arguments, device: torch.zeros(1))
    assert hardware.choose_device("auto").type == "cuda"
    monkeypatch.setattr(torch.Tensor, "is_cuda", True, raising=False)
    seen, x = [], torch.rand(1, 2, 3, 3, requires_grad=True)
    with Spy():
        Up(2, 1, 2)(x).sum().backward()
    assert x.grad.any() and not any("replication_pad" in name for name in seen)
