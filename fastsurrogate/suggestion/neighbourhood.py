"""A closer look where runs crowd round the best one.

One stationary model of the whole space takes the detail there for noise, or is too unsure of it. A second one, of
the nearest runs alone, finds its own scales.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._arrays import Bools, Floats
from ..models.gaussian_process.model import GaussianProcess
from ..models.gaussian_process.posterior import Posterior
from ..models.surrogate import FittedResponse
from ..optimize.problem import Problem
from .history import History

_SHARE, _MOST_RUNS = 0.4, 60
# Runs crowd if the near ones' median distance is under this share of the rest's. Even spacing gives a half or more.
_CROWDED = 0.4


class Neighbourhood(NamedTuple):
    """`runs` marks the finished runs in it, `corners` (d, 2) are its box, and `sources` its models by row."""

    runs: Bools
    corners: Floats
    sources: dict[int, FittedResponse]


def around(best: Floats, problem: Problem, history: History) -> Neighbourhood | None:
    """Of the (d, 1) best setting, for one objective that reads one response. None unless runs crowd there."""
    rows = problem.sources(problem.objectives) & problem.responses.keys()
    if len(problem.objectives) != 1 or len(rows) != 1 or len(problem.models) > 1:
        return None
    source, runs = problem.responses[row := rows.pop()].source, history.finished
    count = max(6 + 2 * len(runs), min(int(_SHARE * runs.shape[1]), _MOST_RUNS))
    if runs.shape[1] <= 1.3 * count or not isinstance(function := source.function, Posterior):
        return None
    training = history.training
    if source.name in training.pass_fail or training.censoring is not None or len(function.discounted):
        return None
    offsets = source.modelled_codes(runs) - source.modelled_codes(best)
    offsets = np.where(training.factors.categorical[:, None], offsets != 0, offsets)
    offsets /= function.basis.scale[:, None]
    distances = np.sort(np.linalg.norm(offsets, axis=0))
    if not 0 < distances[count // 2] < _CROWDED * distances[(count + len(distances)) // 2]:
        return None
    order = np.argsort(np.linalg.norm(offsets / function.basis.length[:, None], axis=0), kind="stable")
    near, position = np.zeros(len(order), dtype=bool), training.responses.index(source.name)
    near[order[:count]] = True
    own = training.subset(history.rows[near])
    own = replace(own, responses=[source.name], measured=own.measured[[position]], known_std=None)
    model = GaussianProcess(transform=None, log_inputs=[], outliers="keep")._fit_training(own)
    reach = np.abs(runs[:, near] - best).max(axis=1, keepdims=True)
    return Neighbourhood(near, best + reach * [-1, 1], {row: model._responses[0]})
