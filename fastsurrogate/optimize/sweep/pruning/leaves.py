"""Predictions at every point of many small boxes, bit for bit as a full scan makes them.

A scan multiplies a kernel's factors for the leading axes by those for the others, which rounds differently from a
kernel over all the axes at once. So a leaf is folded in the same place as the whole grid.
"""

from functools import cached_property, partial
from typing import cast

import numpy as np

from ...._arrays import Floats, Ints
from ...._compiled.backend.lanes import WIDTH
from ...._compiled.bounds.boxes import numbers_at, unfold
from ...._compiled.bounds.leaves import COLUMNS_AT_ONCE, MOST_COLUMNS, box_means, point_means
from ....models.kernel.expansion import KernelExpansion
from ....space.tiles import TILE_POINTS
from ..costs import PRODUCT_COST, centres_if_folded, mean_cost, point_cost, region_cost
from ..scanning import Predicted, Scan, predict_scattered
from .boxes import Boxes, SortedGrid

# In nanoseconds: writing out one input's code for one point, and the bookkeeping for one leaf.
_UNFOLD_COST, _LEAF_COST = 0.8, 100.0


class Leaves:
    """It predicts up to `capacity` points at once, and a leaf of one point in about `single_cost` nanoseconds."""

    def __init__(self, scan: Scan, grid: SortedGrid) -> None:
        self.scan, self.grid, problem = scan, grid, scan.problem
        axes, self.capacity = np.arange(len(scan.rows)), min(scan.capacity, TILE_POINTS)
        self._sides = axes[: grid.leading], axes[grid.leading :]
        self._folded = [row for row in scan.responses if centres_if_folded(scan, row)]
        pointwise = [problem.responses[row] for row in scan.responses if row not in self._folded]
        read = {*problem.needed, *(row for response in pointwise for row in response.inputs)}
        self._inputs = [row for row in scan.rows if problem.pointwise or problem.restricted or row in read]
        self._kernel_cost = sum(mean_cost(problem.responses[row].fitted) for row in self._folded)
        self._product_cost = PRODUCT_COST * sum(centres_if_folded(scan, row) for row in self._folded)
        self._point_cost = _UNFOLD_COST * len(self._inputs) + point_cost(scan) + region_cost(scan)
        self.single_cost = _LEAF_COST + 1.7 * self._kernel_cost + self._point_cost

    def cost(self, sides: Ints) -> Floats:
        """Roughly the nanoseconds that boxes with these `sides` take, or infinity if they are too large for leaves."""
        rows, columns = sides.astype(np.float64)
        points = rows * columns
        products = (rows + WIDTH / 2) * (np.ceil(columns / COLUMNS_AT_ONCE) * COLUMNS_AT_ONCE)
        cost = _LEAF_COST + self._kernel_cost * (rows + columns) + self._product_cost * products
        fits = (points <= self.capacity // 4) & ((columns <= MOST_COLUMNS) | (not self._folded))
        return np.where(fits, cost + self._point_cost * points, np.inf)

    def predict(self, boxes: Boxes, sides: Ints) -> Predicted:
        problem, counts, order = self.scan.problem, sides[0] * sides[1], np.arange(len(self.scan.rows))
        batch = problem.batch(int(counts.sum()))
        for row in self._inputs:
            unfold(boxes, order, self.scan.rows.index(row), counts, self.grid.codes, batch[row])
        numbers = partial(self._numbers, boxes, order, counts)
        if problem.pointwise:
            return predict_scattered(problem, batch, numbers)
        inside = batch.shape[1]
        if problem.restricted:
            problem.measure_distance(batch, exact=False)
            inside = int(np.count_nonzero(batch[problem.distance] <= problem.largest))
        for row in self.scan.responses if inside else ():
            response = problem.responses[row]
            if row in self._folded:
                operands = []
                for side, count, (packed, tables) in zip(self._sides, sides, self._parts[row], strict=True):
                    codes = np.empty((len(tables), count.sum()))
                    for own, (axis, table) in zip(codes, tables.items(), strict=True):
                        unfold(boxes, side, axis, count, table, own)
                    operands += [packed, codes]
                if len(boxes) == batch.shape[1]:
                    point_means(operands[0], operands[1], operands[2], operands[3], batch[row])
                else:
                    box_means(operands[0], operands[1], operands[2], operands[3], sides, batch[row])
                response.transform.invert(batch[row])
            else:
                response.predict(batch, batch[row])
        if inside:
            problem.derive(batch, problem.needed)
        return Predicted(inside, batch, numbers)

    def _numbers(self, boxes: Boxes, order: Ints, counts: Ints, positions: Ints) -> Ints:
        numbers_at(boxes, order, counts, self.grid.numbers, positions, numbers := np.empty_like(positions))
        return numbers

    @cached_property
    def _parts(self) -> dict[int, list[tuple[Floats, dict[int, Floats]]]]:
        """For each folded response and each side: its packed factor, and by axis the codes that this takes."""
        parts: dict[int, list[tuple[Floats, dict[int, Floats]]]] = {row: [] for row in self._folded}
        rows = self.scan.rows
        for row in self._folded:
            response = self.scan.problem.responses[row]
            function = cast(KernelExpansion, response.fitted)
            table = np.concatenate([response.recoded(*pair) for pair in zip(rows, self.grid.axes(), strict=True)])
            for side, constant in zip(self._sides, (0.0, function.weights[-1]), strict=True):
                axes = [axis for axis in side.tolist() if rows[axis] in response.inputs]
                packed = function.packed_part([response.inputs.index(rows[axis]) for axis in axes], constant)
                parts[row].append((packed, dict.fromkeys(axes, table)))
        return parts
