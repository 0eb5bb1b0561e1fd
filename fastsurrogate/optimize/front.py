"""The result of a search."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from .._arrays import Floats
from ..data.levels import Level
from ..models.base import Model
from ..notices import Notice, announce
from .cautions import cautions
from .goals import Goals, unused_name
from .infeasible import InfeasibleError
from .measured import best_runs
from .problem import Problem
from .tabulation import tabulate

Search = Literal["grid", "nsga2", "optimum"]
# An objective that varies by less than this share of its size has no range, only rounding.
_NO_RANGE = 64 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False, repr=False)
class Front:
    """The feasible settings that no other dominates. `sweep`, `nsga2` and `optimum` return one.

    Attributes
    ----------
    table : DataFrame
        One row for each setting: inputs, responses and defined quantities; the standard deviation of a new
        measurement (``Ra_std``) and the probability that it meets every limit (``p_limits``), where the models give
        them; and ``extrapolation``, which is above 1 for a setting unlike any run.
    picks : DataFrame
        The best row for each objective, and the knee: the row nearest the ideal point once each objective is scaled
        to [0, 1] over the front. With `by`, the index is (level, pick).
    measured : DataFrame
        The feasible, non-dominated actual runs: the means of their repeats, with the count. The index has the label
        of each one's first row.
    skipped, evaluated, feasible, pruned : int
        How many settings were unlike any run, how many were predicted, how many of those met the limits, and how many
        were proved by bounds to be infeasible or dominated. ``skipped + evaluated + pruned`` is a grid's size.
    feasible_is_estimate : bool
        Whether `feasible` comes from a fixed sample, as it does under `confidence` on a large grid unless
        ``prune=False``. The front itself is exact.
    infeasible_levels : dict
        Why each level of `by` that has no front was left out.
    notices : list of Notice

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
    >>> list(fs.sweep(model, points=21, minimize="Ra", maximize="MRR").picks.index)
    ['min Ra', 'max MRR', 'knee']
    """

    table: pd.DataFrame
    evaluated: int
    skipped: int
    feasible: int
    pruned: int
    feasible_is_estimate: bool
    infeasible_levels: dict[Level | None, str]
    search: Search
    notices: list[Notice]
    problem: Problem
    _added: dict[str, str]
    # The table as it was, and for each level that has a front, the rows of its picks.
    _original: pd.DataFrame
    _picked: dict[Level | None, list[int]]

    @cached_property
    def picks(self) -> pd.DataFrame:
        picks, labels = self._original.take(np.concatenate(list(self._picked.values()))), [*self.goals.labels, "knee"]
        if self.goals.by is None:
            return picks.set_axis(pd.Index(labels, name="pick"))
        return picks.set_axis(pd.MultiIndex.from_product([list(self._picked), labels], names=["level", "pick"]))

    @cached_property
    def measured(self) -> pd.DataFrame:
        return best_runs(self.problem, self.repeats_column)

    @property
    def goals(self) -> Goals:
        return self.problem.goals

    @property
    def models(self) -> list[Model]:
        return self.problem.models

    @property
    def quantities(self) -> list[str]:
        """The columns of the inputs, the responses and the defined quantities."""
        return list(self.problem.names)

    @property
    def std_columns(self) -> dict[str, str]:
        """For each response that has a standard deviation, its column."""
        return {name: self._added[f"{name}_std"] for name in self.quantities if f"{name}_std" in self._added}

    @property
    def p_limits_column(self) -> str | None:
        """None where no limit is uncertain, or a model gives no probability."""
        return self._added.get("p_limits")

    @property
    def extrapolation_column(self) -> str:
        return self._added["extrapolation"]

    @property
    def repeats_column(self) -> str:
        """The column of `measured` that counts the readings in each mean."""
        return unused_name("repeats", self.problem.names)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        about = "about " * self.feasible_is_estimate
        counts = f"{self.evaluated:,} evaluated, {self.skipped:,} skipped, {about}{self.feasible:,} feasible"
        counts += f", {self.pruned:,} pruned" * bool(self.pruned)
        lines = [f"Front of {len(self):,} point{'s' * (len(self) != 1)} ({counts})", self.picks.to_string()]
        return "\n".join(lines + [f"{level}: {reason}" for level, reason in self.infeasible_levels.items()])


class Outcome(NamedTuple):
    """One level's front, as a batch with the inputs, the objectives and the needed responses, and its counts."""

    batch: Floats
    evaluated: int
    skipped: int
    feasible: int
    pruned: int = 0
    feasible_is_estimate: bool = False


def assemble(
    problem: Problem,
    search: Search,
    outcomes: Mapping[Level | None, Outcome],
    failures: Mapping[Level | None, InfeasibleError],
) -> Front:
    """`failures` has the levels among `outcomes` that have no feasible point."""
    goals = problem.goals
    fronts = {level: outcome.batch for level, outcome in outcomes.items() if level not in failures}
    if not fronts:
        raise failures[None] if goals.by is None else _for_every_level(goals.by, failures)
    batch = np.hstack(list(fronts.values())) if len(fronts) > 1 else next(iter(fronts.values()))
    (table, added), picked, start = tabulate(problem, batch), {}, 0
    for level, own in fronts.items():
        objectives = [batch[row, start : start + own.shape[1]] for row in problem.objectives]
        picked[level], start = [start + pick for pick in _picks(objectives, goals.signs)], start + own.shape[1]
    rows = [row for own in picked.values() for row in own]
    labels = [k if goals.by is None else f"{k} for {level}" for level in fronts for k in (*goals.labels, "knee")]
    evaluated, skipped, feasible, pruned, estimates = map(
        sum, zip(*(one[1:] for one in outcomes.values()), strict=True)
    )
    reasons = {level: str(error) for level, error in failures.items()}
    notices = [*problem.notices, *cautions(problem, batch.take(rows, axis=1), labels)]
    announce(*notices)
    skipped += problem.unvisited
    return Front(
        table,
        evaluated,
        skipped,
        feasible,
        pruned,
        bool(estimates),
        reasons,
        search,
        notices,
        problem,
        added,
        table.copy(deep=False),
        picked,
    )


def _picks(objectives: list[Floats], signs: Floats) -> list[int]:
    """The best row for each objective, then the knee."""
    if len(objectives[0]) == 1:
        return [0] * (len(objectives) + 1)
    picks, from_ideal = [], np.zeros(len(objectives[0]))
    for values, sign in zip(objectives, signs, strict=True):
        best, worst = (values.argmin(), values.argmax()) if sign > 0 else (values.argmax(), values.argmin())
        span = abs(values[worst] - values[best])
        if span > _NO_RANGE * max(abs(values[best]), abs(values[worst])):
            from_ideal += ((values - values[best]) / span) ** 2
        picks.append(int(best))
    return [*picks, int(from_ideal.argmin())]


def _for_every_level(by: str, failures: Mapping[Level | None, InfeasibleError]) -> InfeasibleError:
    lines = [f"For {level}, {error}" for level, error in failures.items()]
    first = min(failures.values(), key=lambda error: error.shortfall)
    message = "\n".join([f"no level of {by!r} has a feasible point.", *lines[:10]])
    return InfeasibleError(message, first.limits, first.nearest, first.shortfall)
