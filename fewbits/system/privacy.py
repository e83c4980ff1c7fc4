"""Closes the folders of a project that hold copies of its data, unless their owner shares them."""

import contextlib
import os
import stat
from pathlib import Path

from dvc.config import Config


def close_project(root: Path = Path()) -> None:
    cache = Config(str(root / ".dvc"), validate=False).get("cache", {})
    _close(root / "out")
    _close(root / ".dvc/tmp")  # Queued experiments run there, and their logs hold samples.
    if not cache.get("shared"):
        _close(root / ".dvc" / cache.get("dir", "cache"))


def _close(folder: Path) -> None:
    with contextlib.suppress(OSError):  # Some drives have no permissions to set.
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if _is_as_made(folder):
            folder.chmod(0o700)


def _is_as_made(folder: Path) -> bool:
    """Any other owner, group, mode or access list is somebody's decision."""
    status, mask = folder.stat(), os.umask(0o077)
    os.umask(mask)
    mode, group, parent = stat.S_IMODE(status.st_mode), os.getegid(), folder.resolve().parent.stat()
    if parent.st_mode & stat.S_ISGID and not mode & stat.S_IWGRP:  # Both were only inherited.
        mode, group = mode & ~stat.S_ISGID, parent.st_gid
    listed = hasattr(os, "listxattr") and any("posix_acl" in name for name in os.listxattr(folder))
    ours = (status.st_uid, status.st_gid) == (os.geteuid(), group)
    return ours and mode in (0o755, 0o777 & ~mask) and not listed


if __name__ == "__main__":
    close_project()
