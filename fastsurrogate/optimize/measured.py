"""The actual runs, judged by the same goals as the predictions."""

from functools import reduce

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from ..data.runs import identical_rows
from ..models.base import Model
from ..space.region.clouds import thinned
from .pareto.exact import nondominated
from .problem import Problem

Columns = dict[str | int, np.ndarray]


def run_batch(models: list[Model], problem: Problem) -> tuple[Floats, Ints]:
    """A batch of the measured values, and each one's row in the first model's table.

    Models of different tables are joined on their common inputs, and what a run lacks or a fit discounted is NaN.
    """
    tables: list[Columns] = []
    for model in models:
        training, own = model._training, model._training.factors
        readings = training.measured.copy()
        for values, response in zip(readings, model._responses, strict=True):
            values[response.rows[response.function.discounted]] = values[training.left_out] = np.nan
        columns = dict(zip(own.names + training.responses, [*training.codes, *readings], strict=True))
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


def run_settings(problem: Problem) -> Floats:
    """(inputs, m): where the runs were made, or some of very many, to start a search from."""
    if len(problem.models) == 1:
        return thinned(problem.models[0]._training.codes)
    codes = thinned(run_batch(problem.models, problem)[0][: problem.inputs])
    return np.where(np.isnan(codes), problem.space.lower[:, None], codes)


def best_runs(problem: Problem, count_column: str) -> pd.DataFrame:
    """The means of repeats that are within the bounds and limits, and that no others of their level of `by` dominate.

    With limits alone, that is all which meet them.
    """
    batch, numbers, counts = _means_of_repeats(problem)
    if problem.margin is not None:
        batch[problem.margin] = 0.0
    feasible = problem.meets_limits(batch)
    for row, (name, span) in enumerate(problem.domains.items()):
        if name not in problem.factors.levels:
            feasible &= ~((batch[row] < span.low) | (batch[row] > span.high))
        elif len(problem.space.choices[row]) < len(problem.factors.levels[name]):
            feasible &= np.isin(batch[row], problem.space.choices[row])
    if problem.guarded:
        feasible &= problem.models[0]._surrogate.region.usual[numbers]
    chosen = []
    for fixed in problem.levels().values():
        group = np.flatnonzero(np.logical_and.reduce([feasible, *(batch[row] == code for row, code in fixed.items())]))
        objectives = batch[problem.objectives][:, group] * problem.goals.signs[:, None]
        chosen.append(group if problem.margin is not None else group[nondominated(objectives)])
    best = np.concatenate(chosen)
    columns = problem.columns(batch.take(best, axis=1)) | {count_column: counts[best]}
    columns.pop(problem.goals.margin or "", None)
    return pd.DataFrame(columns).set_axis(problem.models[0]._training.labels[numbers[best]])


def _means_of_repeats(problem: Problem) -> tuple[Floats, Ints, Ints]:
    """A batch with each distinct setting, its first row with a reading, and the fewest readings in a needed mean."""
    batch, numbers = run_batch(problem.models, problem)
    rows = [row for row in problem.responses if row in problem.needed] or list(problem.responses)
    read = np.flatnonzero(np.isfinite(batch[rows]).any(axis=0))
    batch, numbers = batch.take(read, axis=1), numbers[read]
    setting = identical_rows(batch[: problem.inputs])
    first = np.unique(setting, return_index=True)[1]
    means, counts = batch.take(first, axis=1), {}
    for row in problem.responses:
        known = np.isfinite(batch[row])
        counts[row] = np.bincount(setting[known], minlength=len(first))
        with np.errstate(invalid="ignore"):
            means[row] = np.bincount(setting[known], batch[row, known], len(first)) / counts[row]
    problem.derive(means, range(problem.inputs, problem.distance))
    return means, numbers[first], np.min([counts[row] for row in rows], axis=0).clip(1)


def _joined(left: Columns, right: Columns, number: int) -> Columns:
    common = [name for name in right if name in left and name != number]
    if len(left[number]) == len(right[number]) and all(np.array_equal(left[k], right[k]) for k in common):
        return right | left
    if not common:
        return left
    others = pd.DataFrame(right).drop(columns=number).groupby(common, as_index=False).mean()
    return {name: column.to_numpy() for name, column in pd.DataFrame(left).merge(others, "left", common).items()}
