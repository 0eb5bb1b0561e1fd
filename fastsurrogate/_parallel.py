"""Threads. Work is cut into pieces that do not depend on the thread count, so neither do the results.

Routines that release the GIL run on a plain pool. Numba's own parallel layers would kill a forked child or
abort under concurrent callers.
"""

import itertools
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from . import _container
from ._settings import check_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024


def _cores() -> int:
    """The cores that this process may use. Schedulers and pools of workers say so through OMP_NUM_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return math.ceil(min(cores, _container.cpu_quota(), int(asked) if asked.isdecimal() and int(asked) else cores))


class _Shared:
    """What the threads of one process share."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.blas_limit: Any = None
        self.start_afresh()

    def start_afresh(self) -> None:
        """A forked child has none of its parent's threads, and may have inherited a held lock."""
        self.lock = threading.Lock()
        self.blas_users = 0
        self.helping: set[Future] = set()
        self.pool = self.new_pool()

    def new_pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(max(self.threads - 1, 1), "fastsurrogate")


_shared = _Shared(_cores())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.start_afresh)

# The failures of every `parallel_map` that the current code runs inside.
_enclosing: ContextVar[tuple[list[BaseException], ...]] = ContextVar("enclosing", default=())
_inside_serial_blas = ContextVar("inside_serial_blas", default=False)


def set_threads(n: int | None) -> None:
    """Choose how many threads fits, predictions and searches use. Results do not depend on it.

    Parameters
    ----------
    n : int or None
        None restores the default: one per core, within a container's CPU quota and ``OMP_NUM_THREADS``.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> fs.set_threads(1)
    >>> fs.get_threads()
    1
    >>> fs.set_threads(None)
    """
    _shared.threads = _cores() if n is None else check_integer("n", n, 1, MAX_THREADS)
    _shared.pool = _shared.new_pool()


def get_threads() -> int:
    """The number of threads in use; see `set_threads`.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> fs.get_threads() >= 1
    True
    """
    return _shared.threads


def stop_if_abandoned() -> None:
    """Long work on a worker thread calls this between steps, so that Ctrl-C or a failure elsewhere ends it."""
    if any(_enclosing.get()):
        raise CancelledError


def parallel_map(work: Callable[[Item], Result], items: Sequence[Item], threaded: bool = True) -> list[Result]:
    """`[work(item) for item in items]`, on threads unless the work is too brief to be `threaded`.

    The caller works too and waits only for helpers that have started, so calls may nest.
    """
    # A helper that found no idle thread would wait in the pool's queue, holding on to the work's arrays.
    helpers = min(_shared.threads - len(_shared.helping), len(items)) - 1 if threaded else 0
    results: list[Any] = [None] * len(items)
    failures: list[BaseException] = []
    tickets = itertools.count()

    def take_items() -> None:
        while (position := next(tickets)) < len(items):
            stop_if_abandoned()
            results[position] = work(items[position])

    def take_items_or_record_failure() -> None:
        _enclosing.set((*_enclosing.get(), failures))
        try:
            with _serial_blas_in_this_thread() if _inside_serial_blas.get() else nullcontext():
                take_items()
        except BaseException as failure:
            failures.append(failure)

    if helpers < 1:
        take_items()
        return results
    futures = [_shared.pool.submit(copy_context().run, take_items_or_record_failure) for _ in range(helpers)]
    _shared.helping.update(futures)
    for future in futures:
        future.add_done_callback(_shared.helping.discard)
    try:
        copy_context().run(take_items_or_record_failure)
        for future in futures:
            if not future.cancel():
                future.result()
            _shared.helping.discard(future)  # Its callback may come too late for the next call.
    except BaseException as interruption:
        failures.append(interruption)
        raise
    if failures:
        raise failures[0]
    return results


@cache
def _blas() -> tuple[Any, list[Any]]:
    """A controller of the libraries with one limit for the process, and a list of those with one per thread."""
    from threadpoolctl import ThreadpoolController

    from . import _lapack  # noqa: F401  (loads SciPy's own BLAS, so that it is found)

    found = ThreadpoolController().select(user_api="blas")
    per_thread = found.select(internal_api="mkl", threading_layer="openmp").lib_controllers
    return found.select(filepath=[one.filepath for one in found.lib_controllers if one not in per_thread]), per_thread


def _let_any_thread_set_limits() -> None:
    """threadpoolctl obeys only the thread that last set a limit, until that thread leaves a `with` block."""
    with _blas()[0].limit(limits=None):
        pass


@contextmanager
def _serial_blas_in_this_thread() -> Iterator[None]:
    libraries = _blas()[1]
    before, token = [one.num_threads for one in libraries], _inside_serial_blas.set(True)
    try:
        for library in libraries:
            library.set_num_threads(1)
        yield
    finally:
        _inside_serial_blas.reset(token)
        for library, count in zip(libraries, before, strict=True):
            library.set_num_threads(count)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, since its last bits depend on its thread count. Safe to overlap and nest."""
    with _shared.lock:
        if _shared.blas_limit is None:
            _shared.blas_limit = _blas()[0].limit(limits=1)
            _let_any_thread_set_limits()
        _shared.blas_users += 1
    try:
        with _serial_blas_in_this_thread():
            yield
    finally:
        with _shared.lock:
            _shared.blas_users -= 1
            if _shared.blas_users == 0:
                _shared.blas_limit.restore_original_limits()
                _shared.blas_limit = None
                _let_any_thread_set_limits()
