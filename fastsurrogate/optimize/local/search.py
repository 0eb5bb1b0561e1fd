"""One objective, to full precision."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from ... import progress
from ..._parallel import serial_blas
from ..._settings import check_integer, listed
from ...models.base import Model
from ...space.bounds import Bounds
from ..front import Front, Outcome, assemble
from ..goals import GoalKeywords
from ..infeasible import closest, explain
from ..problem import Problem
from .landscape import Landscape, Trials, objective_score
from .multistart import explore, refine

# Scores this close are equal, as are those of all settings that hit a target.
_TIED = 1e-15


def optimum(
    model: Model | Sequence[Model],
    *,
    bounds: Bounds | None = None,
    random_state: int = 0,
    **goals: Unpack[GoalKeywords],
) -> Front:
    """Find the best setting for one objective, to full precision.

    The best of a few hundred random settings and the runs are each followed downhill, within the limits and the
    region of the runs. Other levels and steps are then tried, until none is better.

    Parameters
    ----------
    model : Model or list of Model
        Fitted models, with different responses.
    bounds : mapping, optional
        As for `sweep`.
    random_state : int
    **goals
        As for `sweep`, with one name in `minimize`, `maximize` or `target`, or with `limits` alone.

    Returns
    -------
    Front
        With one row, or one for each level of `by`.

    Raises
    ------
    InfeasibleError
        If no setting that was tried meets the limits.

    References
    ----------
    J. Nocedal and S. J. Wright, Numerical Optimization, 2nd edition, chapter 18. Springer, 2006.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
    >>> best = fs.optimum(model, maximize="MRR", limits="Ra <= 7").table.iloc[0]
    >>> best.material, round(float(best.Ra), 6)
    ('Graphite', 7.0)
    """
    seed = check_integer("random_state", random_state, 0)
    with serial_blas():
        problem = Problem.of(model, bounds, goals)
        if len(problem.objectives) > 1:
            names = listed(problem.goals.labels)
            raise ValueError(f"optimum takes one objective, not {names}; sweep and nsga2 find a front of several")
        levels, outcomes, failures = problem.levels(), {}, {}
        with progress.task("Searching", len(levels)) as advance:
            for level, fixed in levels.items():
                landscape, random = Landscape(problem, fixed, objective_score(problem, 0)), np.random.default_rng(seed)
                trials = refine(landscape, sample := explore(landscape, random), random)
                evaluated, skipped, feasible = landscape.counts.tolist()
                outcomes[level] = Outcome(
                    trials.batch.take(_surest(problem, trials), axis=1), evaluated, skipped, feasible
                )
                if not feasible:
                    tried = np.hstack([trials.batch, sample.batch])
                    nearest = tried.take(closest(problem, tried, confident=True), axis=1)
                    failures[level] = explain(problem, nearest, skipped, exhaustive=False)
                advance()
        return assemble(problem, "optimum", outcomes, failures)


def _surest(problem: Problem, trials: Trials) -> list[int]:
    """Of the best feasible settings, the likeliest to meet the limits, and then the one amid the runs."""
    tied = np.flatnonzero((trials.violation == 0) & (trials.score <= trials.score[0] + _TIED))
    if len(tied) > 1 and problem.goals.target:
        batch = problem.evaluate(trials.batch.take(tied, axis=1))
        chances = problem.p_limits(batch)
        tied = tied[np.lexsort([batch[problem.distance], *([] if chances is None else [-chances.round(2)])])]
    return tied[:1].tolist()
