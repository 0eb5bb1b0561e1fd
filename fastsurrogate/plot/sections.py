"""What a map shows: predictions with a few inputs varied, and the others held."""

from collections.abc import Mapping, Sequence

import numpy as np

from .._arrays import Floats
from .._settings import listed
from ..data.levels import Level
from ..models.base import Model
from ..optimize.front import Front
from ..optimize.goals import GoalKeywords
from ..optimize.measured import run_batch
from ..optimize.problem import Problem
from ..optimize.responses import as_models
from ..space.bounds import as_axis
from ..space.totals import Total
from . import style
from .style import Names
from .words import Words

Subject = Model | list[Model] | Front

_MOST_DEFAULT_LEVELS, _MOST_NAMED_INPUTS = 4, 7


class Section:
    """There is one map for each of `levels`, those of the input `by`. `runs` is a batch of the measured runs."""

    def __init__(self, subject: Subject, by: str | None, at: Mapping[str, Level] | None, limits: Names) -> None:
        self.front = front = subject if isinstance(subject, Front) else None
        self.models = as_models(subject.models if isinstance(subject, Front) else subject)
        goals = GoalKeywords(limits=limits)
        if front is not None:
            own = [str(limit) for limit in front.goals.limits] if limits is None else limits
            goals.update({"limits": own, "define": front.goals.define, "confidence": front.goals.confidence})
        self.problem = problem = Problem.of(self.models, None, goals, open_ended=True)
        problem.needed |= problem.responses.keys()
        self.held, self.runs = (
            {str(name): value for name, value in (at or {}).items()},
            run_batch(self.models, problem)[0],
        )
        levels = problem.factors.levels
        few = [name for name in levels if len(levels[name]) <= _MOST_DEFAULT_LEVELS and name not in self.held]
        self.by = next(iter(few), None) if by is None else style.chosen("by", by, list(levels))[0]
        self.levels: Sequence[Level | None] = [None] if self.by is None else levels[self.by]
        self._setting = self._held_codes()

    @property
    def mixture(self) -> Total | None:
        """The first total of three parts."""
        return next((total for total in self.problem.space.totals if len(total.rows) == 3), None)

    def ends(self, row: int) -> tuple[float, float]:
        """The range that is searched by default, and as far as the front goes beyond it."""
        ends = [self.problem.space.lower[row], self.problem.space.upper[row]]
        if self.front is not None:
            ends += self.front.table[self.problem.names[row]].agg(["min", "max"]).tolist()
        return min(ends), max(ends)

    def batches(self, varied: Mapping[int, Floats]) -> list[Floats]:
        """For each level, the evaluated batch with these codes in the inputs' rows."""
        problem, batches = self.problem, []
        for code in range(len(self.levels)):
            batch = problem.batch(next(iter(varied.values())).size)
            batch[: problem.inputs] = self._setting[:, None]
            for row, values in varied.items():
                batch[row] = values.ravel()
            if self.by is not None:
                batch[problem.factors.position(self.by)] = code
            batches.append(problem.evaluate(batch))
        return batches

    def runs_like(self, batch: Floats) -> Floats:
        """The runs that have this batch's levels."""
        categorical = np.flatnonzero(self.problem.factors.categorical)
        return self.runs[:, (self.runs[categorical] == batch[categorical, :1]).all(axis=0)]

    def caption(self, varied: Sequence[int]) -> str:
        """Where the inputs stand that the map does not show."""
        problem, words = self.problem, Words(self.models)
        settings = problem.factors.table(self._setting[:, None]).to_dict("records")[0]
        others = [problem.names[row] for row in problem.free if row not in varied and problem.names[row] != self.by]
        fixed = ", ".join(f"{name} = {words.value(name, settings[name])}" for name in others)
        if len(others) > _MOST_NAMED_INPUTS:
            fixed = f"the {'runs’ centre' if self.front is None else 'knee'} in the {len(others)} other inputs"
            fixed += f", but for {listed(self.held)}" if self.held else ""
        notes = [
            f"{problem.names[row]} follows from the other inputs" for row in problem.followers if row not in varied
        ]
        return "; ".join([f"At {fixed}"] * bool(fixed) + notes)

    def _held_codes(self) -> Floats:
        factors, front = self.problem.factors, self.front
        if front is not None:
            setting = factors.codes(front.picks[front.picks.index.get_level_values(-1) == "knee"])[:, 0]
        else:
            setting = np.empty(len(factors.names))
            for row, name in enumerate(factors.names):
                codes = self.runs[row][np.isfinite(self.runs[row])]
                if factors.categorical[row]:
                    setting[row] = np.bincount(codes.astype(int)).argmax()
                else:
                    setting[row] = np.median(codes) if self.problem.domains[name].log else codes.mean()
        for name, value in self.held.items():
            if np.ndim(value):
                raise ValueError(f"at must give one value for {name!r}, not {value!r}")
            setting[factors.position(name)] = self.problem.codes_of(name, as_axis(name, value))[0]
        return setting
