"""Compile options and caching, for every routine that Python calls. Those that only compiled code calls are parts."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba

from .sources import fingerprint

if numba.config.DISABLE_JIT:
    raise ValueError(
        "NUMBA_DISABLE_JIT is set, but fastsurrogate's vector routines exist only as compiled code. Unset it; "
        "to debug a @njit function of your own, call its `py_func`."
    )

Function = TypeVar("Function", bound=Callable[..., Any])

# Every option is spelled out, because Numba inherits unset ones from the first caller.
# Fast maths would hide NaN, and Python's error model blocks vectorised division.
_OPTIONS = {"fastmath": False, "error_model": "numpy", "boundscheck": False}


def if_known(**options: bool) -> dict[str, bool]:
    """Those of these undocumented options that this Numba has. They only save time."""
    with suppress(ImportError):
        from numba.core.cpu import CPUTargetOptions

        return {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}
    return {}


def jitted(function: Function, **options: bool) -> Function:
    """Plain `njit`, with our options."""
    return cast(Function, numba.njit(**_OPTIONS, **if_known(no_cfunc_wrapper=True), **options)(function))


def compiled(function: Function) -> Function:
    """A routine that Python calls. It is cached on disk and releases the GIL."""
    return _cached(jitted(function, nogil=True, **if_known(_nrt=True)))


def brief(function: Function) -> Function:
    """Like `compiled`, for a routine that allocates nothing and is too short to release the GIL for.

    It is inlined into a user's function that calls it.
    """
    return _cached(jitted(function, nogil=False, forceinline=True, **if_known(_nrt=False)))


def bound(routine: Any, given: tuple[object, ...], *examples: object) -> Callable[..., Any]:
    """A routine with its first arguments given. It skips dispatch, so the rest must have the examples' types."""
    return partial(routine.compile(tuple(map(numba.typeof, (*given, *examples)))), *given)


def _cached(dispatcher: Any) -> Any:
    if sources := fingerprint(dispatcher.py_func.__module__):
        with suppress(ImportError):  # Under a Numba without these internals, each process compiles for itself.
            from .cache import ContentCache

            dispatcher._cache = ContentCache(dispatcher.py_func, sources)
    return dispatcher
