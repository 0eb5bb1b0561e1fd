"""A batch as the table that users see."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from .._arrays import Floats
from .goals import unused_name
from .problem import Problem

_STD_NODES, _FEW_ROWS = 64, 1000


def tabulate(
    problem: Problem, batch: Floats, last: Mapping[str, Sequence[object]] | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Complete a batch that has the inputs, the objectives and the needed responses.

    The columns in `last` take the place of the extrapolation. Also returns the name that each added column got, by
    the name that it would have if that were free.
    """
    responses, stds, predictives = problem.responses, {}, {}
    uncertain = [row for row, response in responses.items() if response.fitted.has_std]
    if problem.scatter:
        problem.predict_means(batch, range(problem.distance))
        stds = {row: np.empty(batch.shape[1]) for row in uncertain}
        for piece, draws in problem.chance.draws(batch, uncertain, _STD_NODES) if uncertain else ():
            for row, own in zip(uncertain, draws, strict=True):
                stds[row][piece] = own.std(axis=1)
    else:
        for row in uncertain:
            predictive = responses[row].predictive(batch)
            stds[row] = predictive.std
            if row not in problem.needed:
                batch[row] = predictive.median
            if row in problem.chance.responses:
                predictives[row] = predictive
        problem.predict_at(batch, (responses.keys() - problem.needed - stds.keys()) | problem.trees.keys())
    extras = {f"{problem.names[row]}_std": std for row, std in stds.items()}
    if problem.chance.known:
        extras["p_limits"] = problem.chance.probability(batch, predictives)
    if last is None:
        problem.measure_distance(batch)
        extras["extrapolation"] = batch[problem.distance]
    columns, added = problem.columns(batch), {}
    for role, values in {**extras, **(last or {})}.items():
        added[role] = unused_name(role, columns)
        columns[added[role]] = values
    if problem.factors.levels or last or batch.shape[1] > _FEW_ROWS:
        return pd.DataFrame(columns, copy=False), added
    # pandas would take longer over the columns one by one than `optimum` takes to search.
    return pd.DataFrame(np.array(list(columns.values())).T, columns=_header(*columns).view(), copy=False), added


@lru_cache(16)
def _header(*names: str) -> pd.Index:
    return pd.Index(names)
