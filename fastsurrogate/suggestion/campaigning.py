"""`campaign`: the loop of suggesting, running and refitting, for a simulator."""

import inspect
import math
import os
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import suppress
from numbers import Integral
from typing import Unpack

import numpy as np
import pandas as pd

from .. import progress
from .._arrays import Floats
from .._settings import check_integer, listed
from ..data.frames import Data
from ..designs.space_filling import space_filling
from ..models.gaussian_process.model import GaussianProcess
from ..notices import Notice, announce, collecting
from ..optimize.goals import GoalKeywords, goal_responses
from ..space.bounds import Bounds, as_axis
from ..space.space import Space
from .first_runs import input_space
from .history import matches
from .journal import FAILED, NOTE, Journal, Run
from .running import Outcome, Simulator, is_reading, responses_in, run_all
from .suggesting import MAX_BATCH, NothingLeftError, as_settings, suggest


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
    loop = _Loop(function, bounds, space, goals, executor, Journal(space.factors, path), seed)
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


class _Loop:
    """`notices` are those of the latest suggestion."""

    def __init__(
        self,
        function: Simulator,
        bounds: Bounds,
        space: Space,
        goals: GoalKeywords,
        executor: Executor | None,
        journal: Journal,
        seed: int,
    ) -> None:
        self.function, self.bounds, self.space, self.goals = function, bounds, space, goals
        self.executor, self.journal, self.seed = executor, journal, seed
        self.has_goals = any(goals.get(key) for key in ("minimize", "maximize", "target", "limits"))
        self.notices: list[Notice] = []

    @property
    def done(self) -> int:
        return len(self.journal.runs)

    def begin(self, start: Data | int | None, runs: int, batch: int) -> None:
        """Record or run those first runs that the journal lacks."""
        if start is None or isinstance(start, Integral):
            usual = math.ceil(min(2 * len(self.space.free) + 2, max(runs // 2, 2)) / batch) * batch
            size = min(usual if start is None else check_integer("start", start, 1), runs)
            if self.done >= size:
                return
            first = self._settings(space_filling(self.space, size, np.random.default_rng(self.seed)))
            first, note = first.drop_duplicates(), "spread over the bounds"
        else:
            given, note, size = as_settings(start), "given in start", runs
            first = pd.DataFrame(given, columns=self.space.names if isinstance(given, np.ndarray) else None)
            first = first.rename(columns=str)
        codes, known = self.space.factors.codes(first), self._codes(self.journal.table())
        unmatched, waiting = np.ones(known.shape[1], dtype=bool), []
        for run, setting in zip(first.to_dict("records"), codes.T, strict=True):
            readings = {k: value for k, value in run.items() if k not in (*self.space.names, FAILED, NOTE)}
            wanted = self._wanted(readings) if self.has_goals else [k for k in readings if is_reading(readings[k])]
            if len(twins := np.flatnonzero(matches(setting[:, None], known)[0] & unmatched)):
                unmatched[twins[0]] = False
            elif run.get(FAILED) is True or (wanted and all(is_reading(readings[name]) for name in wanted)):
                self.journal.add(self.done, {FAILED: False, NOTE: note} | run)
            else:
                waiting.append({name: run[name] for name in self.space.names})
        waiting = waiting[: max(size - self.done, 0)]
        for first_of_batch in range(0, len(waiting), batch):
            self._run(waiting[first_of_batch : first_of_batch + batch], [note] * batch)

    def step(self, count: int) -> bool:
        """Choose and run one batch. Returns whether any setting was left."""
        table, inputs = self.journal.table(), self.space.names
        # Seeded by the count of runs, so that a campaign which resumes goes on as it would have.
        random = np.random.default_rng([self.seed, self.done])
        wanted = self._wanted(self.journal.responses)
        good = table[np.array([all(is_reading(run.get(k)) for k in wanted) for run in self.journal.ordered()], bool)]
        if not wanted or len(good) < 2:
            settings = self._settings(space_filling(self.space, count, random, self._codes(table)))
            self._run(settings.to_dict("records"), ["spread over the bounds"] * count)
            return True
        model = GaussianProcess(categorical=list(self.space.factors.levels), outliers="keep")
        failed = table.drop(index=good.index) if len(good) < len(table) else None
        try:
            with collecting():
                model.fit(good[inputs], good[wanted].infer_objects())
                seed = int(random.integers(2**32))
                chosen = suggest(model, count, bounds=self.bounds, failed=failed, random_state=seed, **self.goals)
        except NothingLeftError:
            text = f"The campaign stopped after {self.done} runs, since every allowed setting has been run."
            self.notices = [Notice("nothing-left", text)]
            return False
        self.notices = [notice for notice in chosen.attrs["notices"] if notice.code not in ("few-left", "new-level")]
        self._run(self._typed(chosen[inputs]).to_dict("records"), chosen.iloc[:, -1].tolist())
        return True

    def _run(self, settings: list[Run], notes: list[str]) -> None:
        first = self.done

        def record(position: int, outcome: Outcome) -> None:
            (returned, error), setting = outcome, settings[position]
            responses = {k: v for k, v in responses_in(returned).items() if k not in (*setting, FAILED, NOTE)}
            wanted = self._wanted(dict.fromkeys([*self.journal.responses, *responses]))
            if not error and (lacking := [name for name in wanted if not is_reading(responses.get(name))]):
                error = f"no finite value of {listed(lacking)}"
            error = error or ("" if any(map(is_reading, responses.values())) else "no finite value")
            self.journal.add(
                first + position, setting | responses | {FAILED: bool(error), NOTE: error or notes[position]}
            )

        run_all(self.function, settings, self.executor, record)
        # A misspelt goal is found out at the first result, and not after many dear runs.
        values = (run.get(name) for run in self.journal.ordered() for name in self.journal.responses)
        if self.has_goals and any(is_reading(value) and not isinstance(value, bool) for value in values):
            goal_responses(self.space.names, self.journal.responses, **self.goals)

    def _wanted(self, responses: Iterable[str]) -> list[str]:
        """Those of the responses that are to be modelled, or none if the goals read others too."""
        if not self.has_goals:
            return [name for name in responses if any(is_reading(run.get(name)) for run in self.journal.ordered())]
        try:
            return goal_responses(self.space.names, responses, **self.goals)
        except ValueError:
            return []

    def _codes(self, table: pd.DataFrame) -> Floats:
        return self.space.factors.codes(table) if len(table) else np.empty((len(self.space.names), 0))

    def _settings(self, codes: Floats) -> pd.DataFrame:
        return self._typed(self.space.table(codes))

    def _typed(self, settings: pd.DataFrame) -> pd.DataFrame:
        """An input whose steps or values were given as whole numbers reaches the simulator as an `int`."""
        whole = [
            str(name)
            for name, bound in self.bounds.items()
            if self.space.domains[str(name)].values is not None and as_axis(str(name), bound).dtype.kind in "iu"
        ]
        return settings.astype(dict.fromkeys(whole, int)) if whole else settings


def _check_call(function: Simulator, inputs: list[str]) -> None:
    """Otherwise every run would be recorded as failed."""
    try:
        inspect.signature(function).bind(**dict.fromkeys(inputs))
    except TypeError as error:
        raise TypeError(f"function must take the inputs {listed(inputs)} as keywords: {error}") from None
    except ValueError:
        pass  # Some compiled functions have no signature.
