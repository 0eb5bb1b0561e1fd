"""The exact constrained Pareto front of a grid."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Unpack

import numpy as np

from ... import progress
from ..._arrays import Floats
from ..._parallel import serial_blas
from ..._settings import check_choice
from ...data.levels import Level
from ...models.base import Model
from ...space.bounds import Bounds
from ...space.grid import MAX_POINTS, Grid
from ..front import Front, Outcome, assemble
from ..goals import GoalKeywords
from ..infeasible import InfeasibleError, explain
from ..pareto import archive as archives
from ..pareto.archive import check_resolution
from ..planning import plan
from ..problem import Problem
from ..responses import as_models
from .method import Method, Prune, check_work, choose, is_quick, nearest
from .scanning import Scan

# Each is odd, to include the middle of a range.
_TRIED_POINTS = (9, 13, 21)


def sweep(
    model: Model | Sequence[Model],
    grid: Grid | None = None,
    *,
    points: int | None = None,
    bounds: Bounds | None = None,
    resolution: float | None = None,
    prune: Prune = "auto",
    executor: Executor | None = None,
    **goals: Unpack[GoalKeywords],
) -> Front:
    """The points of a grid that meet the limits and that no other such point dominates.

    Parameters
    ----------
    model : Model or list of Model
        Fitted. Several must have different responses.
    grid : Grid, optional
        Without one, `points` and `bounds` make it, as in `Grid.over`.
    points : int, optional
        The number of values in each range. By default the grid has about two million points.
    bounds : mapping, optional
        By input: a tuple `(low, high)` or `(low, high, step)`, a set or list of values, or one value.
    resolution : float, optional
        Such as 0.01, to thin the front to one point in each 1% box of the objectives.
    prune : "auto", True or False
        Whether to pass over boxes of the grid that bounds prove infeasible or dominated. The front is the same, bit
        for bit. "auto" scans a small grid in full. A large one is scanned in any case where that is quicker.
        False also counts the feasible points exactly under `confidence`, which is slow.
    executor : concurrent.futures.Executor, optional
        Spreads the work over its workers, with the same result.
    **goals
        `minimize`, `maximize`, `target`, `limits`, `define`, `confidence`, `tolerance`, `mixture`, `by` and
        `extrapolate`.

    Returns
    -------
    Front
        Its rows are in the grid's order. `skipped + evaluated + pruned` is the grid's size.

    Raises
    ------
    InfeasibleError
        If no point meets the limits.
    ValueError
        If the sweep would take days, or the front has millions of rows.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
    >>> front = fs.sweep(model, points=101, minimize="Ra", maximize="MRR")
    >>> list(front.picks.index)
    ['min Ra', 'max MRR', 'knee']
    >>> front.skipped + front.evaluated + front.pruned
    20402
    """
    models, resolution = as_models(model), check_resolution(resolution)
    check_choice("prune", prune, ("auto", True, False))
    if executor is not None and not isinstance(executor, Executor):
        raise ValueError(f"executor must be a concurrent.futures.Executor, such as client.get_executor(): {executor!r}")
    with serial_blas():
        problem, axes = plan(models, grid, points, bounds, goals)
        scans = _scans(problem, axes)
        methods = dict(zip(scans, choose(list(scans.values()), prune, resolution), strict=True))
        check_work(list(methods.values()), executor is not None)
        outcomes, room = {}, archives.MAX_FRONT_ROWS
        with progress.task("Sweeping", sum(method.work.steps for method in methods.values())) as advance:
            for level, (scan, selector, boxes, work) in methods.items():
                archive = scan.archive(boxes, room)
                evaluated, _, pruned, _ = counts = work.run(archive, executor, advance)
                batch = scan.restored(archive.front())
                del archive
                feasible = selector.feasible(counts, batch.shape[1])
                skipped, estimated = scan.size - evaluated - pruned, bool(counts.sample and feasible)
                outcomes[level] = Outcome(batch, evaluated, skipped, feasible, pruned, estimated)
                room -= batch.shape[1]
        failures = {level: _explain(methods[level], one) for level, one in outcomes.items() if not one.feasible}
        return assemble(problem, "grid", outcomes, failures)


def quick_points(
    model: Model | Sequence[Model], *, bounds: Bounds | None = None, **goals: Unpack[GoalKeywords]
) -> int | None:
    """For more inputs than the default grid allows: the most `points` whose sweep takes a few seconds, if any do."""
    found = None
    with serial_blas():
        problem = Problem.of(model, bounds, goals)
        for points in _TRIED_POINTS:
            lengths = (len(problem.space.choices.get(row, range(points))) for row in problem.free)
            if math.prod(lengths) > MAX_POINTS:
                break
            if not is_quick(list(_scans(*plan(problem.models, None, points, bounds, goals)).values())):
                break
            found = points
    return found


def _scans(problem: Problem, axes: dict[int, Floats]) -> dict[Level | None, Scan]:
    return {level: Scan(problem, axes | fixed) for level, fixed in problem.levels().items()}


def _explain(method: Method, outcome: Outcome) -> InfeasibleError:
    numbers, exhaustive = nearest(method) if outcome.evaluated or outcome.pruned else (np.empty(0, np.int64), True)
    problem, skipped = method.scan.problem, outcome.skipped if len(numbers) else method.scan.size
    return explain(problem, problem.evaluate(method.scan.settings(numbers)), skipped, exhaustive)
