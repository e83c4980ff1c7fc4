import json
import os
import subprocess
import sys

from tests.samples import ROOT


def test_mutations_give_the_right_output_or_a_clear_error():
    """In a process of its own, which caps its memory and may crash."""
    command = sys.executable, "-m", "tests.mutate", "2000"
    variables = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run(
        command, cwd=ROOT, env=variables, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    assert outcomes.keys() == {"right", "refused"} and sum(outcomes.values()) == 2000
