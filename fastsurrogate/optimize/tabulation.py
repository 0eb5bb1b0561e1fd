"""A batch as the table that users see."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .._arrays import Floats
from .goals import unused_name
from .problem import Problem

_STD_NODES = 64


def tabulate(
    problem: Problem, batch: Floats, last: Mapping[str, Sequence[object]] | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Complete a batch that has the inputs, the objectives and the needed responses.

    The columns in `last` take the place of the extrapolation. Also returns the name that each added column got, by
    the name that it would have if that were free.
    """
    responses = problem.responses
    predictives = {row: response.predictive(batch) for row, response in responses.items() if response.fitted.has_std}
    stds = np.array([predictive.std for predictive in predictives.values()])
    if problem.scatter:
        problem.predict_means(batch, range(problem.distance))
        for piece, draws in (
            problem.chance.draws(batch, list(predictives), _STD_NODES, predictives) if len(stds) else ()
        ):
            stds[:, piece] = draws.std(axis=2)
    else:
        for row in predictives.keys() - problem.needed:
            batch[row] = predictives[row].median
        problem.predict_at(batch, (responses.keys() - problem.needed - predictives.keys()) | problem.trees.keys())
    extras = {f"{problem.names[row]}_std": std for row, std in zip(predictives, stds, strict=True)}
    if problem.chance.known:
        extras["p_limits"] = problem.chance.probability(batch, predictives)
    if last is None:
        problem.region.measure(batch, extras.setdefault("extrapolation", batch[problem.distance]), exact=True)
    columns, added = problem.columns(batch), {}
    for role, values in {**extras, **(last or {})}.items():
        added[role] = unused_name(role, columns)
        columns[added[role]] = values
    return pd.DataFrame(columns, copy=False), added
