"""Runs stages side by side. DVC decides what is stale and records what is done, as in `dvc repro`.

One process does that for all the stages: a `dvc repro` for each would cost seconds of its own.
"""

import contextlib
import graphlib
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import networkx
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.rwlock import rwlock
from dvc.stage.cache import RunCacheNotFoundError
from dvc.stage.run import prepare_kwargs

from fewbits.errors import FewbitsError
from fewbits.experiments.tools import Children, last_lines, stage_path

Plan = Mapping[str, set[str]]  # each stage to run, and those of them that it waits for
Outcomes = Iterator[tuple[str, BaseException | None]]


class StageError(Exception):
    """Its arguments are the stage that failed, and the end of its output."""


@contextlib.contextmanager
def open_repo() -> Iterator[Any]:
    logging.getLogger("dvc").setLevel(logging.ERROR)
    try:
        with Repo(".", _wait_for_lock=True) as repo:
            yield repo
    except DvcException as error:
        raise FewbitsError(f"DVC cannot go on: {' '.join(str(error).split())}") from None


class Pipeline:
    def __init__(self, repo: Any) -> None:
        self._repo = repo
        self._stages = {stage.addressing: stage for stage in repo.index.stages if stage.cmd}
        names = {stage: name for name, stage in self._stages.items()}
        # An edge leads from a stage to one that it waits for.
        self._graph = networkx.relabel_nodes(repo.index.graph.subgraph(names), names)

    def plan(self, targets: Sequence[str]) -> Plan:
        """The stages that are stale, or may become so: all, or those that the targets need."""
        graph = self._graph
        wanted = set() if targets else set(graph)
        for target in targets:
            if not (named := [name for name in graph if target in (name, name.partition("@")[0])]):
                raise FewbitsError(f"there is no stage {target!r}; see `dvc stage list`")
            wanted = wanted.union(named, *(networkx.descendants(graph, name) for name in named))
        with self._repo.lock:
            changed = {name for name in wanted if self._stages[name].changed()}
        stale = wanted & changed.union(*(networkx.ancestors(graph, name) for name in changed))
        return {name: set(graph[name]) & stale for name in self._stages if name in stale}

    def is_first(self, name: str) -> bool:
        return not self._graph[name]

    def run(self, plan: Plan, jobs: int) -> Outcomes:
        """A stage that waits for a failed one never becomes ready."""
        order, running, finished = graphlib.TopologicalSorter(plan), dict[Future[None], str](), []
        order.prepare()
        claims = {name: contextlib.ExitStack() for name in plan}
        try:
            with Children(jobs) as children:
                while (ready := order.get_ready()) or running:
                    for name in sorted(ready, key=list(plan).index):
                        running[self._start(name, claims[name], children)] = name
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        stage = self._stages[name := running.pop(future)]
                        if not (error := future.exception() or self._record(name)):
                            finished += [] if stage.frozen else [stage]
                            order.done(name)
                        yield name, error
        finally:
            with self._repo.lock:  # Once, as it is slow. After a crash, the run cache has them.
                for claim in claims.values():
                    claim.close()
                for file in {stage.dvcfile for stage in finished}:
                    file.dump_stages(
                        [s for s in finished if s.dvcfile == file], update_pipeline=False
                    )

    def _start(self, name: str, claim: contextlib.ExitStack, children: Children) -> Future[None]:
        repo, stage, done = self._repo, self._stages[name], Future[None]()
        try:
            with repo.lock:
                if not stage.frozen and stage.changed():
                    outs = [out.fs_path for out in stage.outs]  # No other run may write these.
                    hard = repo.config["core"].get("hardlink_lock", False)
                    claim.enter_context(
                        rwlock(repo.tmp_dir, repo.fs, " ".join(sys.argv), [], outs, hard)
                    )
                    stage.remove_outs(ignore_remove=False, force=False)
                    repo.stage_cache.restore(stage)
            done.set_result(None)
        except RunCacheNotFoundError:
            return children.pool.submit(_execute, children, name, stage.cmd, prepare_kwargs(stage))
        except DvcException as error:
            done.set_exception(StageError(name, str(error)))
        return done

    def _record(self, name: str) -> StageError | None:
        if (stage := self._stages[name]).frozen:
            return None
        try:
            with self._repo.lock:
                stage.save(
                    run_cache=all(o.use_cache or o.is_metric or o.is_plot for o in stage.outs)
                )
                stage.commit()
        except DvcException as error:
            return StageError(name, str(error))
        return None


def _execute(
    children: Children, name: str, commands: str | list[str], options: dict[str, Any]
) -> None:
    options |= {"shell": True, "env": options["env"] | {"PATH": stage_path()}}
    for command in commands if isinstance(commands, list) else commands.splitlines():
        status, output = children.run(command, **options)
        if status:
            raise StageError(name, last_lines(output))
