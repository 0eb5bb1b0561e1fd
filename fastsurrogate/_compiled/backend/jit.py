"""Compile options and caching, for every routine that Python calls. Those that only compiled code calls are parts."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .sources import fingerprint

if numba.config.DISABLE_JIT:
    raise RuntimeError(
        "NUMBA_DISABLE_JIT is set, but fastsurrogate's vector routines exist only as compiled code. Unset it; "
        "to debug a @njit function of your own, call its `py_func`."
    )

Function = TypeVar("Function", bound=Callable[..., Any])

# Every option is spelled out, because Numba inherits unset ones from the first caller.
# Fast maths would hide NaN, and Python's error model blocks vectorised division.
_OPTIONS = {"fastmath": False, "error_model": "numpy", "boundscheck": False, "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """A routine that Python calls. It is cached on disk and releases the GIL."""
    return _compile(function, nogil=True, _nrt=True)


def brief(function: Function) -> Function:
    """Like `compiled`, for a routine that allocates nothing and is too short to release the GIL for."""
    return _compile(function, nogil=False, _nrt=False)


def _compile(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    if sources := fingerprint(function.__module__):
        with suppress(ImportError):  # Under a Numba without these internals, each process compiles for itself.
            from .cache import ContentCache

            dispatcher._cache = ContentCache(function, sources)
    return cast(Function, dispatcher)


class _CompilationNotice(event.Listener):
    """Tells the user, once, why the first run is slow."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("fastsurrogate."):
            self.given = True
            logging.getLogger("fastsurrogate").info(
                "Compiling for this processor. The result is kept, so later runs start at once."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
