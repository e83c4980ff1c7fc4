"""Writing a file so that it appears whole or not at all."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def atomic(path: Path, like: os.stat_result | None = None, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Writes beside `path`, and renames on success. The file takes the permissions and times in
    `like`, and is private until then."""
    partial = path.with_name(f".fewbits-{os.urandom(6).hex()}.partial")
    try:
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if like else mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if like:
            _imitate(partial, like)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _imitate(path: Path, like: os.stat_result) -> None:
    mode = like.st_mode & 0o777
    if path.stat().st_gid != like.st_gid:
        try:
            os.chown(path, -1, like.st_gid)
        except OSError:  # The group's rights must not pass to another group.
            mode &= ~0o070
    with contextlib.suppress(PermissionError):  # FAT and some network drives keep neither.
        os.utime(path, ns=(like.st_atime_ns, like.st_mtime_ns))
        path.chmod(mode)


def write(path: Path, data: bytes, mode: int = 0o666) -> None:
    with atomic(path, mode=mode) as file:
        file.write(data)
