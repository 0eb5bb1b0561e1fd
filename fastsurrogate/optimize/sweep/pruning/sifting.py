"""Near the front nearly every half of a box survives. There it is cheaper to bound its points one by one."""

import numpy as np

from ...._arrays import Floats, Ints
from ...._compiled.backend.lanes import WIDTH
from ...._compiled.bounds.sifting import point_ends, points_at
from ...pareto.dominance_filter import DominanceFilter
from .boxes import Boxes, SortedGrid, batches
from .goals import GoalBounds, Image

# The nanoseconds that one point takes in the dominance filter, and the share of a box's deriving that it takes.
_SCREENING_COST, _DERIVING_SHARE = 3.0, 0.4


class Sifter:
    """`cost` is roughly the nanoseconds that one point takes, or infinite if the planes say nothing of points."""

    def __init__(self, grid: SortedGrid, bounds: GoalBounds) -> None:
        self.grid, self.bounds, quantities = grid, bounds, bounds.quantities
        self._codes = np.concatenate(list(map(quantities.even_codes, grid.rows.tolist(), grid.axes())))
        usable = bounds.in_pieces and not bounds.problem.followers
        self.cost = _SCREENING_COST + _DERIVING_SHARE * quantities.deriving_cost if usable else np.inf

    def sift(
        self, boxes: Boxes, image: Image, chosen: Ints, sizes: Ints, most: Floats, dominance_filter: DominanceFilter
    ) -> tuple[Ints, Boxes]:
        """How many points of each chosen box, of these `sizes`, are left; and those points, unless over the `most`."""
        quantities, (bounds, planes, *_) = self.bounds.quantities, image.sources
        rows, found, before = np.array(quantities.sources), [], 0
        for batch in batches(sizes, self.bounds.capacity):
            count = int(sizes[batch].sum())
            ends = self.bounds.room_for(count + WIDTH)
            point_ends(boxes, chosen[batch], self._codes, self.grid.rows, planes, bounds, rows, ends)
            passing = self.bounds.passing(ends, image, dominance_filter)
            found.append(before + passing[: passing.searchsorted(count)])
            before += count
        positions = np.concatenate(found)
        counts = np.diff(positions.searchsorted(np.cumsum(sizes)), prepend=0)
        positions = positions[(counts <= most).repeat(counts)]
        points_at(boxes, chosen, sizes, positions, points := np.empty((len(positions), *boxes.shape[1:]), np.int32))
        return counts, points
