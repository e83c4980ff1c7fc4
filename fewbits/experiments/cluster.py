"""Runs stages on a Dask cluster. Each worker has its own copy, and they share DVC's cache.

The workers must see the project's folder and its cache at the same paths as the driver does.
"""

import graphlib
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from fewbits.errors import FewbitsError
from fewbits.experiments.copies import Snapshot, snapshot
from fewbits.experiments.running import Outcomes, Plan, StageError
from fewbits.experiments.tools import dvc, last_lines

_copies: dict[tuple[Path, int], Path] = {}  # on a worker, for each sweep and thread


def _work(project: Snapshot, name: str, *upstream: None) -> None:
    """DVC restores the upstream stages from the run cache, and adds this one to it."""
    import distributed

    if (key := (project.folder, threading.get_ident())) not in _copies:
        workspace = Path(distributed.get_worker().local_directory, project.folder.name)
        workspace.mkdir(0o700, exist_ok=True)
        _copies[key] = project.copy_to(workspace / str(key[1]))
        dvc("checkout", "--allow-missing", cwd=_copies[key])
    checkpoints = str(project.root / ".checkpoints")
    done = dvc("repro", name, cwd=_copies[key], FEWBITS_CHECKPOINTS=checkpoints)
    if done.returncode:
        raise StageError(name, last_lines(done.stdout))


def _remove_copies(name: str, dask_worker: Any) -> None:
    shutil.rmtree(Path(dask_worker.local_directory, name), ignore_errors=True)


def run_on_cluster(plan: Plan, address: str) -> Outcomes:
    try:
        import distributed
    except ImportError:
        raise FewbitsError(
            '--scheduler needs Dask; install the extra with pip install ".[dask]"'
        ) from None
    try:
        client = distributed.Client(address, timeout=15)
    except OSError, ValueError:
        raise FewbitsError(f"no Dask scheduler answers at {address}; check the address") from None
    if not client.nthreads():
        print(f"Waiting for a worker to join {address}.", file=sys.stderr)
    with snapshot() as project, client:
        futures = dict[str, Any]()
        for name in graphlib.TopologicalSorter(plan).static_order():
            upstream = [futures[need] for need in plan[name]]
            futures[name] = client.submit(_work, project, name, *upstream, retries=1, pure=False)
        names = {future.key: name for name, future in futures.items()}
        for future in distributed.as_completed(futures.values()):
            name, error = names[future.key], future.exception()
            # Dask passes an error on to the stages that wait, which never ran.
            if not isinstance(error, StageError) or error.args[0] == name:
                yield name, error
        client.run(_remove_copies, project.folder.name, on_error="ignore")
