"""Compiles kernels with Numba, and caches them by the content of their sources.

Kernels allocate nothing: their callers pass every array in. They also run as plain Python when
the JIT is off, so they widen each narrow array element with int() before computing with it.
"""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.core.caching import UserWideCacheLocator

# Every file that holds a kernel, or a constant that one freezes.
_SOURCES = "kernels/*.py", "coding/*.py", "text/*.py", "image/*.py", "vae/fixed.py"
Function = TypeVar("Function", bound=Callable[..., Any])
# Numba compiles a callee again for each constant or narrow integer passed to it, unless it is cast.
int64 = cast(Callable[[Any], int], np.int64)
int32 = cast(Callable[[Any], int], np.int32)


@cache
def _sources_digest() -> str:
    paths = sorted(path for pattern in _SOURCES for path in Path(__file__).parents[1].glob(pattern))
    sources = b"".join(map(Path.read_bytes, paths))
    return hashlib.sha256(numba.__version__.encode() + sources).hexdigest()[:16]


class ContentLocator(UserWideCacheLocator):
    """Numba's own key is one file's path and time: it misses an edit to a callee in another
    file, and compiles again in every clone and queued experiment."""

    def get_cache_path(self) -> str:
        return str(platformdirs.user_cache_path("fewbits") / _sources_digest())

    def get_source_stamp(self) -> str:
        return _sources_digest()


class _Announcer(event.Listener):
    """Says once why the first use is slow."""

    said = False

    def on_start(self, happening: Any) -> None:
        if not self.said and happening.data["dispatcher"].__module__.startswith("fewbits."):
            self.said = True
            logging.getLogger(__name__).info("Compiling the coding loops; later runs reuse them.")

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _compile(function: Function, **options: bool) -> Function:
    # Without the runtime (_nrt) there is no reference counting, which would dominate small calls.
    return cast(Function, numba.njit(_nrt=False, error_model="numpy", **options)(function))


def inline(function: Function) -> Function:
    """A step of a kernel, too small to be worth a call."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def routine(function: Function) -> Function:
    """A larger part of a kernel. Like an inline step, it cannot be called from Python."""
    return _compile(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def kernel(function: Function) -> Function:
    """A compiled function that Python can call, from several threads at once."""
    config: Any = numba.config
    theirs, config.CACHE_LOCATOR_CLASSES = (
        config.CACHE_LOCATOR_CLASSES,
        f"{__name__}.ContentLocator",
    )
    try:
        return _compile(function, nogil=True, cache=True)
    except RuntimeError:  # No cache folder can be written, so each process compiles.
        return _compile(function, nogil=True)
    finally:
        config.CACHE_LOCATOR_CLASSES = theirs
