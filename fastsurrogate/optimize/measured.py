"""The actual runs, judged by the same goals as the predictions."""

from functools import reduce

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from ..models.base import Model
from .pareto.exact import nondominated
from .problem import Problem


def run_batch(models: list[Model], problem: Problem) -> tuple[Floats, Ints]:
    """A batch of the measured values, and each one's row in the first model's table.

    Models of different tables are joined on their common inputs, and what a run lacks is NaN.
    """
    tables = []
    for model in models:
        training, own = model._training, model._training.factors
        columns = dict(zip(own.names + training.responses, [*training.codes, *training.measured], strict=True))
        for name, levels in own.levels.items():
            shared = {level: code for code, level in enumerate(problem.factors.levels[name])}
            columns[name] = np.array([shared.get(level, -1.0) for level in levels])[columns[name].astype(np.intp)]
        tables.append({problem.distance: np.arange(training.rows)} | columns)
    runs = reduce(lambda left, right: _joined(left, right, problem.distance), tables)
    batch = np.array([runs.get(name, np.full(len(runs[problem.distance]), np.nan)) for name in problem.names])
    batch = np.vstack([batch, np.zeros(batch.shape[1])])
    known = (batch[: problem.inputs][problem.factors.categorical] >= 0).all(axis=0)
    batch = batch.compress(known, axis=1)
    problem.derive(batch, range(problem.inputs, problem.distance))
    return batch, np.asarray(runs[problem.distance])[known].astype(np.int64)


def best_runs(models: list[Model], problem: Problem) -> pd.DataFrame:
    """The runs within the bounds and limits that no other such run of their level of `by` dominates."""
    batch, numbers = run_batch(models, problem)
    layout = problem.layout(distance=False)
    values = batch[layout.limited]
    feasible = ((values >= layout.ranges[:, :1]) & (values <= layout.ranges[:, 1:])).all(axis=0)
    for row, (name, span) in enumerate(problem.domains.items()):
        if span.values is None or name not in problem.factors.levels:
            feasible &= ~((batch[row] < span.low) | (batch[row] > span.high))
        elif len(span.values) < len(problem.factors.levels[name]):
            feasible &= np.isin(batch[row], problem.codes_of(name, span.values))
    chosen = []
    for fixed in problem.levels().values():
        group = np.flatnonzero(np.logical_and.reduce([feasible, *(batch[row] == code for row, code in fixed.items())]))
        chosen.append(group[nondominated(batch[problem.objectives][:, group] * layout.signs[:, None])])
    best = np.concatenate(chosen)
    return pd.DataFrame(problem.columns(batch.take(best, axis=1))).set_axis(numbers[best])


def _joined(left: dict, right: dict, number: int) -> dict:
    common = [name for name in right if name in left and name != number]
    if len(left[number]) == len(right[number]) and all(np.array_equal(left[k], right[k]) for k in common):
        return right | left
    if not common:
        return left
    others = pd.DataFrame(right).drop(columns=number).groupby(common, as_index=False).mean()
    return {name: column.to_numpy() for name, column in pd.DataFrame(left).merge(others, "left", common).items()}
