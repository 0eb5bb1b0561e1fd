"""Compile options and caching, for every routine that Python calls. Those that only compiled code calls are parts."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba's cache watches only a function's own file, so a changed callee would run stale code.
# A hash of all compiled sources in each cached name cures that.
FINGERPRINT = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
).hexdigest()[:12]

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
    function.__qualname__ += f"_{FINGERPRINT}"
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # No folder is writable: compile in each process instead.
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


class _CompilationNotice(event.Listener):
    """Tells the user, once, why the first run is slow."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func.__qualname__.endswith(FINGERPRINT):
            self.given = True
            logging.getLogger("fastsurrogate").info(
                "Compiling for this processor. The result is kept, so later runs start at once."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
