"""Whether dvc.lock records the code, params and data that are here. It needs no cache."""

import enum
from pathlib import Path
from typing import Any

from dvc_data.hashfile.tree import Tree

from fewbits.evaluation import noise
from fewbits.experiments.running import open_repo


class State(enum.IntEnum):
    CURRENT = 0
    NEEDS_CHECKOUT = 1  # The lock is right, and out/ holds another revision's results.
    STALE = 2


def workspace_state() -> State:
    with open_repo() as repo, repo.lock:
        stages = [stage for stage in repo.index.stages if stage.cmd and not stage.frozen]
        made = {Path(out.def_path): out for stage in stages for out in stage.outs}
        if any(stage.changed_stage() for stage in stages):
            return State.STALE
        outputs = max((_output_state(out) for out in made.values()), default=State.CURRENT)
        inputs = (_input_is_stale(dep, made) for stage in stages for dep in stage.deps)
        return State.STALE if any(inputs) else outputs


def _output_state(out: Any) -> State:
    if not out.hash_info:
        return State.STALE
    changed = set(out.workspace_status().values())
    if not changed or Path(out.def_path) == noise.FILE:  # Only the page shows the noise.
        return State.CURRENT
    if not out.use_cache:  # Git has these, so they must be the lock's.
        return State.STALE
    return State.NEEDS_CHECKOUT if changed == {"modified"} else State.CURRENT


def _input_is_stale(dep: Any, made: dict[Path, Any]) -> bool:
    path = Path(dep.def_path)
    if path in made:
        return bool(dep.hash_info != made[path].hash_info)
    if inside := [place for place in made if place.is_relative_to(path)]:
        folder = Tree()  # as DVC would hash it, if it held just what the lock says
        for place in inside:
            folder.add(place.relative_to(path).parts, None, made[place].hash_info)
        folder.digest()
        return bool(dep.hash_info != folder.hash_info)
    if not (changed := dep.status()):
        return False
    is_data = path.parts[0] not in ("fewbits", "stages")  # A reviewer need not have that.
    return not (is_data and list(changed.values()) == ["deleted"] and dep.hash_info)
