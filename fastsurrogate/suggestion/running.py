"""Calling the user's simulator, here or on an `Executor`, so that every run which finishes is recorded at once."""

import math
import queue
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._settings import listed
from ..data.training import MAX_MAGNITUDE
from .journal import FAILED, NOTE, Run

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
    """By name, with numbers as plain ones. None and NaN stand for no result. A name that the table has gets a "_"."""
    if returned is None or (isinstance(returned, Real) and math.isnan(returned)):
        return {}
    if not hasattr(returned, "items"):
        raise TypeError(f"function must return a mapping such as {{'stress': 1.5}}, not {returned!r:.80}")
    pairs: Mapping[object, object] = returned  # type: ignore[assignment]
    return {f"{name}_" if name in (FAILED, NOTE) else str(name): _plain(value) for name, value in pairs.items()}


def with_numbers(run: Run, names: Iterable[str]) -> Run:
    """These responses may also be numbers in text, as a solver prints them or a column with a word in it holds them."""
    run = dict(run)
    for name in names:
        if isinstance(text := run.get(name), str):
            with suppress(ValueError):
                run[name] = float(text)
    return run


def why_unusable(run: Run, names: Iterable[str]) -> str:
    """Empty if the run has a reading of each of these responses."""
    lacking = [name for name in names if not is_reading(run.get(name))]
    for name in lacking:
        if not isinstance(value := run.get(name, math.nan), float) or math.isfinite(value):
            return f"{name!r} is {value!r:.80}, which is not a usable number"
    return f"no finite value of {listed(lacking)}" if lacking else ""


def is_reading(value: object) -> bool:
    """A number too large for any model is a solver's way of saying that it diverged."""
    return isinstance(value, Real) and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE  # type: ignore[operator]


def _plain(value: Any) -> object:
    """A `Decimal`, and one value in an array or a tensor of any library, become a Python number."""
    if value is None or value is pd.NA or np.ma.is_masked(value):
        return math.nan
    with suppress(AttributeError, TypeError, ValueError, RuntimeError):
        return float(value) if isinstance(value, Decimal) else value.item()
    return value


def _described(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]
