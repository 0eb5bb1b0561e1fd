"""The work on each tile of a grid: predict, apply the limits, and hand what may be on the front to an archive."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.pareto.screening import collect
from ..._parallel import stop_if_abandoned
from ...space.tiles import FoldedGrid, Tile
from ..pareto.archive import Archive, Points
from ..pareto.dominance_filter import DominanceFilter, Screening
from ..problem import Problem

# Neighbouring tiles share their rows, so a large grid is visited in short runs of them.
_RUN, _FEWEST_RUNS = 8, 128


class Scan:
    """A problem on the grid whose axes hold the codes `axes[row]`. It pickles, so that other processes can help."""

    def __init__(self, problem: Problem, axes: dict[int, Floats]) -> None:
        self.problem, self.rows = problem, list(axes)
        self.grid = FoldedGrid(list(axes.values()))
        self.size = math.prod(self.grid.shape)
        # Responses stay with their points, so that the front reports the very numbers that were compared.
        others = [row for row in problem.responses if row in problem.needed and row not in problem.objectives]
        self.carried = problem.objectives + others
        self.signs = np.concatenate([problem.goals.signs, np.ones(len(others))])[:, None]
        self._run = _RUN if len(self.grid) >= _RUN * _FEWEST_RUNS else 1
        self.steps = -(-len(self.grid) // self._run)
        golden = max(round(0.618 * self.steps), 1)
        self._stride = next(step for step in range(golden, 2 * self.steps + 1) if math.gcd(step, self.steps) == 1)

    def tiles(self, step: int) -> list[Tile]:
        """Steps jump about the grid, so that the first few already outline the front."""
        first = (step * self._stride + self.steps // 2) % self.steps * self._run
        return [self.grid[number] for number in range(first, min(first + self._run, len(self.grid)))]

    def archive(self, boxes: Floats | None, room: int) -> Archive:
        return Archive(len(self.problem.objectives), len(self.carried), boxes, room)

    def settings(self, indices: Ints) -> Floats:
        """A batch with the inputs of these grid points."""
        batch = self.problem.batch(len(indices))
        batch[self.rows] = self.grid.codes_at(indices)
        self.problem.follow(batch)
        return batch

    def restored(self, points: Points) -> Floats:
        """A batch with the inputs and the carried rows of these points."""
        batch = self.settings(points.keys)
        batch[self.carried] = points.values * self.signs
        return batch


class Scanner:
    """What the threads of one process share while they work through a `Scan`."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.problem = scan, scan.problem
        problem, grid = scan.problem, scan.grid
        # A defined input has no axis, so the models then see scattered points.
        self._scattered = problem.pointwise
        wanted = [] if self._scattered else [row for row in problem.responses if row in problem.needed]
        self._writers = {row: problem.responses[row].on_grid(grid, scan.rows) for row in wanted}
        self._inputs = [row for row in scan.rows if self._scattered or row in problem.needed]
        self._mark = problem.region.on_grid(grid, scan.rows)
        self._layout = problem.layout()
        self._capacity = min(grid.tile_rows, grid.rows) * min(grid.tile_columns, grid.columns)

    def work(
        self,
        steps: Iterable[int],
        archive: Archive,
        advance: Callable[[], None] = lambda: None,
        dominance_filter: DominanceFilter | None = None,
    ) -> Ints:
        """Offer the archive the feasible points of these steps that pass `dominance_filter`, by default its own.

        Returns the counts evaluated and feasible.
        """
        scan, kept = self.scan, np.empty(self._capacity, dtype=np.int64)
        carried, evaluated, feasible = np.array(scan.carried), 0, 0
        for count, batch, indices_of in self.batches(steps, advance):
            layout = self._layout
            if self.problem.uncertain:
                batch, indices_of, layout = self._confident(batch, indices_of, kept)
            passed, positions = (dominance_filter or archive.dominance_filter).screen(
                batch, batch.shape[1], layout, kept
            )
            evaluated, feasible = evaluated + count, feasible + passed
            if len(positions):
                values = np.empty((len(carried), len(positions)))
                collect(batch, carried, scan.signs, positions, values)
                archive.add(Points(indices_of(positions), values))
        return np.array([evaluated, feasible])

    def batches(
        self, steps: Iterable[int], advance: Callable[[], None]
    ) -> Iterator[tuple[int, Floats, Callable[[Ints], Ints]]]:
        """For each tile that is not wholly skipped: how many points are not, its batch, and their grid indices.

        The batch has the needed rows, and the distance unless extrapolating. It lasts until the next tile.
        """
        height = self.problem.distance + 1
        memory = np.empty(height * self._capacity + 8)
        memory = memory[-memory.ctypes.data % 64 // 8 :]  # Vector loads are quickest within one cache line.
        for step in steps:
            for tile in self.scan.tiles(step):
                stop_if_abandoned()
                batch = memory[: height * math.prod(tile.shape)].reshape(height, -1)
                screened = self._scatter(tile, batch) if self._scattered else self._multiply(tile, batch)
                if screened[0]:
                    yield screened
            advance()

    def _multiply(self, tile: Tile, batch: Floats) -> tuple[int, Floats, Callable[[Ints], Ints]]:
        problem, inside = self.problem, batch.shape[1]
        if problem.restricted:
            inside = self._mark(tile, batch[problem.distance])
        if inside:
            self._write_inputs(tile, batch)
            for row, write in self._writers.items():
                write(tile, batch[row], len(tile.columns))
                problem.responses[row].transform.invert(batch[row])
            problem.derive(batch, problem.needed)
        return inside, batch, lambda positions: self._indices(tile, positions)

    def _scatter(self, tile: Tile, batch: Floats) -> tuple[int, Floats, Callable[[Ints], Ints]]:
        problem, wanted = self.problem, np.ones(batch.shape[1], dtype=bool)
        self._write_inputs(tile, batch)
        problem.follow(batch)
        if problem.restricted:
            problem.measure_distance(batch)
            wanted = batch[problem.distance] <= problem.largest
        chosen = np.flatnonzero(wanted)
        batch = batch.take(chosen, axis=1)
        problem.predict(batch)
        return len(chosen), batch, lambda positions: self._indices(tile, chosen[positions])

    def _write_inputs(self, tile: Tile, batch: Floats) -> None:
        if self._inputs:
            grid = self.scan.grid
            sides = [*grid.row_codes(tile.rows)[:, :, None], *grid.column_codes(tile.columns)]
            for row in self._inputs:
                batch[row].reshape(tile.shape)[:] = sides[self.scan.rows.index(row)]

    def _indices(self, tile: Tile, positions: Ints) -> Ints:
        columns, width = self.scan.grid.columns, len(tile.columns)
        indices = positions + (tile.rows.start * columns + tile.columns.start)
        return indices if width == columns else indices + positions // width * (columns - width)

    def _confident(
        self, batch: Floats, indices_of: Callable[[Ints], Ints], kept: Ints
    ) -> tuple[Floats, Callable[[Ints], Ints], Screening]:
        """Deviations are dear, so each is worked out only where the means and the earlier limits hold."""
        problem = self.problem
        positions = DominanceFilter(np.empty((len(problem.objectives), 0))).screen(
            batch, batch.shape[1], self._layout, kept
        )[1]
        positions = positions[problem.confident(self.scan.settings(indices_of(positions)))]
        survivors, indices = problem.batch(len(positions)), indices_of(positions)
        for row in self.scan.carried:
            batch[row].take(positions, out=survivors[row], mode="clip")
        return survivors, indices.take, self._layout._replace(limited=self._layout.limited[:0])
