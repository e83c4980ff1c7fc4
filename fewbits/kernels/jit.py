"""Compiles kernels with Numba.

Kernels allocate nothing: their callers pass every array in. They also run as plain Python when
the JIT is off, so they widen each narrow array element with int() before computing with it.
"""

import functools
import logging
from collections.abc import Callable
from typing import Any, Protocol, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload

from fewbits.kernels.cache import CheckedCache

# Without the runtime (_nrt) there is no reference counting, which would dominate small calls.
_OPTIONS: Any = {"_nrt": False, "error_model": "numpy"}
# Numba compiles a callee again for each constant or narrow integer passed to it, unless it is cast.
int64 = cast(Callable[[Any], int], np.int64)
int32 = cast(Callable[[Any], int], np.int32)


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


def _compile[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A step of a kernel, too small to be worth a call."""
    return _compile(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """A larger part of a kernel. Like an inline step, it cannot be called from Python."""
    return _compile(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function that Python can call, from several threads at once."""
    compiled: Any = _compile(function, nogil=True)
    compiled._cache = CheckedCache(function)
    return cast(Function, compiled)


class Interface(Protocol):
    def __call__(self, *arguments: Any) -> Any: ...

    def register[Function](self, kind: type) -> Callable[[Function], Function]: ...


def interface(declaration: Callable[..., Any]) -> Interface:
    """A routine with a body for each class of NamedTuple that may be its first argument, as with
    functools.singledispatch. A kernel that calls it is compiled for each class that it meets."""
    generic = functools.singledispatch(declaration)

    def choose(*types: Any) -> Any:
        return generic.dispatch(types[0].instance_class)

    overload(generic, jit_options=_OPTIONS, strict=False)(choose)
    return cast(Interface, generic)
