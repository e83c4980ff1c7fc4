"""A stage that starts as a fork behaves as one that starts by itself."""

import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.samples import ROOT

STAGE = """
import os, sys, time
from stages import warm

warm.start({})
print("torch" in sys.modules, os.getpid(), os.environ["DVC_STAGE"], os.getcwd(), flush=True)
exec(sys.argv[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, every stage starts cold")
def test_a_fork_takes_its_stages_place(tmp_path):
    shutil.copytree(ROOT / "stages", tmp_path / "stages")
    (tmp_path / "stages/probe.py").write_text(STAGE)

    def start(code, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", "stages.probe", code],
            cwd=tmp_path,
            env=os.environ | {"DVC_STAGE": "probe", **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(code="", **variables):
        output = (stage := start(code, **variables)).communicate()[0]
        return stage.returncode, output.split()

    deadline = time.monotonic() + 120
    while run()[1][0] == "False" and time.monotonic() < deadline:
        time.sleep(0.5)
    status, (warm, _, name, folder) = run(DVC_STAGE="another")
    assert (status, warm, name, folder) == (0, "True", "another", str(tmp_path))
    assert run(FEWBITS_COLD="1")[1][0] == "False"
    assert run("sys.exit(3)")[0] == 3 and run("sys.exit('why')")[1][-1] == "why"
    for failure, word in (("1 / 0", "ZeroDivisionError:"), ("os.abort()", "crashed;")):
        status, words = run(failure)
        assert status == 1 and word in words
    for number in (signal.SIGINT, signal.SIGKILL):
        with start("time.sleep(99)") as stage:
            fork = psutil.Process(int(stage.stdout.readline().split()[1]))
            stage.send_signal(number)
            fork.wait(20)
