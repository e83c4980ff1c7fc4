"""Keeps compiled kernels on disk. Numba's own cache will not do: it runs damaged code unchecked,
misses an edit to a callee in another file, and compiles again in every clone."""

import contextlib
import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from fewbits.system import files

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from fewbits\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)
_DIGEST_BYTES = 32


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def sources() -> set[Path]:
    """The files that hold compiled code, and those that they import, whose constants it freezes."""
    found = set()
    for path in _PACKAGE.rglob("*.py"):
        if "fewbits.kernels.jit import" in (text := path.read_text("utf-8")):
            found.add(path)
            for module, names in _IMPORT.findall(text):
                place = _PACKAGE.joinpath(*module.split("."))
                inside = (place / name for name in re.findall(r"\w+", names))
                found |= {each.with_suffix(".py") for each in (place, *inside)}
    return set(filter(Path.is_file, found))


@cache
def _sources_digest() -> str:
    return _digest(b"".join(map(Path.read_bytes, sorted(sources())))).hex()[:16]


class CheckedCache(NullCache):
    """A file for each form of a kernel: a digest of its name and content, then that content."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Kernels need no runtime, so this spares the 0.2 s in which Numba would prepare one."""
        path = self._path(signature, context.codegen())
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if digest == _digest(path.name.encode() + content):
                return CompileResult._rebuild(context, *pickle.loads(content))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # Their addresses hold only in this process.
            return
        path, content = self._path(signature, result.codegen), dumps(result._reduce())
        with contextlib.suppress(OSError):  # With no cache, each process compiles.
            path.parent.mkdir(parents=True, exist_ok=True)
            files.write(path, _digest(path.name.encode() + content) + content)

    def _path(self, signature: Any, codegen: Any) -> Path:
        config: Any = numba.config
        source = Path(inspect.getfile(self._function))
        compiler = sys.version, numba.__version__, codegen.magic_tuple(), config.BOUNDSCHECK
        form = _digest(repr((signature, compiler)).encode() + source.read_bytes()).hex()[:16]
        root = (
            Path(config.CACHE_DIR, "fewbits")
            if config.CACHE_DIR
            else platformdirs.user_cache_path("fewbits")
        )
        return root / _sources_digest() / f"{source.stem}.{self._function.__name__}-{form}.nbc"
