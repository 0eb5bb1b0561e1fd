"""`campaign`: the loop of suggesting, running and refitting, for a simulator."""

import inspect
import os
from concurrent.futures import Executor
from contextlib import suppress
from typing import Unpack

import pandas as pd

from .. import progress
from .._settings import check_integer, listed
from ..data.frames import Data
from ..notices import Notice, announce
from ..optimize.goals import GoalKeywords
from ..space.bounds import Bounds
from .first_runs import input_space
from .journal import FAILED, NOTE, Journal
from .loop import Loop
from .running import Simulator
from .suggesting import MAX_BATCH


def campaign(
    function: Simulator,
    bounds: Bounds,
    runs: int,
    *,
    batch: int = 1,
    start: Data | int | None = None,
    executor: Executor | None = None,
    path: str | os.PathLike[str] | None = None,
    random_state: int = 0,
    **goals: Unpack[GoalKeywords],
) -> pd.DataFrame:
    """Run a simulator at settings spread over the bounds, and then wherever `suggest` says.

    Parameters
    ----------
    function : callable
        Takes the inputs as keywords, and returns a mapping of responses. A run that raises, or gives no finite number
        for a response that the goals read, is recorded as failed, and later runs avoid settings like it.
    bounds : mapping
        Every input, as for `design`: a tuple is a range, with an optional step, and a list gives levels.
    runs : int
        How many runs the table has at the end, with those in `start` and `path`.
    batch : int
        How many runs are suggested at a time.
    start : table of shape (k, columns), or int, optional
        The first runs, of which those with no readings are run; or how many first runs to spread over the bounds.
    executor : concurrent.futures.Executor, optional
        Runs each batch. It is left open.
    path : path, optional
        A CSV file that gets each run as it finishes. If it exists, the campaign resumes from it.
    random_state : int
    **goals
        As for `suggest`, except for `by`.

    Returns
    -------
    DataFrame of shape (runs, columns)
        The inputs, the responses, `failed`, and a `note` of why each run was chosen or how it failed. Notices are in
        ``attrs["notices"]``. An exception that ends a campaign, Ctrl-C included, has this table as its `runs`.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> def drag(angle, width):
    ...     return {"drag": (angle - 12) ** 2 / 50 + (width - 0.3) ** 2}
    >>> table = fs.campaign(drag, {"angle": (0, 30), "width": (0, 1)}, 20, minimize="drag")
    >>> round(table.loc[table["drag"].idxmin(), "angle"])
    12
    """
    runs, batch = check_integer("runs", runs, 1), check_integer("batch", batch, 1, MAX_BATCH)
    seed, space = check_integer("random_state", random_state, 0), input_space(bounds, goals)
    _check_call(function, space.names)
    if goals.get("by") is not None:
        raise ValueError("a campaign takes no by; run one for each level, with that level in bounds")
    loop = Loop(function, bounds, space, goals, executor, Journal(space.factors, path), seed)
    try:
        with progress.task("Running", runs) as advance:
            loop.begin(start, runs, batch)
            advance(loop.done)
            while (before := loop.done) < runs and loop.step(min(batch, runs - loop.done)):
                advance(loop.done - before)
    except BaseException as error:
        error.runs = loop.journal.table()  # type: ignore[attr-defined]
        error.add_note(f"The {loop.done} finished runs are in {path or 'the attribute `runs` of this exception'}.")
        with suppress(OSError, ValueError):
            loop.journal.rewrite()  # In case it came between a run and its line.
        raise
    table = loop.journal.table()
    if len(notes := table[NOTE][table[FAILED].astype(bool)]):
        text = f"{len(notes)} of the {len(table)} runs failed, the first with: {notes.iloc[0]}"
        # As `read_table` notes them, so that a model of this table knows which runs failed.
        table.attrs["failed"] = dict.fromkeys(loop.journal.responses, notes.index.tolist())
        loop.notices.append(Notice("failed-runs", text, warns=True))
    table.attrs["notices"] = loop.notices
    announce(*loop.notices)
    return table


def _check_call(function: Simulator, inputs: list[str]) -> None:
    """Otherwise every run would be recorded as failed."""
    try:
        inspect.signature(function).bind(**dict.fromkeys(inputs))
    except TypeError as error:
        raise TypeError(f"function must take the inputs {listed(inputs)} as keywords: {error}") from None
    except ValueError:
        pass  # Some compiled functions have no signature.
