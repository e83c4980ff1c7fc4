"""The cache of compiled kernels, with a kernel that is quick to compile."""

import os
import subprocess
import sys

import pytest

from tests.samples import ROOT

SCRIPT = """
import numpy as np
from fewbits.coding.range import begin
from fewbits.coding.stream import LOW, Streams

streams = Streams.for_reading([b"\\0\\0\\0\\0\\0\\1\\2"])
begin(*streams)
print(streams.states[0, LOW], "cached" if begin.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    def run(**variables):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), **variables}
        command = sys.executable, "-c", SCRIPT
        return subprocess.check_output(command, cwd=ROOT, env=variables, text=True).strip()

    return run


def flip(data):
    return data[:2000] + bytes([data[2000] ^ 1]) + data[2001:]


def test_a_damaged_cache_is_rebuilt(run, tmp_path):
    assert (run(), run()) == ("258 compiled", "258 cached")
    (path,) = (tmp_path / "cache").rglob("*.nbc")
    for damage in (flip, lambda data: data[:999]):
        path.write_bytes(damage(path.read_bytes()))
        assert run() == "258 compiled"
    assert (run(), run(NUMBA_BOUNDSCHECK="1")) == ("258 cached", "258 compiled")


def test_a_cache_that_cannot_be_written_costs_only_time(run, tmp_path):
    (tmp_path / "cache").touch()
    assert run() == "258 compiled"
