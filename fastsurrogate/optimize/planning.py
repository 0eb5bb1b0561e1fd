"""From a sweep's arguments to its problem and the axes of its grid."""

import math

import numpy as np

from .._arrays import Floats
from .._settings import listed
from ..models.base import Model
from ..space.bounds import Bounds, axis_codes, factors_of
from ..space.grid import Grid
from .goals import GoalKeywords
from .problem import Problem

# So many values are added for a level whose own range holds fewer of an axis's.
_FEWEST_PER_LEVEL = 3


def plan(
    models: list[Model], grid: Grid | None, points: int | None, bounds: Bounds | None, goals: GoalKeywords
) -> tuple[Problem, dict[int, Floats]]:
    """The problem, and the codes along each axis, by row and in the grid's order. A follower has no axis."""
    if grid is None:
        problem = Problem.of(models, bounds, goals)
        problem.levels()
        grid = Grid.spanning({k: problem.domains[k] for k in map(problem.names.__getitem__, problem.free)}, points)
        return problem, _with_level_ranges(problem, _axes(problem, grid))
    if not isinstance(grid, Grid):
        raise ValueError(f"grid must be a Grid, not {type(grid).__name__}; points and bounds are keywords")
    if points is not None or bounds is not None:
        raise ValueError("give either a grid, or points and bounds to make one")
    if grid.domains:
        problem = Problem.of(models, grid.domains, goals)
    else:
        problem = Problem(models, _bounds_of(grid, models, goals), goals, open_ended=False)
    if missing := [problem.names[row] for row in problem.free if problem.names[row] not in grid.axes]:
        raise ValueError(f"the grid has no axis for {listed(missing)}; its axes are {listed(grid.axes)}")
    if unknown := [name for name in grid.axes if name not in problem.domains]:
        raise ValueError(f"the grid has an axis {listed(unknown)}, but the inputs are {listed(problem.domains)}")
    axes = _axes(problem, grid)
    undefined = [len(axis) for name, axis in grid.axes.items() if name not in problem.goals.define]
    problem.unvisited = math.prod(undefined) - math.prod(map(len, axes.values()))
    return problem, axes


def _axes(problem: Problem, grid: Grid) -> dict[int, Floats]:
    rows = {problem.names[row]: row for row in problem.free}
    return {rows[name]: problem.codes_of(name, axis) for name, axis in grid.axes.items() if name in rows}


def _bounds_of(grid: Grid, models: list[Model], goals: GoalKeywords) -> Bounds:
    """What a grid made by hand amounts to. The axis of a defined input is only its range."""
    bounds: dict[str, object] = {}
    for factors in factors_of(models):
        for name in set(factors.names) & set(grid.axes):
            codes = axis_codes(name, grid.axes[name], factors)
            ranged = name in (goals.get("define") or ()) and name not in factors.levels
            bounds[name] = (codes.min(), codes.max()) if ranged else grid.axes[name]
    return bounds


def _with_level_ranges(problem: Problem, axes: dict[int, Floats]) -> dict[int, Floats]:
    """An axis over all levels can miss the narrow range of one, such as a single value."""
    space = problem.space
    for level, row, ends in problem.region.level_ranges() if problem.guarded else ():
        if row in axes and row not in space.choices:
            for low, high in ends[:, space.choices[level].astype(np.intp)].T:
                low, high = max(low, space.lower[row]), min(high, space.upper[row])
                if low <= high and np.count_nonzero((axes[row] >= low) & (axes[row] <= high)) < _FEWEST_PER_LEVEL:
                    axes[row] = np.union1d(axes[row], np.linspace(low, high, _FEWEST_PER_LEVEL))
    return axes
