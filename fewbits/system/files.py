"""Writing a file so that it appears whole or not at all."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_ACL = "system.posix_acl_access"


@contextlib.contextmanager
def atomic(path: Path, like: int | None = None, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Writes beside `path`, and renames on success. The file takes the owner, permissions and
    times of the open file `like`, and is private until then."""
    partial = path.with_name(f".fewbits-{os.urandom(6).hex()}.partial")
    model = None if like is None else (os.fstat(like), _acl(like))
    try:
        with _create(partial, 0o600 if model else mode, shown_as=path) as file:
            yield file
            file.flush()
            _sync(file.fileno())
            if model:
                _imitate(file.fileno(), *model)
        partial.replace(path)
    finally:
        with contextlib.suppress(OSError):  # It was renamed, or never made.
            partial.unlink()


def write(path: Path, data: bytes, mode: int = 0o666) -> None:
    with atomic(path, mode=mode) as file:
        file.write(data)


def sync_folder(folder: Path) -> None:
    """Makes the names in it last through a loss of power."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def _create(path: Path, mode: int, shown_as: Path) -> BinaryIO:
    try:
        return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(shown_as)) from None


def _sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOSYS):
            raise


def _acl(file: int) -> bytes:
    with contextlib.suppress(OSError, AttributeError):  # Only Linux has getxattr.
        return os.getxattr(file, _ACL)
    return b""


def _imitate(descriptor: int, like: os.stat_result, acl: bytes) -> None:
    """Network drives and FAT refuse any of these steps. Each refusal leaves the file less open."""
    attempt = contextlib.suppress(OSError)
    with attempt:
        os.utime(descriptor, ns=(like.st_atime_ns, like.st_mtime_ns))
    with attempt:
        os.chown(descriptor, -1, like.st_gid)
    mode, same_group = like.st_mode & 0o777, os.fstat(descriptor).st_gid == like.st_gid
    with attempt:
        if acl and same_group:
            os.setxattr(descriptor, _ACL, acl)
        elif _acl(descriptor):  # The folder passed it on.
            os.removexattr(descriptor, _ACL)
    if _acl(descriptor) != acl:
        mode &= 0o700
    elif not same_group:  # People change sides, so each side gets what both had.
        common = mode & (mode >> 3) & 0o007
        mode = (mode & 0o700) | (common << 3) | common
    with attempt:
        os.chmod(descriptor, mode)
    with attempt:
        os.chown(descriptor, like.st_uid, -1)
