"""Tune an LS-SVM by a zooming logarithmic grid search on the error of leaving out one run at a time.

That error looks only at the runs, and a search will find any swing between them. So among settings with nearly the
same error, one that stays near the measured range at probe points wins.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ..._arrays import Floats, Ints
from ..._parallel import parallel_map
from ..kernel.basis import Basis
from ..kernel.replicates import Replicates

# Tuning needs an eigendecomposition for each kernel, so it takes at most so many distinct rows.
MOST_TUNED = 1200
POINTS, ROUNDS = 7, 4
GAMMA_RANGE, SIGMA2_RANGE = (1e-3, 1e6), (1e-2, 1e4)
DEGREES = (1, 2, 3, 4, 5)
# Predictions may pass the measured range by this share of it. Each share beyond adds as much to the squared error,
# up to a limit that lets a clearly better fit win.
_FREE_OVERSHOOT, _MOST_PENALTY = 0.15, 0.2

# A setting's candidates for the first round, and whether later rounds zoom in between them.
Axis = tuple[Sequence[float], bool]


def zooming(ends: tuple[float, float]) -> Axis:
    return np.geomspace(*ends, POINTS).tolist(), True


def tune(
    replicates: Replicates, basis_for: Callable[[float], Basis], shapes: Axis, gammas: Axis
) -> tuple[float, float]:
    """The best kernel shape (σ² or degree) and γ."""
    replicates = replicates.sample(MOST_TUNED)
    if replicates.count < 2 or len(shapes[0]) == len(gammas[0]) == 1:
        return shapes[0][len(shapes[0]) // 2], gammas[0][len(gammas[0]) // 2]
    runs = _runs_by_size(replicates.runs if replicates.runs.max() > 0 else np.arange(replicates.count))
    probes, low, high = (
        replicates.probes(basis_for(shapes[0][0]).levels > 0),
        replicates.target.min(),
        replicates.target.max(),
    )
    trial = cache(lambda shape: trials(basis_for(shape), replicates, runs, probes))

    def scores(shape: float) -> Floats:
        errors, probed = trial(shape)(gammas[0])
        overshoot = np.maximum(probed - high, low - probed).max(axis=1) / (high - low or 1.0)
        return np.nan_to_num(errors * (1 + np.clip(overshoot - _FREE_OVERSHOOT, 0.0, _MOST_PENALTY)), nan=np.inf)

    for _ in range(ROUNDS):
        errors = np.array(parallel_map(scores, shapes[0], replicates.count > 40))
        # Among errors that differ only by rounding, the first wins, whatever the order of the rows.
        row, column = np.argwhere(errors <= errors.min() * (1 + 1e-9) + 1e-20)[0]
        best = shapes[0][row], gammas[0][column]
        shapes, gammas = _zoomed(shapes, row), _zoomed(gammas, column)
    return best


def trials(
    basis: Basis, replicates: Replicates, runs: list[Ints], probes: Floats
) -> Callable[..., tuple[Floats, Floats]]:
    """A function from values of γ to their sums of squared held-out errors, and their predictions at the probes.

    One eigendecomposition serves them all.
    """
    ones = replicates.share**-0.5  # Scaling by this makes every centre's noise 1/γ.
    kernel = basis.features(replicates.codes, replicates.codes)[: replicates.count]
    values, vectors = np.linalg.eigh(kernel * ones * ones[:, None])
    constant, target = ones @ vectors, (ones * replicates.target) @ vectors

    def try_out(gammas: Sequence[float]) -> tuple[Floats, Floats]:
        inverse = 1 / (np.maximum(values, 0.0) + 1 / np.array(gammas)[:, None])
        norms = inverse @ constant**2
        bias = (inverse * constant) @ vectors.T / np.sqrt(norms)[:, None]
        intercepts = (inverse @ (constant * target) / norms)[:, None]
        alpha = (inverse * (target - constant * intercepts)) @ vectors.T
        sums = np.zeros(len(gammas))
        for rows in runs:
            own = vectors[rows]
            for number, (weights, shift) in enumerate(zip(inverse, bias[:, rows], strict=True)):
                blocks = own * weights @ own.mT - shift[:, :, None] * shift[:, None, :]
                sums[number] += np.square(np.linalg.solve(blocks, alpha[number][rows][:, :, None])).sum()
        return sums, intercepts + (alpha * ones) @ basis.features(replicates.codes, probes)[: replicates.count]

    return try_out


def _runs_by_size(runs: Ints) -> list[Ints]:
    """For each size of run, the centres of those runs as (runs, size)."""
    order = np.argsort(runs, kind="stable")
    sizes = np.bincount(runs)[runs[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def _zoomed(axis: Axis, best: int) -> Axis:
    values, zooms = axis
    if not zooms:
        return axis
    around = values[max(best - 1, 0) : best + 2]
    finer = np.geomspace(around[0], around[-1], POINTS).tolist()
    finer[:: (POINTS - 1) // (len(around) - 1)] = around  # Exactly, so that their decompositions are reused.
    return finer, True
