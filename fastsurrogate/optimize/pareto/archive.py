"""The front of all the points offered so far. The result does not depend on the order in which they came."""

import threading
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.pareto.dominance import least_in_boxes
from ..._settings import check_number
from .dominance_filter import DominanceFilter
from .exact import exact_front, nondominated

MAX_FRONT_ROWS = 2_500_000
# How many new points are gathered before a merge.
_FEWEST_TO_MERGE, _MOST_TO_MERGE = 2048, 2**19
# Between these counts, the points that a dominance filter leaves are kept without the exact filter.
_FEWEST_UNFILTERED, _MOST_UNFILTERED = 4096, 2**17


class Points(NamedTuple):
    """`values` starts with the k minimised objectives; further rows ride along. Of equal points the lowest key wins."""

    keys: Ints
    values: Floats

    def take(self, positions: Ints) -> "Points":
        return Points(self.keys.take(positions), self.values.take(positions, axis=1))

    @staticmethod
    def joined(parts: list["Points"]) -> "Points":
        return Points(np.concatenate([one.keys for one in parts]), np.hstack([one.values for one in parts]))


class Archive:
    """Many threads may `add` at once. `dominance_filter` drops only points that are certain not to be on the front.

    With `boxes`, the origins and scales (2, k) of a lattice, the front is thinned to the lexicographically least
    point of each non-dominated box, and each objective's best point. A `patient` archive, whose filter nobody reads,
    merges only to save memory.
    """

    def __init__(
        self, objectives: int, rows: int, boxes: Floats | None = None, room: int | None = None, patient: bool = False
    ) -> None:
        self.objectives, self.boxes = objectives, boxes
        self.room = MAX_FRONT_ROWS if room is None else room
        self.dominance_filter = DominanceFilter(np.empty((objectives, 0)))
        self._kept = Points(np.empty(0, dtype=np.int64), np.empty((rows, 0)))
        self._waiting: list[Points] = []
        self._fewest = _MOST_UNFILTERED if patient else _FEWEST_TO_MERGE
        self._count, self._due, self._front_rows = 0, self._fewest if patient else 1, 0
        self._adding, self._merging = threading.Lock(), threading.Lock()

    def add(self, points: Points, hurry: bool = False) -> None:
        """In a `hurry`, even a few points are merged at once, for the sake of the filter."""
        if not len(points.keys):
            return
        if self.boxes is not None and len(points.keys) > _FEWEST_TO_MERGE:
            points = self._with_best(points, self._least_in_boxes(points, self.boxes)[0])
        with self._adding:
            self._waiting.append(points)
            self._count += max(len(points.keys), _FEWEST_TO_MERGE * hurry)
        # While one thread merges the others go on, unless they are so far ahead that memory would grow.
        if self._count >= self._due and self._merging.acquire(blocking=self._count > self._due + _MOST_TO_MERGE):
            try:
                if self._count >= self._due:
                    self._merge(final=False)
            finally:
                self._merging.release()

    def front(self) -> Points:
        """In the order of their keys."""
        with self._merging:
            self._merge(final=True)
            self._kept = self._kept.take(np.argsort(self._kept.keys))
            return self._kept

    def _merge(self, final: bool) -> None:
        """Filter the points with themselves. The exact filter costs ten times more, so it waits until they are many."""
        points, objectives = self._take_all(), self.objectives
        # Past three objectives a filter needs the strong points of a front, and a large front is finer than its table.
        exact = objectives > 3 or self._front_rows > _MOST_UNFILTERED
        if not exact:
            self.dominance_filter = DominanceFilter(points.values[:objectives])
            points = points.take(self.dominance_filter.survivors(points.values))
            most = min(max(_MOST_UNFILTERED, 2 * self._front_rows), self.room)
            exact = final or not _FEWEST_UNFILTERED < len(points.keys) <= most
        if exact:
            find = nondominated if objectives > 3 else exact_front
            points = points.take(find(points.values[:objectives], points.keys))
            if not final:
                self.dominance_filter = DominanceFilter(points.values[:objectives])
            points = self._thinned(points)
            self._front_rows = len(points.keys)
        # Waiting for as many new points as there are old keeps the total work within a few times the last merge.
        self._kept, self._due = points, min(max(len(points.keys), self._fewest), _MOST_TO_MERGE)
        if self._front_rows > self.room:
            remedy = "set resolution, such as 0.01, to thin it" if self.boxes is None else "set a larger resolution"
            raise ValueError(f"the front has passed the limit of {MAX_FRONT_ROWS:,} rows; {remedy}")

    def _take_all(self) -> Points:
        with self._adding:
            parts, self._waiting, self._count = [self._kept, *self._waiting], [], 0
        self._kept = self._kept.take(np.empty(0, dtype=np.int64))
        return Points.joined(parts)

    def _thinned(self, front: Points) -> Points:
        if self.boxes is None or not len(front.keys):
            return front
        least, boxes = self._least_in_boxes(front, self.boxes)
        return self._with_best(front, least[nondominated(boxes.T)])

    def _least_in_boxes(self, points: Points, cuts: Floats) -> tuple[Ints, Floats]:
        count = len(points.keys)
        slots = np.full(4 << (count - 1).bit_length(), -1)
        boxes, least = np.empty((count, self.objectives)), np.empty(count, dtype=np.int64)
        found = least_in_boxes(points.values[: self.objectives], points.keys, cuts, slots, boxes, least)
        return least[:found], boxes[:found]

    def _with_best(self, points: Points, chosen: Ints) -> Points:
        objectives = points.values[: self.objectives]
        best = []
        for own in objectives:
            tied = np.arange(len(own))[own == own.min()]
            for tiebreak in (*objectives, points.keys):
                tied = tied[tiebreak[tied] == tiebreak[tied].min()] if len(tied) > 1 else tied
            best.append(tied[0])
        return points.take(np.union1d(chosen, best))


def check_resolution(resolution: float | None) -> float | None:
    return None if resolution is None else check_number("resolution", resolution, 1e-12, 1)


def boxes_for(resolution: float, front: Floats, sample: Floats) -> Floats:
    """Boxes of this share of each objective's range over a `front` (k, m).

    Where that has no range, they come from the wider `sample`, and err on the small side.
    """
    finite = sample[:, np.isfinite(sample).all(axis=0)]
    origin, span = np.zeros(len(sample)), np.zeros(len(sample))
    for values, share in ((finite, 0.01), (front, 1.0)):
        if values.size:
            origin, own = values.min(axis=1), np.ptp(values, axis=1)
            span = np.where(own > 0, share * own, span)
    return np.array([origin, 1 / (resolution * np.where(span > 1e-290, span, 1.0))])
