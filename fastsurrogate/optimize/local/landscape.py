"""One score to minimise over a problem's settings, within its limits and its region."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..problem import Problem
from ..responses import Response

# From a batch with the needed rows, values of the order of 1.
Score = Callable[[Floats], Floats]
# The weight of the other objectives, which settle ties.
_TIE_BREAK = 1e-6


class Trials(NamedTuple):
    """A batch, each setting's score, and by how much it is infeasible: 0 if it is not."""

    batch: Floats
    score: Floats
    violation: Floats

    def take(self, positions: Ints | slice) -> "Trials":
        return Trials(np.ascontiguousarray(self.batch[:, positions]), self.score[positions], self.violation[positions])

    def best(self, count: int, *others: "Trials") -> "Trials":
        """Of these and the `others`: feasible ones by their score, and then the rest by their violation."""
        every = Trials(*map(np.hstack, zip(self, *others, strict=True))) if others else self
        return every.take(np.lexsort((every.score, every.violation))[:count])

    def beats(self, other: "Trials") -> bool:
        """Whether the first of these is clearly better than the first of the others."""
        return bool((self.violation[0], self.score[0] + 1e-10) < (other.violation[0], other.score[0]))


class Landscape:
    """`fixed` has codes by row. With `surety`, `p_limits` must be at least that.

    `levels`, `stepped` and `continuous` sort the free inputs that can move. `counts` has the settings judged so far:
    those like the runs, those unlike them, and the feasible.
    """

    def __init__(self, problem: Problem, fixed: dict[int, Floats], score: Score, surety: float | None = None) -> None:
        self.problem, self.space, self.fixed, self.score, self.surety = problem, problem.space, fixed, score, surety
        space = problem.space
        moving = [row for row in space.free if row not in fixed and space.upper[row] > space.lower[row]]
        self.levels = [row for row in moving if problem.factors.categorical[row]]
        self.stepped = [row for row in moving if row in space.choices and row not in self.levels]
        self.continuous = [row for row in moving if row not in space.choices]
        self.sole_response = _sole_response(problem)
        self.counts = np.zeros(3, dtype=np.int64)

    def judge(self, codes: Floats) -> Trials:
        """Settings on their steps, by the very tests that a sweep applies."""
        problem, batch = self.problem, self.problem.batch(codes.shape[1])
        batch[: problem.inputs] = codes
        for row, code in self.fixed.items():
            batch[row] = code
        problem.confine(batch)
        self.space.follow(batch)
        batch[problem.distance] = 0.0
        if problem.restricted:
            problem.measure_distance(batch)
        terms, outside = self._terms(batch), np.log(np.maximum(batch[problem.distance], 1.0))
        violation = np.maximum(terms[1:], 0.0).sum(axis=0) + outside
        violation[~np.isfinite(batch[problem.objectives]).all(axis=0) | np.isnan(violation)] = np.inf
        skipped = np.count_nonzero(outside)
        self.counts += (len(outside) - skipped, skipped, len(outside) - np.count_nonzero(violation))
        return Trials(batch, terms[0], violation)

    def terms(self, batch: Floats) -> Floats:
        """(1 + constraints, m): the score and what must not be positive, all continuous in the free inputs."""
        self.space.follow(batch, snapping=False)
        if not self.problem.restricted:
            return self._terms(batch)
        return np.vstack([self._terms(batch), np.log((1 + self.problem.region.cloud_distances(batch)) / 2)])

    def _terms(self, batch: Floats) -> Floats:
        problem = self.problem
        problem.predict(batch, lazily=False)
        with np.errstate(invalid="ignore", over="ignore"):
            terms = [self.score(batch)[None]]
            if problem.limits:
                terms.append(problem.excess(problem.limit_values(batch)))
        if self.surety is not None:
            terms.append(problem.chance.shortfall(batch, self.surety)[None])
        return np.vstack(terms) if len(terms) > 1 else terms[0]


def _sole_response(problem: Problem) -> Response | None:
    """The objective, if it is one response and nothing but ranges holds it back."""
    held = problem.limits or problem.scatter or (problem.restricted and problem.region.has_clouds)
    return None if held or len(problem.objectives) > 1 else problem.responses.get(problem.objectives[0])


def objective_score(problem: Problem, objective: int) -> Score:
    """For the pick of the objective at this position."""
    rows, sole = problem.objectives, _sole_response(problem)
    weights = problem.goals.signs / ((float(np.ptp(sole.readings)) or 1.0) if sole else problem.spreads[rows])
    # A distance from a target has a kink at its best, and its square has none.
    squared = problem.scatter is None and problem.goals.objectives[objective] in problem.goals.distances

    def score(batch: Floats) -> Floats:
        own = weights[objective] * batch[rows[objective]]
        own = np.square(own) if squared else own
        return own + _TIE_BREAK * (weights @ batch[rows]) if len(rows) > 1 else own

    return score


def knee_score(problem: Problem, best: Floats, worst: Floats) -> Score:
    """The squared distance from the ideal point, for a front with these ends in each objective."""
    spans = np.where(best == worst, np.inf, worst - best)[:, None]
    return lambda batch: np.square(np.maximum((batch[problem.objectives] - best[:, None]) / spans, 0.0)).sum(axis=0)
