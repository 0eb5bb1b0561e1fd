"""Feasible points that are known so far, and the exact test of what they leave worth looking at."""

from collections.abc import Callable
from typing import Self

import numpy as np

from ..._arrays import Bools, Floats, Ints
from .archive import Points
from .dominance_filter import DominanceFilter
from .exact import nondominated
from .point_tree import PointTree

# The filter judges the pieces of every box, so a fine table pays.
_MOST_CELLS = 2**19


class KnownFront:
    """Made from `points` whose values are the objectives alone, possibly none. Never changed once made.

    `boxes` are an `Archive`'s. With them, a point is also beaten if thinning is certain to drop it.
    `rescaled_filter` is for objectives on the scale that `rescaled` puts them on.
    """

    def __init__(self, points: Points, boxes: Floats | None, rescaled: Callable[[Floats], Floats]) -> None:
        self.points, self.boxes, self._rescaled = points, boxes, rescaled
        self.dominance_filter = DominanceFilter(points.values, _MOST_CELLS)
        values = rescaled(points.values)
        same = np.array_equal(values, points.values)
        self.rescaled_filter = self.dominance_filter if same else DominanceFilter(values, _MOST_CELLS)
        if len(points.keys):
            self._tree = PointTree(points.values, points.keys)
            self._best = points.values.min(axis=1, keepdims=True)
            self._lattice = None if boxes is None else PointTree(*_on_lattice(points.values, boxes))

    def unbeaten(self, values: Floats, keys: Ints) -> Bools:
        """Which of these points (k, m) may be in the result. If one is not, nor is any with larger values and key."""
        if not len(self.points.keys):
            return np.ones(len(keys), dtype=bool)
        unbeaten = self._tree.unbeaten(values, keys)
        if self._lattice is not None and self.boxes is not None:
            unbeaten &= self._lattice.unbeaten(*_on_lattice(values, self.boxes)) | (values <= self._best).any(axis=0)
        return unbeaten

    def joined(self, others: list[Points], room: int) -> Self:
        """With these points too, or with about `room` of the best of all."""
        parts = [self.points, *others]
        values = np.hstack([one.values[: len(self.points.values)] for one in parts])
        points = Points(np.concatenate([one.keys for one in parts]), values)
        points = points.take(nondominated(points.values, points.keys))
        if self.boxes is not None and len(points.keys) > room:
            whole = type(self)(points, self.boxes, self._rescaled)
            points = points.take(np.flatnonzero(whole.unbeaten(points.values, points.keys)))
        return type(self)(some_of(points, room), self.boxes, self._rescaled)


def some_of(points: Points, room: int) -> Points:
    """About `room` of the points at most, with the best in each row."""
    if len(points.keys) <= room:
        return points
    spread = np.linspace(0, len(points.keys) - 1, room).astype(np.int64)
    kept = np.zeros(len(points.keys), dtype=bool)
    kept[spread] = kept[points.values.argmin(axis=1)] = True
    return points.take(np.flatnonzero(kept))


def _on_lattice(values: Floats, boxes: Floats) -> tuple[Floats, Ints]:
    """Each point's box, and a key that rises with its first objective, which decides within a box."""
    bits = (values[0] + 0.0).view(np.int64)
    with np.errstate(over="ignore"):
        return np.floor((values - boxes[0][:, None]) * boxes[1][:, None]), np.where(bits < 0, bits ^ (2**63 - 1), bits)
