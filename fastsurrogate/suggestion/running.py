"""Calling the user's simulator, here or on an `Executor`, so that every run which finishes is recorded at once."""

import math
import queue
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import partial
from numbers import Real

import numpy as np

from .journal import Run

Simulator = Callable[..., object]
# What a simulator returned, and if it raised, a line about that instead.
Outcome = tuple[object, str]


def attempt(function: Simulator, setting: Run) -> Outcome:
    """The error is caught where it is raised, since it may not pickle, and is not to be taken for the executor's."""
    try:
        return function(**setting), ""
    except Exception as error:
        return None, _described(error)


def run_all(
    function: Simulator, settings: list[Run], executor: Executor | None, record: Callable[[int, Outcome], None]
) -> None:
    """Call `record(position, outcome)` as each run ends. It is also called for those that end after Ctrl-C."""
    if executor is None:
        for position, setting in enumerate(settings):
            record(position, attempt(function, setting))
        return
    endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
    is_over = threading.Event()

    def finish(position: int, future: Future[Outcome]) -> None:
        try:
            try:
                outcome = future.result()
            except BrokenExecutor as error:
                # A setting that kills its worker must not be chosen again on resuming. Ctrl-C kills workers too.
                if not is_over.is_set():
                    record(position, (None, _described(error)))
                raise
            record(position, outcome)
            endings.put(None)
        except BaseException as error:
            endings.put(error)

    futures = []
    try:
        for position, setting in enumerate(settings):
            futures.append(executor.submit(attempt, function, setting))
            futures[-1].add_done_callback(partial(finish, position))
        errors = [error for _ in futures if (error := endings.get()) is not None]
    finally:
        is_over.set()
        for future in futures:
            if not future.done():
                future.cancel()
    if errors:
        raise errors[0]


def responses_in(returned: object) -> Run:
    """By name, with numbers as plain ones. None and NaN stand for no result."""
    if returned is None or (isinstance(returned, Real) and math.isnan(returned)):
        return {}
    if not hasattr(returned, "items"):
        raise TypeError(f"function must return a mapping such as {{'stress': 1.5}}, not {returned!r:.80}")
    pairs: Mapping[object, object] = returned  # type: ignore[assignment]
    return {str(name): _plain(value) for name, value in pairs.items()}


def is_reading(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic) and value.size == 1:
        return value.item()
    return math.nan if value is None else value


def _described(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]
