"""Runs on a plane, such as mixtures. Few settings land on it by chance, so some inputs are worked out instead."""

import numpy as np

from .._settings import listed
from .._trees import Tree, level, variable
from ..notices import Notice
from ..space.formulas import weighted_sum
from ..space.grid import Grid
from .problem import Problem

# An input with less than this standardised part in a plane's equation is not solved for.
_LEAST_PART = 0.02
_NEGLIGIBLE = 1e-13
# A grid is left as it is if this share of its lines through the plane have a point on it.
_ENOUGH_HITS = 0.1
_LINES_TRIED = 2048


def keep_on_plane(problem: Problem, grid: Grid | None = None) -> bool:
    """Make as many inputs follow from the others as the runs' equations allow, unless `grid` fits their plane.

    Returns whether any does. The user's own definitions of inputs, and `extrapolate`, come first.
    """
    if problem.goals.extrapolate or problem.followers or not any(region.collinear for region in problem.regions):
        return False
    trees = _solved(problem)
    if not trees or (grid is not None and _lands_on_plane(problem, grid, trees)):
        return False
    problem.add_trees(trees)
    names = listed(problem.names[row] for row in trees)
    text = f"In every run {names} follows from the other inputs, so the search works it out in the same way."
    problem.notices.append(Notice("dependent-input", text))
    return True


def _solved(problem: Problem) -> dict[int, Tree]:
    from scipy.linalg import block_diag, qr

    regions, scale = problem.regions, np.where(problem.spans > 0, problem.spans / 4, 1.0)
    units = np.concatenate([region.thin_units for region in regions])
    slopes = np.vstack([region.slopes[region.thin] for region in regions]) * units[:, None]
    free = np.flatnonzero([one.values is None for one in problem.domains.values()])
    if not len(free):
        return {}
    triangle, pivots = qr((slopes * scale)[:, free], mode="r", pivoting=True)
    solved = free[pivots[: np.count_nonzero(np.abs(triangle.diagonal()) > _LEAST_PART)]]
    # Each row turns what is left of the equations into the change of one input that makes up for it.
    remedies = -np.linalg.pinv((slopes * scale)[:, solved]) * scale[solved, None] * units
    origin = (problem.factors.lower + problem.factors.upper) / 2
    pick = block_diag(*(np.eye(len(region.slopes))[region.thin] for region in regions))
    trees = {}
    for row, remedy in zip(solved.tolist(), remedies @ pick, strict=True):
        parts = np.split(remedy, np.cumsum([len(region.slopes) for region in regions]))
        intercept, weights, terms = origin[row], np.zeros(len(scale)), []
        for region, part in zip(regions, parts, strict=False):
            weights += part @ region.slopes
            intercept += part @ region.slopes @ (origin - region.centres)
            for other, offsets in region.level_offsets.items():
                terms += [(weight, level(other, code), 1.0) for code, weight in enumerate(part @ offsets)]
        others = [other for other in range(len(scale)) if other not in solved]
        terms += [(weights[other], variable(other, origin[other]), scale[other]) for other in others]
        kept = [(weight, leaf) for weight, leaf, size in terms if abs(weight) * size > _NEGLIGIBLE * scale[row]]
        trees[row] = weighted_sum(kept, intercept)
    return trees


def _lands_on_plane(problem: Problem, grid: Grid, trees: dict[int, Tree]) -> bool:
    if any(problem.factors.categorical[row] for tree in trees.values() for row in tree.rows):
        return False  # The grid might fit some levels and lose the others.
    axes, random = problem.axes_of(grid), np.random.default_rng(0)
    codes = np.array([random.choice(axes[row], _LINES_TRIED) for row in range(len(axes))])
    crossing = np.ones(_LINES_TRIED, dtype=bool)
    for row, tree in trees.items():
        axis = axes[row]
        position = np.rint((tree.evaluate(codes) - axis[0]) / (axis[-1] - axis[0]) * (len(axis) - 1))
        crossing &= (position >= 0) & (position < len(axis))
        codes[row] = axis.take(position.astype(np.intp), mode="clip")
    misses = sum(np.square(one.offsets(codes, range(len(codes)))[one.thin]).sum(axis=0) for one in problem.regions)
    return bool(np.count_nonzero(crossing & (misses <= 1)) > _ENOUGH_HITS * np.count_nonzero(crossing))
