"""Boxes of a grid: a run of neighbouring values along each axis. `_compiled.bounds.boxes` has their layout."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...._arrays import Floats, Ints
from ...._compiled.bounds import boxes as routines
from ..scanning import Scan

Boxes = NDArray[np.int32]


def batches(sizes: Ints, capacity: int) -> Iterator[slice]:
    """Runs of boxes with these numbers of points, of at most `capacity` points or one box each."""
    stops, start = np.cumsum(sizes), 0
    while start < len(sizes):
        stop = max(int(stops.searchsorted(stops[start] - sizes[start] + capacity, "right")), start + 1)
        yield slice(start, start := stop)


class SortedGrid:
    """A scan's axes, each in ascending order, and laid end to end in `codes`."""

    def __init__(self, scan: Scan) -> None:
        grid = scan.grid
        self.rows, self.leading = np.array(scan.rows, dtype=np.int64), grid.leading
        orders = [np.argsort(axis, kind="stable") for axis in grid.axes]
        self.codes = np.concatenate([axis[order] for axis, order in zip(grid.axes, orders, strict=True)])
        # A point's number in the grid is the sum of these over the axes.
        numbers = [order * stride for order, stride in zip(orders, scan.strides.tolist(), strict=True)]
        self.numbers = np.concatenate(numbers)
        self._least_numbers = np.concatenate([np.minimum.accumulate(own[::-1])[::-1] for own in numbers])
        stops = np.cumsum(grid.shape)
        self._places = np.empty(len(self.codes), dtype=np.int32)
        for order, stop in zip(orders, stops, strict=True):
            self._places[order + (stop - len(order))] = np.arange(stop - len(order), stop)
        self.whole: Boxes = np.array([[stops - grid.shape, stops - 1]], dtype=np.int32)

    def corners(self, boxes: Boxes, height: int) -> tuple[Floats, Ints]:
        """Ends (2, height, m) with the rows of the axes filled in, and at most the least number of a point in each."""
        ends, first = np.empty((2, height, len(boxes))), np.empty(len(boxes), dtype=np.int64)
        routines.corners(boxes, self.codes, self._least_numbers, self.rows, ends, first)
        return ends, first

    def sides(self, boxes: Boxes) -> Ints:
        """(2, m): how many of the folded grid's rows and columns each box has."""
        routines.count_sides(boxes, self.leading, sides := np.empty((2, len(boxes)), dtype=np.int64))
        return sides

    def halves(self, boxes: Boxes, chosen: Ints, scores: Floats) -> Boxes:
        """Both halves of each chosen box, cut across the input with the highest of the `scores` (inputs, m)."""
        routines.halve(
            boxes, chosen, scores, self.rows, halves := np.empty((2 * len(chosen), *boxes.shape[1:]), np.int32)
        )
        return halves

    def axes(self) -> list[Floats]:
        return np.split(self.codes, self.whole[0, 0, 1:])

    def single(self, places: Ints) -> Boxes:
        """Boxes of one point each, which has these (axes, m) positions along the axes as they were given."""
        points = self._places[places.T + self.whole[0, 0]]
        return np.ascontiguousarray(np.stack([points, points], axis=1))
