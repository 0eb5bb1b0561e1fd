"""Drop the boxes that bounds rule out, halve the others, and predict those that have become small."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...._arrays import Floats, Ints
from ...._parallel import stop_if_abandoned
from ...pareto.archive import Points
from ...pareto.known_front import KnownFront
from ..costs import region_cost
from ..scanning import Predicted, Scan
from ..selection import Counts, Intake, Selector
from .boxes import Boxes, SortedGrid, batches
from .goals import GoalBounds, Image
from .leaves import Leaves
from .quantities import QuantityBounds
from .sifting import Sifter

# How many boxes are bounded at once, and the nanoseconds that one takes beside its bounds.
CHUNK, _BOX_COST = 8192, 500.0
# What an input's width counts for in a box that the edge of the region may cross.
_EDGE_WEIGHT = 0.3
# A box is sifted once that costs no more than bounding so many boxes, and than this share of predicting it.
_SIFTING_BOXES, _SIFTING_SHARE = 6, 0.5
# About this share of the points that are left would go if their box were halved and sifted again.
_GAIN_BY_HALVING = 0.2


class Survivors(NamedTuple):
    """What is left of m boxes: those at `positions`, which have these `sizes` and `costs` as leaves, and `points`.

    `scores` (inputs, m) says where to cut each box, and `spent` (m,) what it cost, with the points that it left.
    `pruned` counts the points that are ruled out.
    """

    positions: Ints
    sizes: Ints
    costs: Floats
    points: Boxes
    scores: Floats
    spent: Floats
    pruned: int


class Pruner:
    """It pickles, and may be used by many threads. `box_cost` is roughly the nanoseconds that one box takes."""

    def __init__(self, scan: Scan, selector: Selector) -> None:
        self.scan, self.selector, self.grid = scan, selector, SortedGrid(scan)
        sample = scan.settings(np.random.default_rng(0).integers(scan.size, size=256))
        self.bounds = GoalBounds(QuantityBounds(scan.problem, sample), selector.layout)
        self.leaves, self._sifter = Leaves(scan, self.grid), Sifter(self.grid, self.bounds)
        self.box_cost = _BOX_COST + self.bounds.cost + 3 * region_cost(scan)

    def test(self, boxes: Boxes, known: KnownFront) -> Survivors:
        stop_if_abandoned()
        problem, sides = self.scan.problem, self.grid.sides(boxes)
        ends, first = self.grid.corners(boxes, self.bounds.quantities.height)
        best, possible, scores, *_ = image = self.bounds.image(ends)
        left = np.flatnonzero(possible)
        left = left[known.dominance_filter.survivors(best.take(left, axis=1))]
        left = self.bounds.uncovered(image, left, known.rescaled_filter)
        left = left[known.unbeaten(best.take(left, axis=1), first[left])]
        sizes = sides[0] * sides[1]
        pruned = int(sizes.sum() - sizes[left].sum())
        if problem.restricted and len(left):
            own = ends[:, : problem.inputs].take(left, axis=2)
            with np.errstate(all="ignore"):
                least, most = problem.region.bounds(own[0], own[1])
                scores[:, left] += self.bounds.widths(own) * _EDGE_WEIGHT * ~(most <= problem.largest)
            left = left[~(least > problem.largest)]
        costs, spent = self.leaves.cost(sides.take(left, axis=1)), np.full(len(boxes), self.box_cost)
        survivors = Survivors(left, sizes[left], costs, boxes[:0], self.bounds.on_axes(ends, scores), spent, pruned)
        return self._sifted(boxes, image, known, survivors)

    def search(
        self, roots: Boxes, known: KnownFront, leaf_cost: float, room: int, stride: int
    ) -> tuple[Counts, Points]:
        """Go depth first through these boxes, for the front of their points that `known` does not beat."""
        intake = Intake(self.selector, archive := self.scan.archive(known.boxes, room, patient=True), stride)
        stack, leaves, singles, pruned = roots, roots[:0], roots[:0], 0
        while len(stack):
            left, sizes, costs, points, scores, _, dropped = self.test(boxes := stack[-CHUNK:], known)
            small, pruned = (costs <= leaf_cost) | (sizes == 1), pruned + dropped
            stack = np.concatenate([stack[:-CHUNK], self.grid.halves(boxes, left[~small], scores)])
            leaves, singles = np.concatenate([leaves, boxes[left[small]]]), np.concatenate([singles, points])
            if not len(stack) or len(leaves) + len(singles) >= CHUNK // 4:
                # Single points have a routine of their own.
                for predicted in itertools.chain(self._predictions(leaves), self._predictions(singles)):
                    intake.offer(predicted, known.dominance_filter, known.unbeaten)
                leaves = singles = roots[:0]
        return intake.finish() + Counts(pruned=pruned), archive.front()

    def exactly(self, numbers: Ints) -> Points:
        """The front of those of these grid points that are feasible, with the values that a scan gives them."""
        intake = Intake(self.selector, archive := self.scan.archive(None, len(numbers), patient=True), self.scan.size)
        for predicted in self._predictions(self.grid.single(self.scan.places(numbers))):
            intake.offer(predicted, archive.dominance_filter)
        intake.finish()
        return archive.front()

    def _sifted(self, boxes: Boxes, image: Image, known: KnownFront, survivors: Survivors) -> Survivors:
        """Put in place of each small box the points of it that are left, if those are few."""
        left, sizes, costs, _, scores, spent, pruned = survivors
        efforts = sizes * self._sifter.cost
        tried = np.flatnonzero(efforts <= np.minimum(_SIFTING_BOXES * self.box_cost, _SIFTING_SHARE * costs))
        if not len(tried):
            return survivors
        most = (
            np.minimum(costs[tried], (2 * self.box_cost + efforts[tried]) / _GAIN_BY_HALVING) / self.leaves.single_cost
        )
        counts, points = self._sifter.sift(boxes, image, left[tried], sizes[tried], most, known.rescaled_filter)
        few = counts <= most
        spent[left[tried]] += efforts[tried] + counts * few * self.leaves.single_cost
        whole = np.delete(np.arange(len(left)), tried[few])
        pruned += int(sizes[tried[few]].sum()) - len(points)
        return Survivors(left[whole], sizes[whole], costs[whole], points, scores, spent, pruned)

    def _predictions(self, leaves: Boxes) -> Iterator[Predicted]:
        sides = self.grid.sides(leaves)
        for batch in batches(sides[0] * sides[1], self.leaves.capacity):
            stop_if_abandoned()
            if (predicted := self.leaves.predict(leaves[batch], sides[:, batch].copy())).evaluated:
                yield predicted
