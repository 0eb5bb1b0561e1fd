"""Runs spread evenly over a space, for a model whose shape is not known beforehand."""

import numpy as np

from .._arrays import Floats
from .._compiled.designs.spreading import measure, try_swaps
from .._parallel import stop_if_abandoned
from ..space.space import Space
from .dial import Dial

_SWAPS_PER_VALUE = 300
# In swaps × values of the design: a few tenths of a second in all, and the most between two chances for Ctrl-C.
_MOST_WORK, _STEP_WORK = 1e9, 1e8
# The crowding is a sixteenth power of distances, and the discrepancy a second.
_CROWDING_WEIGHT = 1 / 16
# At first a swap may make things worse by about this much, over the number of runs.
_FIRST_SLACK = 0.05
_FEWEST_CANDIDATES, _CANDIDATES_PER_RUN = 2000, 10


def space_filling(space: Space, runs: int, random: np.random.Generator, existing: Floats | None = None) -> Floats:
    """(d, runs) codes: an optimised Latin hypercube.

    Limits, totals and `existing` (d, m) runs leave no room for one. Each run is then the allowed setting that is
    farthest from all before it.
    """
    existing = np.empty((len(space.names), 0)) if existing is None else existing
    divisions = max(100, 2 * runs)
    if space.limits or space.followers or existing.size:
        sample = space.sample(max(_FEWEST_CANDIDATES, _CANDIDATES_PER_RUN * runs), random)
        return _farthest(space, Dial(space, sample).rounded(sample, divisions)[0], runs, existing)
    strata = np.tile((np.arange(runs) + 0.5) / runs, (len(space.names), 1))
    codes = space.from_unit(random.permuted(strata, axis=1))
    codes = Dial(space, codes).rounded(codes, divisions)[0]
    points = np.ascontiguousarray(space.to_unit(codes) - 0.5)
    _spread(points, random)
    return np.take_along_axis(np.sort(codes), points.argsort(kind="stable").argsort(), axis=1)


def _spread(points: Floats, random: np.random.Generator) -> None:
    inputs, runs = points.shape
    if inputs < 2 or runs < 3:
        return
    spacing, scores = inputs / 6 * runs ** (-2 / inputs), np.empty(2)
    measure(points, spacing, scores)
    count = int(min(_SWAPS_PER_VALUE * points.size, _MOST_WORK / points.size))
    swaps = random.integers((inputs, runs, runs), size=(count, 3))
    slack = _FIRST_SLACK / runs * np.linspace(1, 0, count) ** 3 * random.exponential(size=count)
    step = int(_STEP_WORK / points.size)
    for start in range(0, count, step):
        stop_if_abandoned()
        try_swaps(points, swaps[start : start + step], slack[start : start + step], spacing, _CROWDING_WEIGHT, scores)


def _farthest(space: Space, candidates: Floats, runs: int, existing: Floats) -> Floats:
    """Any two levels are as far apart as the ends of a range. Once every candidate is taken, they are repeated."""
    unit, levels = space.to_unit(np.hstack([candidates, existing])), space.factors.categorical
    count = candidates.shape[1]
    reach = np.ptp(unit[:, :count], axis=1, keepdims=True)
    unit /= np.where(reach > 0, reach, 1)
    numbers, codes = unit[~levels], unit[levels]

    def distances(to: int) -> Floats:
        gaps = numbers[:, :count] - numbers[:, to, None]
        return np.einsum("ij,ij->j", gaps, gaps) + (codes[:, :count] != codes[:, to, None]).sum(axis=0)

    nearest, chosen = np.full(count, np.inf), []
    for run in range(count, unit.shape[1]):
        np.minimum(nearest, distances(run), out=nearest)
    for _ in range(runs):
        stop_if_abandoned()
        if not nearest.any():
            nearest[:] = np.inf
        chosen.append(int(nearest.argmax()))
        np.minimum(nearest, distances(chosen[-1]), out=nearest)
    return candidates[:, chosen]
