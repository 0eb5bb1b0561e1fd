"""Machine code kept between processes, outside the package so that an uninstall leaves nothing behind.

Each routine and signature has one file, named by a hash of all that its code depends on. There is no index, and a
file appears whole or not at all, so any number of processes, versions and processors can share the folder.
"""

import hashlib
import logging
import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from . import sources

_SECONDS_KEPT_UNUSED = 30 * 24 * 3600
_TOOLS = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)


def folder() -> Path:
    chosen = numba.config.CACHE_DIR
    return Path(chosen, "fastsurrogate") if chosen else platformdirs.user_cache_path("fastsurrogate", appauthor=False)


class ContentCache(NullCache):
    """Stands in for a dispatcher's own cache. Whatever cannot be read is compiled, and a failed write is let go."""

    def __init__(self, function: Callable[..., Any], fingerprint: str) -> None:
        self._function, self._fingerprint = function, fingerprint

    def _path(self, signature: Any, context: Any) -> Path:
        function, processor = self._function, context.codegen().magic_tuple()
        routine = (function.__module__, function.__code__.co_firstlineno, [str(kind) for kind in signature])
        captured = [cell.cell_contents for cell in function.__closure__ or ()]
        settings = (int(numba.config.OPT), numba.config.BOUNDSCHECK, numba.config.DEBUGINFO_DEFAULT)
        key = repr((self._fingerprint, routine, captured, processor, settings, _TOOLS))
        return folder() / f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.code"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            path = self._path(signature, context)
            parts = pickle.loads(path.read_bytes())
            # Finished code needs only the allocator. Numba's own cache also loads the whole compiler here.
            rtsys.initialize(context)
            result = CompileResult._rebuild(context, *parts)
        except Exception:  # A damaged pickle can raise anything.
            _say_why_it_is_slow()
            return None
        with suppress(OSError):
            os.utime(path)
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, AttributeError):
            if sources.unchanged() and not result.library.has_dynamic_globals:
                path = self._path(signature, result.target_context)
                _write(path, dumps(result._reduce()))
                _drop_unused(path.parent)


@cache
def _say_why_it_is_slow() -> None:
    logging.getLogger("fastsurrogate").info(
        "Compiling for this processor. The result is kept, so later runs start at once.", extra={"compiling": True}
    )


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"draft-{os.urandom(8).hex()}.code")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _drop_unused(directory: Path) -> None:
    for path in directory.glob("*.code"):
        if path.stat().st_mtime < time.time() - _SECONDS_KEPT_UNUSED:
            path.unlink()
