"""The result of a search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._settings import listed
from ..models.base import Model
from ..notices import Notice, announce
from .goals import Goals
from .infeasible import InfeasibleError
from .measured import best_runs
from .problem import Problem

Search = Literal["grid", "nsga2"]
# A prediction this share of the measured range outside that range has nothing to back it.
FAR_BEYOND = 0.1
# An objective that varies by less than this share of its size has no range, only rounding.
_NO_RANGE = 64 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False, repr=False)
class Front:
    """The feasible settings that no other dominates.

    `table` has one row for each: inputs, responses, defined quantities, the deviation of a new measurement (`Ra_std`)
    where the model gives one, and `extrapolation`, the squared Mahalanobis distance from the runs' centre over the
    largest among the runs. `picks` has the best row for each objective and the knee, the row nearest the ideal point
    once each objective is scaled to [0, 1] over the front. `measured` has the feasible, non-dominated actual runs,
    indexed by their position in the training table.

    Of the settings tried, `skipped` were unlike any run and the other `evaluated` were predicted; `feasible` of those
    met the limits. `infeasible_levels` says why each level of `by` that has no front was left out.
    """

    table: pd.DataFrame
    picks: pd.DataFrame
    measured: pd.DataFrame
    evaluated: int
    skipped: int
    feasible: int
    infeasible_levels: dict[Any, str]
    goals: Goals
    models: list[Model]
    search: Search
    notices: list[Notice]
    pruned: int
    problem: Problem
    _added: dict[str, str]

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
        """None where there are no limits on predictions, or a model gives no probability."""
        return self._added.get("p_limits")

    @property
    def extrapolation_column(self) -> str:
        return self._added["extrapolation"]

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        counts = f"{self.evaluated:,} evaluated, {self.skipped:,} skipped, {self.feasible:,} feasible"
        counts += f", {self.pruned:,} pruned" * bool(self.pruned)
        lines = [f"Front of {len(self):,} points ({counts})", str(self.picks)]
        return "\n".join(lines + [f"{level}: {reason}" for level, reason in self.infeasible_levels.items()])


class Outcome(NamedTuple):
    """One level's front, as a batch with the inputs and the needed responses, and its counts."""

    batch: Floats
    evaluated: int
    skipped: int
    feasible: int
    pruned: int = 0


def assemble(
    models: list[Model],
    problem: Problem,
    search: Search,
    outcomes: Mapping[Any, Outcome],
    failures: Mapping[Any, InfeasibleError],
) -> Front:
    """`failures` has the levels among `outcomes` that have no feasible point."""
    goals, notices = problem.goals, list(problem.notices)
    fronts = {level: outcome.batch for level, outcome in outcomes.items() if level not in failures}
    if not fronts:
        raise failures[None] if goals.by is None else _for_every_level(goals.by, failures)
    if uncovered := problem.uncovered_limits():
        text = f"confidence covers limits on responses only, so {listed(uncovered)} is met by the predicted value."
        notices.append(Notice("limit-without-confidence", text, warns=True))
    table, added = _table(problem, np.hstack(list(fronts.values())) if len(fronts) > 1 else next(iter(fronts.values())))
    objectives, rows = [table[name].to_numpy() for name in goals.objectives], []
    for start, stop in pairwise([0, *np.cumsum([batch.shape[1] for batch in fronts.values()])]):
        rows += [start + pick for pick in _picks([values[start:stop] for values in objectives], goals.signs)]
    picks = table.take(rows)
    labels = [*(f"min {name}" for name in goals.minimize), *(f"max {name}" for name in goals.maximize), "knee"]
    if goals.by is None:
        picks.index = pd.Index(labels, name="pick")
    else:
        picks.index = pd.MultiIndex.from_product([list(fronts), labels], names=["level", "pick"])
    evaluated, skipped, feasible, pruned = map(sum, zip(*(one[1:] for one in outcomes.values()), strict=True))
    reasons = {level: str(error) for level, error in failures.items()}
    notices += _far_predictions(models, picks[goals.objectives])
    announce(*notices)
    measured = best_runs(models, problem)
    return Front(
        table,
        picks,
        measured,
        evaluated,
        skipped,
        feasible,
        reasons,
        goals,
        models,
        search,
        notices,
        pruned,
        problem,
        added,
    )


def _table(problem: Problem, batch: Floats) -> tuple[pd.DataFrame, dict[str, str]]:
    extras = {}
    for row, response in problem.responses.items():
        if response.fitted.has_std:
            predictive = response.predictive(batch)
            extras[f"{response.name}_std"] = predictive.std
            if row not in problem.needed:
                batch[row] = predictive.median
        elif row not in problem.needed:
            response.predict(batch, batch[row])
    problem.derive(batch, range(problem.inputs, problem.distance))
    problem.measure_distance(batch)
    distance = extras["extrapolation"] = batch[problem.distance]
    distance[(distance > 1) & (distance <= problem.largest + (problem.largest - 1))] = 1
    columns, added = problem.columns(batch), {}
    for role, values in extras.items():
        name = role
        while name in columns:  # The user's own names come first.
            name += "_"
        columns[name], added[role] = values, name
    return pd.DataFrame(columns, copy=False), added


def _picks(objectives: list[Floats], signs: Floats) -> list[int]:
    """The best row for each objective, then the knee."""
    picks, from_ideal = [], np.zeros(len(objectives[0]))
    for values, sign in zip(objectives, signs, strict=True):
        best, worst = (values.argmin(), values.argmax()) if sign > 0 else (values.argmax(), values.argmin())
        span = abs(values[worst] - values[best])
        if span > _NO_RANGE * max(abs(values[best]), abs(values[worst])):
            from_ideal += ((values - values[best]) / span) ** 2
        picks.append(int(best))
    return [*picks, int(from_ideal.argmin())]


def _far_predictions(models: list[Model], picks: pd.DataFrame) -> Iterator[Notice]:
    """A search is drawn to wherever a model overshoots, also between the runs."""
    for model in models:
        for name, measured in zip(model.responses_, model._training.measured, strict=True):
            if name in picks and (low := measured.min()) < (high := measured.max()):
                predicted = picks[name].to_numpy()
                beyond = np.maximum(low - predicted, predicted - high)
                if beyond.max() > FAR_BEYOND * (high - low):
                    yield Notice(
                        "far-prediction",
                        f"A pick predicts {name} = {predicted[beyond.argmax()]:.4g}, but the runs gave {low:.4g} to "
                        f"{high:.4g}. That may be an artefact of the model: confirm it with a run.",
                        warns=True,
                    )


def _for_every_level(by: str, failures: Mapping[Any, InfeasibleError]) -> InfeasibleError:
    lines = [f"For {level}, {error}" for level, error in failures.items()]
    first = min(failures.values(), key=lambda error: error.shortfall)
    message = "\n".join([f"no level of {by!r} has a feasible point.", *lines[:10]])
    return InfeasibleError(message, first.limits, first.nearest, first.shortfall)
