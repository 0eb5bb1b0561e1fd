"""Predict every point of a grid, on this process's threads or on an executor's workers."""

import itertools
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from functools import partial
from typing import TypeVar

import numpy as np

from ... import progress
from ..._arrays import Floats, Ints
from ..._parallel import get_threads, parallel_map, serial_blas
from ..infeasible import closest
from ..pareto.archive import Archive, Points
from ..pareto.dominance_filter import DominanceFilter
from .confidence import sampling_stride
from .costs import confidence_cost, scan_cost
from .scanning import Scan, Scanner
from .selection import Counts, Intake, Selector

Result = TypeVar("Result")

# An executor gets at least this many blocks where there are tiles enough, each of at most so many steps.
_FEWEST_BLOCKS, _BLOCK_STEPS = 16, 32
# How many blocks are out at a time, at first and in the end.
_FIRST_BLOCKS, _MOST_BLOCKS = 4, 512
# In the search for the nearest point: how many values of limits are held at once, and how many candidates.
_LIMIT_VALUES, _CANDIDATES = 2**18, 4096


class FullScan:
    """`cost` is roughly its nanoseconds on one core. Progress comes in `steps`. It pickles.

    With `count_all`, the feasible points are counted exactly under `confidence` too, however dear that is.
    """

    def __init__(self, scan: Scan, selector: Selector, count_all: bool = False) -> None:
        self.scan, self.selector, self.steps = scan, selector, scan.steps
        self.cost = scan_cost(scan) + count_all * scan.size * confidence_cost(scan.problem)
        self._stride = 1 if count_all else sampling_stride(scan, scan.size, self.cost)

    def run(self, archive: Archive, executor: Executor | None, advance: Callable[..., None]) -> Counts:
        if executor:
            return self._spread(archive, executor, advance)
        return sum(self._on_threads(partial(self._work, Scanner(self.scan), archive, advance)), Counts())

    def nearest(self) -> Ints:
        """Go over the grid once more for the points that come nearest to the limits, which a sweep need not track."""
        scan, problem, scanner = self.scan, self.scan.problem, Scanner(self.scan)
        piece = max(_LIMIT_VALUES // max(len(problem.limits), 1), 1)

        def search(steps: Iterable[int]) -> Ints:
            numbers = np.empty(0, dtype=np.int64)
            for _, batch, numbers_at in scanner.predictions(steps, advance):
                for start in range(0, batch.shape[1], piece):
                    numbers = np.union1d(numbers, numbers_at(start + closest(problem, batch[:, start : start + piece])))
                    if len(numbers) > _CANDIDATES:
                        numbers = numbers[closest(problem, problem.evaluate(scan.settings(numbers)), confident=True)]
            return numbers

        with progress.task("Finding the nearest point", self.steps) as advance:
            return np.unique(np.concatenate(self._on_threads(search)))

    def _on_threads(self, work: Callable[[Iterable[int]], Result]) -> list[Result]:
        """Call `work(steps)` on each thread, with steps drawn from one supply."""
        tickets = itertools.count()
        supplies = [itertools.takewhile(self.steps.__gt__, tickets) for _ in range(min(get_threads(), self.steps))]
        return parallel_map(work, supplies)

    def _work(
        self,
        scanner: Scanner,
        archive: Archive,
        advance: Callable[[], None],
        steps: Iterable[int],
        dominance_filter: DominanceFilter | None = None,
    ) -> Counts:
        """Offer the archive the feasible points of these steps that pass `dominance_filter`, by default its own."""
        intake = Intake(self.selector, archive, self._stride)
        for predicted in scanner.predictions(steps, advance):
            intake.offer(predicted, dominance_filter or archive.dominance_filter)
        return intake.finish()

    def _block(
        self, steps: range, boxes: Floats | None, room: int, dominance_filter: DominanceFilter | None
    ) -> tuple[Counts, Points]:
        archive = self.scan.archive(boxes, room)
        with serial_blas():
            return self._work(Scanner(self.scan), archive, lambda: None, steps, dominance_filter), archive.front()

    def _spread(self, archive: Archive, executor: Executor, advance: Callable[..., None]) -> Counts:
        """Merge the fronts of blocks as they finish.

        Each block takes along the dominance filter of the front so far, so few go out until that has taken shape.
        """
        size = min(-(-self.steps // _FEWEST_BLOCKS), _BLOCK_STEPS)
        blocks = (range(start, min(start + size, self.steps)) for start in range(0, self.steps, size))
        counts, window = Counts(), _FIRST_BLOCKS
        out: dict[Future, range] = {}
        try:
            while True:
                dominance_filter = archive.dominance_filter if len(archive.dominance_filter.strong) else None
                for block in itertools.islice(blocks, window - len(out)):
                    out[executor.submit(self._block, block, archive.boxes, archive.room, dominance_filter)] = block
                if not out:
                    return counts
                for future in wait(out, return_when=FIRST_COMPLETED).done:
                    block_counts, front = future.result()
                    counts += block_counts
                    archive.add(front)
                    advance(len(out.pop(future)))
                    window = min(window + 1, _MOST_BLOCKS)
        finally:
            for future in out:
                future.cancel()
