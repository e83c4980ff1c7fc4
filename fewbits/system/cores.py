"""How many cores this process may really use."""

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path

_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_QUOTA_FILES = ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]  # of cgroups 2 and 1


@functools.cache
def available() -> int:
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([seen, *map(math.ceil, _quotas())])


def _quotas() -> Iterator[float]:
    """A container sees all of its host's cores, and is given time on only a few."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.is_file() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (_GROUPS / controllers / each for each in (group, *group.parents)):
            for names in _QUOTA_FILES:
                with contextlib.suppress(OSError, ValueError):  # Missing, or "max".
                    words = " ".join((folder / name).read_text() for name in names).split()
                    quota, period = map(int, words)
                    if quota > 0:
                        yield quota / period
