"""Whether dvc.lock records the code, params and data that are here. It needs no cache."""

import enum
from pathlib import Path
from typing import Any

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
        inputs = (_input_is_stale(dep, made, outputs) for stage in stages for dep in stage.deps)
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


def _input_is_stale(dep: Any, made: dict[Path, Any], outputs: State) -> bool:
    path = Path(dep.def_path)
    if path in made:
        return bool(dep.hash_info != made[path].hash_info)
    if not (changed := dep.status()):
        return False
    if inside := [out for place, out in made.items() if place.is_relative_to(path)]:
        return outputs == State.CURRENT and all(out.exists for out in inside)
    is_data = path.parts[0] not in ("fewbits", "stages")  # A reviewer need not have that.
    return not (is_data and list(changed.values()) == ["deleted"] and dep.hash_info)
