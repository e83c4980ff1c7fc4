"""`fewbits sweep`: DVC's stale stages side by side. DVC alone records what is done."""

import graphlib
import sys
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from fewbits import params
from fewbits.errors import FewbitsError
from fewbits.experiments.cluster import run_on_cluster
from fewbits.experiments.running import Outcomes, Plan, StageError, run_stage
from fewbits.experiments.tools import require_project
from fewbits.system.parallel import thread_count


def _plan(targets: Sequence[str]) -> tuple[Plan, set[str]]:
    """Also returns the stages that read the data."""
    import networkx
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(".") as repo:
            stages = {stage: stage.addressing for stage in repo.index.stages if stage.cmd}
            graph = networkx.relabel_nodes(
                repo.index.graph.subgraph(stages), stages
            )  # stage → input
            changed = set(repo.status()) & set(graph)
    except DvcException as error:
        raise FewbitsError(
            f"DVC cannot read the pipeline: {' '.join(str(error).split())}"
        ) from None
    stale = changed.union(*(networkx.ancestors(graph, name) for name in changed))
    wanted = set() if targets else set(graph)
    for target in targets:
        if not (named := [name for name in graph if target in (name, name.partition("@")[0])]):
            raise FewbitsError(f"there is no stage {target!r}; see `dvc stage list`")
        wanted = wanted.union(named, *(networkx.descendants(graph, name) for name in named))
    plan = {name: set(graph[name]) & stale for name in graph if name in stale & wanted}
    return plan, {name for name in plan if not graph[name]}


def _run_here(plan: Plan, jobs: int) -> Outcomes:
    """A stage that waits for a failed one never becomes ready."""
    order, running = graphlib.TopologicalSorter(plan), dict[Future[None], str]()
    order.prepare()
    pool = ThreadPoolExecutor(jobs)
    try:
        while True:
            running |= {
                pool.submit(run_stage, name, "--single-item"): name for name in order.get_ready()
            }
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                name = running.pop(future)
                if not future.exception():
                    order.done(name)
                yield name, future.exception()
    finally:
        pool.shutdown(cancel_futures=True)


def _follow(outcomes: Outcomes) -> list[str]:
    """Reports each stage as it ends, and returns those that failed."""
    failed = []
    for name, error in outcomes:
        if error is None:
            print(f"done: {name}", file=sys.stderr)
        else:
            failed.append(name)
            detail = error.args[1] if isinstance(error, StageError) else repr(error)
            print(f"FAILED: {name}\n  " + detail.replace("\n", "\n  "), file=sys.stderr)
    return failed


def _only(plan: Plan, names: set[str]) -> Plan:
    return {name: needs & names for name, needs in plan.items() if name in names}


def sweep(targets: Sequence[str], jobs: int | None, scheduler: str | None) -> None:
    require_project()
    threads = params.load().run.threads
    fit = max(1, thread_count() // threads)
    if jobs and jobs > fit and not scheduler:
        print(f"With run.threads = {threads}, the cores fit only {fit} at once.", file=sys.stderr)
    jobs = min(jobs or fit, fit)
    plan, splits = _plan(targets)
    print(f"{len(plan)} stages to run.", file=sys.stderr)
    # Bad data must stop the sweep before any training starts.
    failed = _follow(_run_here(_only(plan, splits), jobs))
    rest = _only(plan, plan.keys() - splits)
    if rest and not failed:
        if scheduler:
            # The report writes files that git tracks, which no cache carries back.
            failed = _follow(run_on_cluster(_only(rest, rest.keys() - {"report"}), scheduler))
            rest = {} if failed else _only(rest, {"report"})
        failed += _follow(_run_here(rest, jobs))
    if failed:
        raise FewbitsError(f"{', '.join(failed)} failed, as shown above; fix that and sweep again")
