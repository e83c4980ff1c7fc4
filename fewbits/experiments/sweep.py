"""`fewbits sweep`: DVC's stale stages side by side."""

import sys
from collections.abc import Sequence, Set

from fewbits import params
from fewbits.errors import FewbitsError
from fewbits.experiments.cluster import run_on_cluster
from fewbits.experiments.running import Outcomes, Pipeline, Plan, StageError, open_repo
from fewbits.experiments.tools import require_project
from fewbits.system.parallel import thread_count

_ONLY_HERE = {"tidy", "report"}  # They change files that no cache carries back.


def _follow(outcomes: Outcomes) -> tuple[set[str], list[str]]:
    """Reports each stage as it ends, and returns those that were done and those that failed."""
    done, failed = set(), []
    for name, error in outcomes:
        if error is None:
            done.add(name)
            print(f"done: {name}", file=sys.stderr)
        else:
            failed.append(name)
            detail = error.args[1] if isinstance(error, StageError) else repr(error)
            print(f"FAILED: {name}\n  " + detail.replace("\n", "\n  "), file=sys.stderr)
    return done, failed


def _only(plan: Plan, names: Set[str]) -> Plan:
    return {name: needs & names for name, needs in plan.items() if name in names}


def sweep(targets: Sequence[str], jobs: int | None, scheduler: str | None) -> None:
    require_project()
    threads = params.load().run.threads
    fit = max(1, thread_count() // threads)
    if jobs and jobs > fit and not scheduler:
        print(f"With run.threads = {threads}, the cores fit only {fit} at once.", file=sys.stderr)
    jobs = min(jobs or fit, fit)
    with open_repo() as repo:
        pipeline = Pipeline(repo)
        plan = pipeline.plan(targets)
        print(f"{len(plan)} stages to run.", file=sys.stderr)
        # Bad data must stop the sweep before any training starts.
        done, failed = _follow(
            pipeline.run(_only(plan, set(filter(pipeline.is_first, plan))), jobs)
        )
        rest = {} if failed else _only(plan, plan.keys() - done)
        if rest and scheduler:
            done, failed = _follow(run_on_cluster(_only(rest, rest.keys() - _ONLY_HERE), scheduler))
            # Running a worker's stage here restores it from the cache, and puts it in dvc.lock.
            errors = [each for each in pipeline.run(_only(rest, done), jobs) if each[1]]
            failed += _follow(iter(errors))[1]
            rest = {} if failed else _only(rest, _ONLY_HERE)
        failed += _follow(pipeline.run(rest, jobs))[1]
    if failed:
        raise FewbitsError(f"{', '.join(failed)} failed, as shown above; fix that and sweep again")
