"""Files that a release wrote must open for ever. Never regenerate one to make a test pass."""

import json
import os
import platform
import subprocess
import sys

import pytest
from llvmlite.binding import get_host_cpu_features

from fewbits.formats.header import Header
from fewbits.formats.methods import METHODS, SEGMENTED_TEXT, TEXT
from fewbits.text.codec import segments
from fewbits.text.codec.blocks import read_blocks
from tests.golden.check import check, listed
from tests.samples import GOLDEN, ROOT

X86 = platform.machine() == "x86_64"
OTHER_KERNELS = {
    "ATEN_CPU_CAPABILITY": "default",
    "OPENBLAS_CORETYPE": "Nehalem" if X86 else "ARMV8",
}
OTHER_KERNELS |= {"MKL_CBWR": "COMPATIBLE", "ONEDNN_MAX_CPU_ISA": "SSE41"}
# The long files have several lanes or strips, and the huge ones have them when mixing too.
TOO_SLOW = {"one thread, other BLAS kernels": ["huge"], "no JIT": ["huge", "long"]}
MACHINES = {
    "one thread, other BLAS kernels": {
        "FEWBITS_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        **OTHER_KERNELS,
    },
    "two threads, generic CPU": {"FEWBITS_THREADS": "2", "NUMBA_CPU_NAME": "generic"},
    "no JIT": {"NUMBA_DISABLE_JIT": "1"},
}
if X86 and get_host_cpu_features().get("avx2"):  # It has a product of its own.
    MACHINES["AVX2"] = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2"}


@pytest.mark.parametrize(("name", "expected"), listed().items(), ids=listed())
def test_golden_file(name, expected):
    check(name, expected)


def test_golden_frames(text_codec):
    lines = json.loads((GOLDEN / "lstm-messages.json").read_text())
    decoded = text_codec.decompress_messages(list(map(bytes.fromhex, lines)))
    assert list(map(bytes.decode, decoded)) == list(lines.values())


def is_stored(method, file):
    if method.kind == SEGMENTED_TEXT:
        return next(segments.read_blocks(file)).segments[0].stored
    return method.kind == TEXT and next(read_blocks(file)).stored


def test_every_method_has_files_to_decode_and_to_refuse():
    found = set()
    for name, expected in listed().items():
        if "future" not in name:
            with (GOLDEN / name).open("rb") as file:
                method = Header.read(file).method
                # A stored block never reaches the method's own decoder.
                if not (expected and is_stored(method, file)):
                    found.add((method, bool(expected)))
    assert found == {(method, good) for method in METHODS for good in (True, False)}


@pytest.mark.parametrize("machine", MACHINES)
def test_they_decode_alike_on_other_machines(machine):
    too_slow = TOO_SLOW.get(machine, [])
    command = sys.executable, "-m", "tests.golden.check", *too_slow
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | MACHINES[machine], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) >= 25
