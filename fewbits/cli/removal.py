"""--rm: an input goes only when what is on the disk has been shown to stand for it."""

import functools
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING

from fewbits.errors import FewbitsError
from fewbits.system import files

if TYPE_CHECKING:
    from fewbits.formats.codec import Codec
    from fewbits.formats.header import Header

_CHANGED = "it changed while it was read, or its output did, so both are kept"


class _Comparison:
    """A sink that takes only the bytes of this file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, data: bytes) -> int:
        if self._file.read(len(data)) != data:
            raise FewbitsError(_CHANGED)
        return len(data)


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def is_model(name: str, given: str | None) -> bool:
    """Whether other files may need this one to open."""
    from fewbits.formats import store

    models = filter(None, [given, os.environ.get("FEWBITS_MODEL"), *store.copies()])
    return any(os.path.exists(model) and os.path.samefile(name, model) for model in models)


def remove_if_restorable(
    name: str, output: str, compressed: bool, find: Callable[[str, Header], Codec]
) -> None:
    """`compressed` says which way `name` was coded. Only a regular file counts, on either side: a
    pipe keeps nothing, and removing a link would free nothing."""
    from fewbits.formats.codec import decode_joined
    from fewbits.formats.header import Header

    before = os.lstat(name)
    if not (stat.S_ISREG(before.st_mode) and stat.S_ISREG(os.lstat(output).st_mode)):
        return
    coded_name, plain_name = (output, name) if compressed else (name, output)
    files.sync_folder(Path(output).parent)
    with open(coded_name, "rb") as coded, open(plain_name, "rb") as plain:
        finder = functools.partial(find, coded_name)
        decode_joined(finder, Header.read(coded), coded, _Comparison(plain))
        if plain.read(1) or _identity(os.lstat(name)) != _identity(before):
            raise FewbitsError(_CHANGED)
    os.unlink(name)
