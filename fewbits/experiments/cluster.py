"""Runs stages on a Dask cluster. Each worker has its own clone, and they share DVC's cache.

The workers must see the project's folder and its cache at the same paths as the driver does.
"""

import graphlib
import shutil
import sys
import threading
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from dvc.config import Config

from fewbits import params
from fewbits.errors import FewbitsError
from fewbits.experiments.running import Outcomes, Plan, StageError, run_stage
from fewbits.experiments.tools import dvc, git
from fewbits.system.privacy import close_project


class Project(NamedTuple):
    root: Path
    snapshot: Path  # its files as they were at the start, so that later edits do not mix in
    cache: str
    shared: str  # its cache.shared, which may be in a file that git ignores
    links: list[str]  # data inside the project that git ignores


def _snapshot(root: Path) -> Project:
    close_project(root)
    snapshot = root / ".dvc/tmp" / f"sweep-{uuid.uuid4().hex}"
    chosen = params.load()
    links = [b.data for b in chosen.branches.values() if not b.path.is_absolute()]
    for name in git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if Path(name).is_file() and not any(map(Path(name).is_relative_to, links)):
            (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(name, snapshot / name)
    shared = Config(".dvc")["cache"].get("shared") or ""
    return Project(root, snapshot, dvc("cache", "dir").stdout.strip(), shared, links)


def _clone(project: Project) -> Path:
    import distributed

    workspace = Path(distributed.get_worker().local_directory, project.snapshot.name)
    # As deep as the original, so that a data path that starts with .. stays inside the workspace.
    clone = workspace / str(threading.get_ident()) / project.root.relative_to(project.root.anchor)
    if not (clone / ".git/ready").exists():
        workspace.mkdir(0o700, exist_ok=True)
        shutil.copytree(project.snapshot, clone, dirs_exist_ok=True)
        for link in project.links:
            if not (clone / link).exists():
                (clone / link).parent.mkdir(parents=True, exist_ok=True)
                (clone / link).symlink_to(project.root / link)
        git("init", cwd=clone)
        dvc("cache", "dir", "--local", project.cache, cwd=clone)
        if project.shared:
            dvc("config", "--local", "cache.shared", project.shared, cwd=clone)
        dvc("checkout", "--allow-missing", cwd=clone)
        (clone / ".git/ready").touch()
    return clone


def _work(project: Project, name: str, *upstream: None) -> None:
    """DVC restores the upstream stages from the run cache, and adds this one to it."""
    run_stage(name, cwd=_clone(project), FEWBITS_CHECKPOINTS=str(project.root / ".checkpoints"))


def _record(name: str) -> StageError | None:
    """Restores a worker's result in the project, which puts it into dvc.lock."""
    try:
        run_stage(name)
    except StageError as error:
        return error
    return None


def _remove_clones(snapshot: str, dask_worker: Any) -> None:
    shutil.rmtree(Path(dask_worker.local_directory, snapshot), ignore_errors=True)


def run_on_cluster(plan: Plan, address: str) -> Outcomes:
    try:
        import distributed
    except ImportError:
        raise FewbitsError(
            '--scheduler needs Dask; install the extra with pip install ".[dask]"'
        ) from None
    try:
        client = distributed.Client(address, timeout=15)
    except (OSError, ValueError):
        raise FewbitsError(f"no Dask scheduler answers at {address}; check the address") from None
    if not client.nthreads():
        print(f"Waiting for a worker to join {address}.", file=sys.stderr)
    project, futures = _snapshot(Path.cwd()), dict[str, Any]()
    try:
        for name in graphlib.TopologicalSorter(plan).static_order():
            upstream = [futures[need] for need in plan[name]]
            futures[name] = client.submit(_work, project, name, *upstream, retries=1, pure=False)
        names = {future.key: name for name, future in futures.items()}
        for future in distributed.as_completed(futures.values()):
            name, error = names[future.key], future.exception()
            if error is None:
                error = _record(name)
            elif isinstance(error, StageError) and error.args[0] != name:
                continue  # It never ran: Dask passes an error on to the stages that wait.
            yield name, error
        client.run(_remove_clones, project.snapshot.name, on_error="ignore")
    finally:
        client.close()
        shutil.rmtree(project.snapshot, ignore_errors=True)
