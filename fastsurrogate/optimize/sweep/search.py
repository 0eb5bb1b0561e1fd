"""The exact constrained Pareto front of a grid, in memory for one tile per thread and the front."""

import itertools
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from functools import partial
from typing import Any, Unpack

import numpy as np

from ... import progress
from ..._arrays import Floats, Ints
from ..._parallel import get_threads, parallel_map, serial_blas
from ...models.base import Model
from ...space.grid import Grid
from ..front import Front, Outcome, assemble
from ..goals import GoalKeywords
from ..infeasible import InfeasibleError, closest, explain
from ..pareto import archive as archives
from ..pareto.archive import Archive, Points, boxes_for, check_resolution
from ..pareto.dominance_filter import DominanceFilter
from ..pareto.exact import nondominated
from ..planning import plan
from ..responses import as_models
from .scanning import Scan, Scanner

# An executor gets at least this many blocks where there are tiles enough, each of at most so many steps.
_FEWEST_BLOCKS, _BLOCK_STEPS = 16, 32
# How many blocks are out at a time, at first and in the end.
_FIRST_BLOCKS, _MOST_BLOCKS = 4, 512
_SAMPLE, _ZOOMS = 4096, 5


def sweep(
    model: Model | list[Model],
    grid: Grid | None = None,
    *,
    points: int | None = None,
    bounds: Mapping[str, Any] | None = None,
    resolution: float | None = None,
    executor: Executor | None = None,
    **goals: Unpack[GoalKeywords],
) -> Front:
    """Try every point of a grid, and return those that meet the limits and that no other such point dominates.

    `model` is a fitted model, or a list of them with different responses. Without a `grid`, `points` and `bounds`
    make one as in `Grid.over`. The goals are `minimize`, `maximize`, `limits`, `define`, `confidence`, `by` and
    `extrapolate`. `resolution=0.01` thins the front to about one point per 1% box of the objectives. `executor`
    spreads blocks of the grid over its workers, with the same result.

    Raises `InfeasibleError` if no point meets the limits.
    """
    models, resolution = as_models(model), check_resolution(resolution)
    if executor is not None and not isinstance(executor, Executor):
        raise ValueError(f"executor must be a concurrent.futures.Executor, such as client.get_executor(): {executor!r}")
    with serial_blas():
        problem, axes = plan(models, grid, points, bounds, goals)
        scans = {level: Scan(problem, axes | fixed) for level, fixed in problem.levels().items()}
        outcomes, room = {}, archives.MAX_FRONT_ROWS
        with progress.task("Sweeping", sum(scan.steps for scan in scans.values())) as advance:
            for level, scan in scans.items():
                boxes = None if resolution is None else _boxes(scan, resolution)
                archive = scan.archive(boxes, room)
                counts = _spread(scan, archive, executor, advance) if executor else _scan_here(scan, archive, advance)
                evaluated, feasible = map(int, counts)
                batch = scan.restored(archive.front())
                outcomes[level] = Outcome(batch, evaluated, scan.size - evaluated, feasible)
                room -= batch.shape[1]
        failures = {level: _explain(scans[level], one) for level, one in outcomes.items() if not one.feasible}
        return assemble(problem, "grid", outcomes, failures)


def _on_threads(scan: Scan, work: Callable[[Any], Any]) -> list[Any]:
    """Call `work(steps)` on each thread, with steps drawn from one supply."""
    tickets = itertools.count()
    supplies = [itertools.takewhile(scan.steps.__gt__, tickets) for _ in range(min(get_threads(), scan.steps))]
    return parallel_map(work, supplies)


def _scan_here(scan: Scan, archive: Archive, advance: Callable[..., None]) -> Ints:
    return np.sum(_on_threads(scan, partial(Scanner(scan).work, archive=archive, advance=advance)), axis=0)


def _scan_block(
    scan: Scan, steps: range, boxes: Floats | None, room: int, dominance_filter: DominanceFilter | None
) -> tuple[Ints, Points]:
    archive = scan.archive(boxes, room)
    with serial_blas():
        return Scanner(scan).work(steps, archive, dominance_filter=dominance_filter), archive.front()


def _spread(scan: Scan, archive: Archive, executor: Executor, advance: Callable[..., None]) -> Ints:
    """Merge the fronts of blocks as they finish.

    Each block takes along the dominance filter of the front so far, so few go out until that has taken shape.
    """
    size = min(-(-scan.steps // _FEWEST_BLOCKS), _BLOCK_STEPS)
    blocks = (range(start, min(start + size, scan.steps)) for start in range(0, scan.steps, size))
    counts, window = np.zeros(2, dtype=np.int64), _FIRST_BLOCKS
    out: dict[Future, range] = {}
    try:
        while True:
            dominance_filter = archive.dominance_filter if len(archive.dominance_filter.strong) else None
            for block in itertools.islice(blocks, window - len(out)):
                out[executor.submit(_scan_block, scan, block, archive.boxes, archive.room, dominance_filter)] = block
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


def _boxes(scan: Scan, resolution: float) -> Floats:
    """Thinned fronts merge only if boxes are fixed beforehand, so they come from a sample that nears the front."""
    problem, random, shape = scan.problem, np.random.default_rng(0), np.array(scan.grid.shape)[:, None]
    strides = scan.size // np.cumprod(shape, axis=0)
    whole = scan.size <= _SAMPLE * (1 + _ZOOMS)
    indices = np.arange(scan.size) if whole else random.integers(scan.size, size=_SAMPLE)
    for zoom in range(1 if whole else 1 + _ZOOMS):
        batch = problem.evaluate(scan.settings(indices))
        values = batch[problem.objectives] * problem.goals.signs[:, None]
        if not zoom:
            sample = values
        usable = np.isfinite(values).all(axis=0)
        if not problem.goals.extrapolate:
            usable &= batch[problem.distance] <= problem.largest
        excess = np.where(usable, problem.excess(problem.limit_values(batch)).max(axis=0, initial=0.0), np.inf)
        best = np.flatnonzero(excess <= 0)
        best = best[nondominated(values[:, best])]
        front = values[:, best]
        if len(best):
            best = np.concatenate([best[:: len(best) // 64 + 1], best[front.argmin(axis=1)].repeat(8)])
        else:
            best = np.lexsort([batch[problem.distance], excess])[:16]
        near = random.choice(indices[best], _SAMPLE) // strides % shape
        near += np.rint(random.normal(size=near.shape) * np.maximum(shape * 0.2 / 2**zoom, 0.5)).astype(np.int64)
        indices = np.union1d(indices[best], (near.clip(0, shape - 1) * strides).sum(axis=0))
    return boxes_for(resolution, front, sample)


def _explain(scan: Scan, outcome: Outcome) -> InfeasibleError:
    """Go over the grid once more for the points that come nearest to the limits, which a sweep need not track."""
    problem, scanner = scan.problem, Scanner(scan)

    def nearest(steps: Any) -> Ints:
        indices = np.empty(0, dtype=np.int64)
        for _, batch, indices_of in scanner.batches(steps, advance):
            indices = np.union1d(indices, indices_of(closest(problem, batch)))
            if len(indices) > _SAMPLE:
                indices = indices[closest(problem, problem.evaluate(scan.settings(indices)), confident=True)]
        return indices

    with progress.task("Finding the nearest point", scan.steps) as advance:
        found = _on_threads(scan, nearest) if outcome.evaluated else [np.empty(0, dtype=np.int64)]
    return explain(problem, problem.evaluate(scan.settings(np.unique(np.concatenate(found)))), outcome.skipped)
