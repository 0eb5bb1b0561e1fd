"""Limits that must hold with a confidence. Standard deviations are dear, so as few as possible are worked out."""

import itertools
import math

import numpy as np

from ..._arrays import Floats
from ...models.predictive import standard_quantile
from ..pareto.archive import Points
from ..pareto.dominance_filter import DominanceFilter, Screening
from ..pareto.exact import nondominated
from ..responses import Response
from .costs import confidence_cost, point_cost
from .scanning import Scan

# In nanoseconds: the standard deviations that are worth a round of filtering, and those that an exact count may take.
_WORTH_FILTER, _EXACT_COUNT = 6e5, 1.5e7
# Otherwise the count takes this share of a sweep's work, and at most so many points.
_COUNTING_SHARE, _LARGEST_SAMPLE = 0.05, 2**18
# In each round, one in so many of the points is judged beside those that are non-dominated.
_STEPS = (256, 32, 8, 2)


def confident(scan: Scan, points: Points) -> Points:
    """Those of the points that hold with the confidence, less many that those dominate.

    The best are judged first, with a few others in case they fail. Those that hold leave most of the rest dominated.
    """
    objectives, cost, found = len(scan.problem.objectives), confidence_cost(scan.problem), []
    for step in _STEPS:
        if len(points.keys) * cost <= _WORTH_FILTER or len(points.keys) <= 64:
            break
        tried = np.zeros(len(points.keys), dtype=bool)
        tried[::step] = tried[nondominated(points.values[:objectives], points.keys)] = True
        some, points = points.take(np.flatnonzero(tried)), points.take(np.flatnonzero(~tried))
        found.append(holding(scan, some))
        points = points.take(DominanceFilter(found[-1].values[:objectives]).survivors(points.values))
    return Points.joined([*found, holding(scan, points)])


def sampling_stride(scan: Scan, points: float, cost: float) -> int:
    """One in how many of the `points` of a sweep with this `cost` can be judged just to count the feasible ones."""
    if not scan.problem.uncertain:
        return 1
    each = confidence_cost(scan.problem) + point_cost(scan, folded=False)
    if points * each <= _EXACT_COUNT:
        return 1
    least = math.ceil(points / np.clip(_COUNTING_SHARE * cost / each, 64, _LARGEST_SAMPLE))
    # It must not fall into step with an axis.
    return next(stride for stride in itertools.count(least) if math.gcd(stride, 2 * scan.size) == 1)


def holding(scan: Scan, points: Points) -> Points:
    """All those of the points that hold with the confidence."""
    if not len(points.keys):
        return points
    return points.take(np.flatnonzero(scan.problem.confident(scan.settings(points.keys))))


def narrowed_layout(scan: Scan) -> Screening:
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
