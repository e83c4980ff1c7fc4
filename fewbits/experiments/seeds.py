"""`fewbits noise`: the pipeline under several seeds, in copies of the project."""

import os
import sys
from collections.abc import Sequence

from dvc.utils.serialize import modify_yaml

from fewbits import params
from fewbits.errors import FewbitsError
from fewbits.evaluation import curves, noise
from fewbits.evaluation.noise import Noise, Spread
from fewbits.experiments.copies import Snapshot, snapshot
from fewbits.experiments.record import Record
from fewbits.experiments.tools import Children, last_lines, require_project
from fewbits.report import tables
from fewbits.system import files, records
from fewbits.system.parallel import thread_count

_FIRST_SEED = 1001  # far from those that people try
_CORES_FOR_A_SEED = 4  # One run's stages keep about this many busy.


def _run(children: Children, project: Snapshot, seed: int, options: Sequence[str]) -> Record:
    copy = project.copy_to(project.folder / str(seed))
    with modify_yaml(str(copy / "params.yaml")) as settings:
        # One thread a stage uses the cores best, and moves the weights less than a seed does.
        settings["run"]["seed"], settings["run"]["threads"] = seed, 1
    status, output = children.run(
        [sys.executable, "-m", "fewbits", "sweep", *options],
        cwd=copy,
        env=os.environ | {"FEWBITS_CHECKPOINTS": str(project.root / ".checkpoints")},
    )
    if status:
        failures = (line for line in output.splitlines() if not line.startswith("done: "))
        print(last_lines("\n".join(failures), 30), file=sys.stderr)
        raise FewbitsError(f"the run with seed {seed} failed, as shown above; fix that first")
    print(f"done: seed {seed}", file=sys.stderr)
    return Record.at(copy)


def _figures(run: Record, reference: Record) -> dict[str, float]:
    """With each curve's BD-rate against one run's, which is what a review judges."""
    rates = {}
    for branch in run.branches:
        ours, theirs = (each.curve(branch, run.loss(branch)) for each in (run, reference))
        rates[f"{branch}.bd_rate"] = curves.bd_rate(ours, theirs)
    return run.figures | {name: rate for name, rate in rates.items() if rate is not None}


def summarise(seeds: Sequence[int], runs: Sequence[Record]) -> Noise:
    figures = [_figures(run, runs[0]) for run in runs]
    shared = [name for name in figures[0] if all(name in each for each in figures)]
    spreads = {name: Spread.of(name, [each[name] for each in figures]) for name in shared}
    return Noise(list(seeds), noise.deciding(runs[0].params), runs[0].test_sets, spreads)


def measure_noise(count: int, jobs: int | None, scheduler: str | None) -> str:
    require_project()
    params.load()  # A mistake there is named once, and at once.
    seeds, jobs = range(_FIRST_SEED, _FIRST_SEED + count), min(jobs or 1 << 30, thread_count())
    together = count if scheduler else min(count, max(1, jobs // _CORES_FOR_A_SEED))
    options = [
        "--jobs",
        str(max(1, jobs // together)),
        *["--scheduler", scheduler or ""] * bool(scheduler),
    ]
    print(f"Running the pipeline under {count} seeds, {together} at a time.", file=sys.stderr)
    with snapshot() as project, Children(together) as children:
        runs = children.pool.map(lambda seed: _run(children, project, seed, options), seeds)
        found = summarise(seeds, list(runs))
    noise.FILE.parent.mkdir(exist_ok=True)
    files.write(noise.FILE, records.dump(Noise, found, indent=1) + b"\n")
    rows = [
        {
            "metric": name,
            "standard deviation, %": each.percent,
            "within noise, %": found.margin(name),
        }
        for name, each in found.metrics.items()
    ]
    advice = "Run `dvc repro` to show it in the report, and commit it."
    return f"{tables.to_text(rows)}\n\nWrote {noise.FILE}. {advice}"
