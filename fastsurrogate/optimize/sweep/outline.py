"""A rough front of a grid, by moving at random from its best points so far. It is the same on every run."""

import numpy as np

from ..._arrays import Floats, Ints
from ..infeasible import closest
from ..pareto.archive import Points
from ..pareto.dominance_filter import DominanceFilter
from ..pareto.exact import nondominated
from ..pareto.known_front import some_of
from .confidence import confident
from .costs import point_cost, region_cost
from .scanning import Predicted, Scan
from .selection import Selector

_SMALLEST_GENERATION, _LARGEST_GENERATION, _GENERATIONS = 512, 16_384, 12
# The front is merged anew with each generation, so it is held to this many times a generation's size.
_FRONT_PER_POINT = 4
# The nanoseconds that it takes to choose one point, for each axis, and to merge it.
_MOVE_COST, _MERGE_COST = 15.0, 300.0


class Outline:
    """`front` has the non-dominated feasible points so far, and `sample` the objectives of the first points tried.

    While no point is feasible, `nearest` has the numbers of those that come closest. The values may differ from a
    scan's in their last bits.
    """

    def __init__(self, scan: Scan, selector: Selector) -> None:
        self.scan, self._selector, self._random = scan, selector, np.random.default_rng(0)
        self.front, self.sample = scan.no_points(objectives_only=True), np.empty(0)
        self.nearest = np.empty(0, dtype=np.int64)
        self._cost = _MERGE_COST + _MOVE_COST * len(scan.rows) + point_cost(scan, folded=False) + region_cost(scan)

    def grow(self, effort: float) -> None:
        """For about this many nanoseconds."""
        points = effort / self._cost
        size = int(np.clip(points / _GENERATIONS, _SMALLEST_GENERATION, _LARGEST_GENERATION))
        if self.scan.size <= points:
            self._offer(np.arange(self.scan.size), self.scan.size)
            return
        for _ in range(max(round(points / size), 4)):
            self._offer(self._moved(size), max(_FRONT_PER_POINT * size, len(self.front.keys)))

    def _moved(self, count: int) -> Ints:
        """A few axes move, by steps of every size. The ends of the front get more than their share."""
        scan, random = self.scan, self._random
        parents = self.front.keys if len(self.front.keys) else self.nearest
        if not len(parents):
            return random.integers(scan.size, size=count)
        chosen = random.choice(parents, count)
        if len(self.front.keys):
            chosen[: count // 8] = random.choice(parents[self.front.values.argmin(axis=1)], count // 8)
        places, shape = scan.places(chosen), np.array(scan.grid.shape)
        for points in (np.arange(count), random.integers(count, size=count * 3 // 2)):
            axes, signed = random.integers(len(shape), size=len(points)), random.uniform(-1, 1, len(points))
            steps = np.copysign((2.0 * shape[axes]) ** (signed * signed), signed).astype(np.int64)
            places[axes, points] = (places[axes, points] + steps).clip(0, shape[axes] - 1)
        return np.concatenate([scan.strides @ places, self.nearest, random.integers(scan.size, size=count // 32)])

    def _offer(self, numbers: Ints, room: int) -> None:
        problem, objectives = self.scan.problem, len(self.front.values)
        numbers, old = np.sort(numbers), np.append(np.sort(self.front.keys), self.scan.size)
        numbers = numbers[(np.diff(numbers, prepend=-1) > 0) & (old[old.searchsorted(numbers)] != numbers)]
        if not len(numbers):
            return
        batch = problem.evaluate(self.scan.settings(numbers))
        if not self.sample.size:
            self.sample = batch[problem.objectives] * problem.goals.signs[:, None]
        predicted = Predicted(len(numbers), batch, numbers.take)
        found = self._selector.select(predicted, DominanceFilter(self.front.values))[1]
        found = confident(self.scan, found) if problem.uncertain else found
        both = Points.joined([self.front, Points(found.keys, found.values[:objectives])])
        self.front = some_of(both.take(nondominated(both.values, both.keys)), room)
        self.nearest = numbers[:0] if len(self.front.keys) else self._nearest(numbers, batch)

    def _nearest(self, numbers: Ints, batch: Floats) -> Ints:
        problem = self.scan.problem
        if not len(near := closest(problem, batch)):
            return numbers[batch[problem.distance].argsort(kind="stable")[:16]]
        return numbers[near[closest(problem, batch.take(near, axis=1), confident=True)]]
