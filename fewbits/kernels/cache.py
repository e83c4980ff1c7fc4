"""Keeps compiled kernels on disk. Numba's own cache will not do: it runs damaged code unchecked,
misses an edit to a callee in another file, and compiles again in every clone."""

import contextlib
import hashlib
import inspect
import pickle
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

from fewbits.base import files

# Every file that holds a kernel, or a constant that one freezes.
_SOURCES = "kernels/*.py", "coding/*.py", "text/*.py", "image/*.py", "vae/fixed.py"
_DIGEST_BYTES = 32


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


@cache
def _sources_digest() -> str:
    paths = sorted(path for pattern in _SOURCES for path in Path(__file__).parents[1].glob(pattern))
    return _digest(b"".join(map(Path.read_bytes, paths))).hex()[:16]


class CheckedCache(NullCache):
    """A file for each form of a kernel: a digest of its name and content, then that content."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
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
