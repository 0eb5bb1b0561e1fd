"""Drop the boxes that bounds rule out, halve the others, and predict those that have become small."""

from typing import NamedTuple

import numpy as np

from ...._arrays import Floats, Ints
from ...._parallel import stop_if_abandoned
from ...pareto.archive import Points
from ...pareto.known_front import KnownFront
from ..costs import region_cost
from ..scanning import Scan
from ..selection import Counts, Selector
from .boxes import Boxes, SortedGrid
from .goals import GoalBounds
from .leaves import Leaves
from .quantities import Quantities

# How many boxes are bounded at once, and the nanoseconds that one takes beside its bounds.
CHUNK, _BOX_COST = 4096, 250.0
# What an input's width counts for in a box that the edge of the region may cross.
_EDGE_WEIGHT = 0.3


class Survivors(NamedTuple):
    """Of some boxes: the positions of those that are left, and their sides, their costs as leaves, and their scores."""

    positions: Ints
    sides: Ints
    costs: Floats
    scores: Floats
    dropped: Counts


class Pruner:
    """It pickles, and may be used by many threads. `box_cost` is roughly the nanoseconds that one box takes."""

    def __init__(self, scan: Scan, selector: Selector) -> None:
        self.scan, self.selector, self.grid = scan, selector, SortedGrid(scan)
        sample = scan.settings(np.random.default_rng(0).integers(scan.size, size=256))
        self.bounds = GoalBounds(Quantities(scan.problem, sample), selector.layout)
        self.leaves = Leaves(scan, self.grid)
        self.box_cost = _BOX_COST + self.bounds.cost + 3 * region_cost(scan)

    def test(self, boxes: Boxes, known: KnownFront) -> Survivors:
        problem, sides = self.scan.problem, self.grid.sides(boxes)
        ends, first = self.grid.corners(boxes, self.bounds.quantities.height)
        best, possible, scores, *_ = image = self.bounds.image(ends)
        left = np.flatnonzero(possible)
        left = left[known.dominance_filter.survivors(best.take(left, axis=1))]
        left = self.bounds.uncovered(image, left, known.dominance_filter)
        left = left[known.unbeaten(best.take(left, axis=1), first[left])]
        sizes = sides[0] * sides[1]
        pruned = int(sizes.sum() - sizes[left].sum())
        if problem.restricted and len(left):
            own = ends[:, : problem.inputs].take(left, axis=2)
            with np.errstate(all="ignore"):
                least, most = problem.distance_bounds(own[0], own[1])
                scores[:, left] += self.bounds.widths(own) * _EDGE_WEIGHT * ~(most <= problem.largest)
            left = left[~(least > problem.largest)]
        sides = sides.take(left, axis=1)
        return Survivors(left, sides, self.leaves.cost(sides), self.bounds.on_axes(ends, scores), Counts(pruned=pruned))

    def branch(self, boxes: Boxes, known: KnownFront, leaf_cost: float) -> tuple[Boxes, Boxes, Counts]:
        """Of the boxes that survive: those that cost at most `leaf_cost` or are one point, and the others' halves."""
        stop_if_abandoned()
        left, sides, costs, scores, dropped = self.test(boxes, known)
        small = (costs <= leaf_cost) | (sides[0] * sides[1] == 1)
        return boxes.take(left[small], axis=0), self.grid.halves(boxes, left[~small], scores), dropped

    def search(
        self, roots: Boxes, known: KnownFront, leaf_cost: float, room: int, stride: int
    ) -> tuple[Counts, Points]:
        """Go depth first through these boxes, for the front of their points that `known` does not beat."""
        counts, stack, waiting = Counts(), roots, roots[:0]
        archive = self.scan.archive(known.boxes, room, patient=True)
        while len(stack):
            leaves, halves, dropped = self.branch(stack[-CHUNK:], known, leaf_cost)
            stack, waiting = np.concatenate([stack[:-CHUNK], halves]), np.concatenate([waiting, leaves])
            counts += dropped
            sides = self.grid.sides(waiting)
            stops, start = np.cumsum(sides[0] * sides[1]), 0
            while start < len(waiting):
                stop = int(np.searchsorted(stops, self.leaves.capacity + (stops[start - 1] if start else 0), "right"))
                if stop == len(waiting) and len(stack):
                    break
                stop_if_abandoned()
                predicted = self.leaves.predict(waiting[start:stop], sides[:, start:stop].copy())
                found, points = self.selector.select(predicted, known.dominance_filter, stride, known.unbeaten)
                archive.add(points)
                counts, start = counts + found, stop
            waiting = waiting[start:]
        return counts, archive.front()

    def exactly(self, numbers: Ints) -> Points:
        """Those of these grid points that are feasible, with the values that a leaf gives them."""
        boxes, nothing = self.grid.single(self.scan.places(numbers)), self.selector.no_filter
        parts = [boxes[start : start + CHUNK] for start in range(0, len(boxes), CHUNK)]
        found = [self.selector.select(self.leaves.predict(one, self.grid.sides(one)), nothing)[1] for one in parts]
        return Points.joined([self.scan.no_points(), *found])
