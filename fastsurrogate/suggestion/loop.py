"""A campaign's steps: its first runs, and then one batch after another."""

import math
from collections.abc import Iterable
from concurrent.futures import Executor
from numbers import Integral

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._settings import check_integer
from ..data.frames import Data
from ..designs.space_filling import space_filling
from ..models.gaussian_process.model import GaussianProcess
from ..notices import Notice, collecting
from ..optimize.goals import GoalKeywords, goal_responses
from ..space.bounds import Bounds, as_axis
from ..space.space import Space
from .history import matches
from .journal import FAILED, NOTE, Journal, Run
from .running import Outcome, Simulator, is_reading, responses_in, run_all, why_unusable, with_numbers
from .suggesting import NothingLeftError, as_settings, suggest

_SPREAD = "spread over the bounds"


class Loop:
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
        self._returned: set[str] = set()
        self._whole = [
            str(name)
            for name, bound in bounds.items()
            if space.domains[str(name)].values is not None and as_axis(str(name), bound).dtype.kind in "iu"
        ]

    @property
    def done(self) -> int:
        return len(self.journal.runs)

    def begin(self, start: Data | int | None, runs: int, batch: int) -> None:
        """Run the file's rows that lack readings, and then record or run those first runs that it does not have."""
        # A row with a note was run by a campaign, perhaps one with other goals.
        rows = self.journal.runs.items()
        unread = {number: run for number, run in rows if not (isinstance(run.get(NOTE), str) or self._is_finished(run))}
        self._run_in_batches({number: run | {NOTE: "given in the file"} for number, run in unread.items()}, batch)
        if start is None or isinstance(start, Integral):
            usual = math.ceil(min(2 * len(self.space.free) + 2, max(runs // 2, 2)) / batch) * batch
            size = min(usual if start is None else check_integer("start", start, 1), runs)
            if self.done >= size:
                return
            codes = space_filling(self.space, size, np.random.default_rng(self.seed))
            first, note = self.space.table(codes).drop_duplicates(), _SPREAD
        else:
            given, note, size = as_settings(start), "given in start", runs
            first = pd.DataFrame(given, columns=self.space.names if isinstance(given, np.ndarray) else None)
            first = first.rename(columns=str)
        codes, known = self.space.factors.codes(first), self._codes(self.journal.table())
        unmatched, waiting = np.ones(known.shape[1], dtype=bool), []
        for row, setting in zip(first.to_dict("records"), codes.T, strict=True):
            run = with_numbers(row, self._wanted(self._others(row)))
            if len(twins := np.flatnonzero(matches(setting[:, None], known)[0] & unmatched)):
                unmatched[twins[0]] = False
            elif self._is_finished(run):
                self.journal.add(self.done, {NOTE: note} | run | {FAILED: run.get(FAILED) is True})
            else:
                waiting.append(run | {NOTE: note})
        self._run_in_batches(dict(enumerate(waiting[: max(size - self.done, 0)], self.done)), batch)

    def step(self, count: int) -> bool:
        """Choose and run one batch. Returns whether any setting was left."""
        if chosen := self._chosen(count):
            self._run(dict(enumerate(chosen, self.done)))
        else:
            text = f"The campaign stopped after {self.done} runs, since every allowed setting has been run."
            self.notices = [Notice("nothing-left", text)]
        return bool(chosen)

    def _chosen(self, count: int) -> list[Run]:
        """Settings, each with its note."""
        table, inputs = self.journal.table(), self.space.names
        # Seeded by the count of runs, so that a campaign which resumes goes on as it would have.
        random = np.random.default_rng([self.seed, self.done])
        wanted = self._wanted(self.journal.responses)
        good = table[np.array([not why_unusable(run, wanted) for run in self.journal.ordered()], bool)]
        if not wanted or len(good) < 2:
            codes = space_filling(self.space, count, random, known := self._codes(table))
            untried = self.space.table(codes.compress(~matches(codes, known).any(axis=1), axis=1))
            return [run | {NOTE: _SPREAD} for run in untried.drop_duplicates().to_dict("records")]
        model = GaussianProcess(categorical=list(self.space.factors.levels), outliers="keep")
        failed = table[table[FAILED]] if table[FAILED].any() else None
        try:
            with collecting():
                model.fit(good[inputs], good[wanted].infer_objects())
                seed = int(random.integers(2**32))
                chosen = suggest(model, count, bounds=self.bounds, failed=failed, random_state=seed, **self.goals)
        except NothingLeftError:
            return []
        self.notices = [notice for notice in chosen.attrs["notices"] if notice.code not in ("few-left", "new-level")]
        reasons = chosen.iloc[:, -1]
        return [run | {NOTE: reason} for run, reason in zip(chosen[inputs].to_dict("records"), reasons, strict=True)]

    def _run_in_batches(self, planned: dict[int, Run], batch: int) -> None:
        numbers = list(planned)
        for first in range(0, len(numbers), batch):
            self._run({number: planned[number] for number in numbers[first : first + batch]})

    def _run(self, planned: dict[int, Run]) -> None:
        """Each has its number in the journal, its setting, its note, and any other cells that its row is to keep."""
        numbers, settings = list(planned), [self._setting(run) for run in planned.values()]

        def record(position: int, outcome: Outcome) -> None:
            (returned, error), setting, run = outcome, settings[position], planned[numbers[position]]
            responses = {name: value for name, value in responses_in(returned).items() if name not in setting}
            self._returned.update(responses)
            wanted = self._wanted(dict.fromkeys([*self.journal.responses, *responses]))
            responses = with_numbers(responses, wanted)
            error = error or why_unusable(responses, wanted)
            error = error or ("" if any(map(is_reading, responses.values())) else "no finite value")
            kept = {name: run[name] for name in self._others(run) if name not in wanted}
            self.journal.add(
                numbers[position], setting | kept | responses | {FAILED: bool(error), NOTE: error or run[NOTE]}
            )

        run_all(self.function, settings, self.executor, record)
        # A misspelt goal is found out at the first result, and not after many dear runs.
        values = (run.get(name) for run in self.journal.ordered() for name in self.journal.responses)
        if self.has_goals and any(is_reading(value) and not isinstance(value, bool) for value in values):
            goal_responses(self.space.names, self.journal.responses, **self.goals)

    def _wanted(self, responses: Iterable[str]) -> list[str]:
        """Those of the responses that are to be modelled, or none if the goals read others too."""
        if not self.has_goals:
            # A table of first runs may have other columns of numbers.
            responses = [name for name in responses if name in self._returned or not self._returned]
            return [name for name in responses if any(is_reading(run.get(name)) for run in self.journal.ordered())]
        try:
            return goal_responses(self.space.names, responses, **self.goals)
        except ValueError:
            return []

    def _others(self, run: Run) -> list[str]:
        return [name for name in run if name not in (*self.space.names, FAILED, NOTE)]

    def _is_finished(self, run: Run) -> bool:
        others = self._others(run)
        wanted = self._wanted(others) if self.has_goals else [name for name in others if is_reading(run[name])]
        return run.get(FAILED) is True or (bool(wanted) and not why_unusable(run, wanted))

    def _codes(self, table: pd.DataFrame) -> Floats:
        return self.space.factors.codes(table) if len(table) else np.empty((len(self.space.names), 0))

    def _setting(self, run: Run) -> Run:
        """An input whose steps or values were given as whole numbers reaches the simulator as an `int`."""
        setting = {name: run[name] for name in self.space.names}
        for name in self._whole:
            if isinstance(value := setting[name], float) and value.is_integer():
                setting[name] = int(value)
        return setting
