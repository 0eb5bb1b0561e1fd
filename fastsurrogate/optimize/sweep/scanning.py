"""A problem on a grid, and its predictions tile by tile."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._parallel import stop_if_abandoned
from ...space.tiles import FoldedGrid, Tile
from ..pareto.archive import Archive, Points
from ..problem import Problem

# Neighbouring tiles share their rows, so a large grid is visited in short runs of them.
_RUN, _FEWEST_RUNS = 8, 128
# The most values in a batch, whose rows may be hundreds of formulas.
_BATCH_VALUES = 2**20


class Predicted(NamedTuple):
    """A `batch` of grid points with the needed rows, of which `evaluated` are not skipped.

    `numbers_at` turns ascending positions in the batch into the points' numbers in the grid.
    """

    evaluated: int
    batch: Floats
    numbers_at: Callable[[Ints], Ints]


class Scan:
    """A problem on the grid whose axes hold the codes `axes[row]`. It pickles, so that other processes can help.

    A batch has `height` rows, and at most `capacity` columns.
    """

    def __init__(self, problem: Problem, axes: dict[int, Floats]) -> None:
        self.problem, self.rows = problem, list(axes)
        self.grid = FoldedGrid(list(axes.values()))
        self.size = math.prod(self.grid.shape)
        self.strides = self.size // np.cumprod(self.grid.shape)
        self.responses = [row for row in problem.responses if row in problem.needed]
        # Responses stay with their points, so that the front reports the very numbers that were compared.
        others = [row for row in self.responses if row not in problem.objectives]
        self.carried = problem.objectives + others
        self.signs = np.concatenate([problem.goals.signs, np.ones(len(others))])[:, None]
        self.height = len(problem.batch(0))
        self.capacity = max(_BATCH_VALUES // self.height, 1024)
        self._run = _RUN if len(self.grid) >= _RUN * _FEWEST_RUNS else 1
        self.steps = -(-len(self.grid) // self._run)
        golden = max(round(0.618 * self.steps), 1)
        self._stride = next(step for step in range(golden, 2 * self.steps + 1) if math.gcd(step, self.steps) == 1)

    def tiles(self, step: int) -> list[Tile]:
        """Steps jump about the grid, so that the first few already outline the front."""
        first = (step * self._stride + self.steps // 2) % self.steps * self._run
        return [part for number in range(first, min(first + self._run, len(self.grid))) for part in self._parts(number)]

    def _parts(self, number: int) -> list[Tile]:
        rows, columns = self.grid[number]
        width = min(len(columns), self.capacity)
        depth = self.capacity // width
        corners = itertools.product(range(0, len(rows), depth), range(0, len(columns), width))
        return [Tile(rows[top : top + depth], columns[left : left + width]) for top, left in corners]

    def archive(self, boxes: Floats | None, room: int, patient: bool = False) -> Archive:
        return Archive(len(self.problem.objectives), len(self.carried), boxes, room, patient)

    def no_points(self, objectives_only: bool = False) -> Points:
        rows = self.problem.objectives if objectives_only else self.carried
        return Points(np.empty(0, dtype=np.int64), np.empty((len(rows), 0)))

    def places(self, numbers: Ints) -> Ints:
        """(axes, m): where these grid points stand along each axis."""
        return numbers // self.strides[:, None] % np.array(self.grid.shape)[:, None]

    def settings(self, numbers: Ints) -> Floats:
        """A batch with the inputs of these grid points."""
        batch = self.problem.batch(len(numbers))
        batch[self.rows] = self.grid.codes_at(numbers)
        self.problem.space.follow(batch)
        return batch

    def restored(self, points: Points) -> Floats:
        """A batch with the inputs and the carried rows of these points."""
        batch = self.settings(points.keys)
        for row, values, sign in zip(self.carried, points.values, self.signs, strict=True):
            np.multiply(values, sign, out=batch[row])
        return batch


class Scanner:
    """What the threads of one process share while they work through a `Scan`."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.problem = scan, scan.problem
        problem, grid = scan.problem, scan.grid
        wanted = [] if problem.pointwise else scan.responses
        self._writers = {row: problem.responses[row].on_grid(grid, scan.rows) for row in wanted}
        self._mark = problem.region.on_grid(grid, scan.rows) if problem.restricted and not problem.pointwise else None
        self._inputs = [row for row in scan.rows if problem.pointwise or row in problem.needed]
        self._capacity = min(min(grid.tile_rows, grid.rows) * min(grid.tile_columns, grid.columns), scan.capacity)

    def predictions(self, steps: Iterable[int], advance: Callable[[], None]) -> Iterator[Predicted]:
        """For each tile that is not wholly skipped. A batch lasts until the next."""
        height = self.scan.height
        memory = np.empty(height * self._capacity + 8)
        memory = memory[-memory.ctypes.data % 64 // 8 :]  # Vector loads are quickest within one cache line.
        for step in steps:
            for tile in self.scan.tiles(step):
                stop_if_abandoned()
                predicted = self._predict(tile, memory[: height * math.prod(tile.shape)].reshape(height, -1))
                if predicted.evaluated:
                    yield predicted
            advance()

    def _predict(self, tile: Tile, batch: Floats) -> Predicted:
        problem, columns, width = self.problem, self.scan.grid.columns, len(tile.columns)

        def numbers_at(positions: Ints) -> Ints:
            numbers = positions + (tile.rows.start * columns + tile.columns.start)
            return numbers if width == columns else numbers + positions // width * (columns - width)

        if problem.pointwise:
            self._write_inputs(tile, batch)
            return predict_scattered(problem, batch, numbers_at)
        inside = self._mark(tile, batch[problem.distance]) if self._mark else batch.shape[1]
        if inside:
            self._write_inputs(tile, batch)
            for row, write in self._writers.items():
                write(tile, batch[row], width)
                problem.responses[row].transform.invert(batch[row])
            problem.derive(batch, problem.needed)
        return Predicted(inside, batch, numbers_at)

    def _write_inputs(self, tile: Tile, batch: Floats) -> None:
        if self._inputs:
            sides = self.scan.grid.broadcast_codes(tile)
            for row in self._inputs:
                batch[row].reshape(tile.shape)[:] = sides[self.scan.rows.index(row)]


def predict_scattered(problem: Problem, batch: Floats, numbers_at: Callable[[Ints], Ints]) -> Predicted:
    """From the free inputs, where the models do not see a grid, as when an input is defined."""
    problem.space.follow(batch)
    chosen = np.arange(batch.shape[1])
    if problem.restricted:
        problem.measure_distance(batch, exact=False)
        chosen = np.flatnonzero(batch[problem.distance] <= problem.largest)
        batch = batch.take(chosen, axis=1)
    problem.predict(batch)
    return Predicted(len(chosen), batch, lambda positions: numbers_at(chosen[positions]))
