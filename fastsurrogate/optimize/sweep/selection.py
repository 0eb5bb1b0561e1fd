"""From predicted points to those that are feasible and may be on the front."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._compiled.pareto.screening import collect
from ..._parallel import parallel_map
from ...models.predictive import standard_quantile
from ..pareto.archive import Points
from ..pareto.dominance_filter import DominanceFilter, Screening
from ..responses import Response
from .costs import confidence_cost
from .scanning import Predicted, Scan

# In nanoseconds: the standard deviations that are worth a new dominance filter, and those that an exact count may take.
_WORTH_FILTER, _EXACT_COUNT = 3e5, 1.5e7
# Otherwise the count takes this share of a sweep's work, and at most so many points.
_COUNTING_SHARE, _LARGEST_SAMPLE = 0.1, 2**18


class Counts(NamedTuple):
    """Of the `evaluated` points, `passed` met the limits by their predicted values.

    Under `confidence`, `sample` has the numbers of one in `stride` of those.
    """

    evaluated: int = 0
    passed: int = 0
    pruned: int = 0
    sample: tuple[Ints, ...] = ()

    def __add__(self, other: "Counts") -> "Counts":  # type: ignore[override]
        return Counts(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))  # type: ignore[operator]


class Selector:
    """Standard deviations are dear, so under `confidence` they are worked out last, for what is not yet dominated."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.problem, self.layout = scan, scan.problem, _layout(scan)
        self.no_filter = DominanceFilter(np.empty((len(self.problem.objectives), 0)))
        self._carried, self._cost = np.array(scan.carried), confidence_cost(scan.problem)

    def select(
        self,
        predicted: Predicted,
        dominance_filter: DominanceFilter,
        stride: int = 0,
        unbeaten: Callable[[Floats, Ints], Bools] | None = None,
    ) -> tuple[Counts, Points]:
        """The feasible points that pass the filter and the exact test. With a `stride`, the counts get a sample."""
        evaluated, batch, numbers_at = predicted
        if not evaluated:
            return Counts(), self.scan.no_points()
        passed, positions = dominance_filter.screen(batch, self.layout)
        values = np.empty((len(self._carried), len(positions)))
        collect(batch, self._carried, self.scan.signs, positions, values)
        points = Points(numbers_at(positions), values)
        if unbeaten and len(positions):
            points = points.take(np.flatnonzero(unbeaten(values[: len(self.layout.signs)], points.keys)))
        if not self.problem.uncertain:
            return Counts(evaluated, passed), points
        sample = (self._sample(predicted, stride),) if stride and passed else ()
        return Counts(evaluated, passed, 0, sample), self._confident(points)

    def stride(self, points: float, cost: float) -> int:
        """One in how many of the `points` of a sweep with this `cost` the count of feasible points can afford."""
        if points * self._cost <= _EXACT_COUNT:
            return 1
        return math.ceil(points / np.clip(_COUNTING_SHARE * cost / self._cost, 1, _LARGEST_SAMPLE))

    def feasible(self, counts: Counts, front_rows: int) -> int:
        """Under `confidence` this goes by the sample, which on a small grid is every point."""
        if not self.problem.uncertain or not front_rows:
            return counts.passed if front_rows else 0
        sample = np.concatenate([np.empty(0, dtype=np.int64), *counts.sample])
        pieces = np.array_split(sample, max(math.ceil(len(sample) * self._cost / 2e6), 1))
        held = sum(np.count_nonzero(one) for one in parallel_map(self._holds, pieces)) if len(sample) else 0
        return max(counts.passed * int(held) // max(len(sample), 1), front_rows)

    def _sample(self, predicted: Predicted, stride: int) -> Ints:
        """One point from each `stride`, at a place that wanders, so as not to fall into step with an axis."""
        _, batch, numbers_at = predicted
        first = int(numbers_at(np.zeros(1, dtype=np.int64))[0])
        starts = np.arange(0, batch.shape[1], stride)
        tried = starts + ((starts + first % 2**31) * 0.6180339887498949 % 1 * stride).astype(np.int64)
        tried = tried[tried < batch.shape[1]]
        return numbers_at(tried[self.no_filter.screen(batch.take(tried, axis=1), self.layout)[1]])

    def _holds(self, numbers: Ints) -> Bools:
        return self.problem.confident(self.scan.settings(numbers))

    def _confident(self, points: Points) -> Points:
        """A few points are judged first. Those that hold dominate many others, which then need no judging."""
        objectives, found = len(self.layout.signs), []
        while len(points.keys):
            step = 8 ** max(int(math.log(len(points.keys) * self._cost / _WORTH_FILTER, 8) + 1), 0)
            tried = np.arange(len(points.keys)) % min(step, max(len(points.keys) // 8, 1)) == 0
            some, points = points.take(np.flatnonzero(tried)), points.take(np.flatnonzero(~tried))
            found.append(some.take(np.flatnonzero(self._holds(some.keys))))
            if len(points.keys):
                points = points.take(DominanceFilter(found[-1].values[:objectives]).survivors(points.values))
        return Points.joined([points, *found])


def _layout(scan: Scan) -> Screening:
    """The limits on predicted values. Under `confidence`, those on responses leave room for the noise at least."""
    problem, layout = scan.problem, scan.problem.layout()
    if problem.uncertain and not problem.chance.sampled:
        for row, ends in zip(layout.limited.tolist(), layout.ranges, strict=True):
            if row in problem.uncertain:
                response = problem.responses[row]
                noise = _noise(response, scan.settings(np.zeros(1, dtype=np.int64)))
                ends[:] = _narrowed(response, ends[0], ends[1], noise, problem.goals.confidence or 0.5)
    return layout


def _noise(response: Response, batch: Floats) -> float:
    """A little under the least standard deviation that a new measurement has anywhere, on the modelled scale."""
    codes = np.nan_to_num(response.own_codes(batch))
    whole, function = (float(response.source.predictive(codes, noise).scale[0]) for noise in (True, False))
    return math.sqrt(max(whole**2 * (1 - 1e-9) - function**2, 0.0))


def _narrowed(response: Response, low: float, high: float, noise: float, confidence: float) -> tuple[float, float]:
    """Each end moves in to a prediction that is seen to fail with the noise alone, as all beyond it then do."""
    reach = 0.999 * standard_quantile(confidence, response.fitted.degrees_of_freedom) * noise
    with np.errstate(all="ignore"):
        edges = np.array(response.transform.modelled_range(low, high)) + np.array([reach, -reach])
        predictive = response.source.distribution(edges, np.full(2, noise))
        (lower, _), (_, upper), (start, end) = *predictive.bounds(confidence), predictive.median
    return max(start, low) if lower < low else low, min(end, high) if upper > high else high
