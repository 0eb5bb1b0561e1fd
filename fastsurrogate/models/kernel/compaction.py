"""The fewest centres with which a kernel model's mean stays within a tolerance where it will be searched."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.kernel.likelihood import GUARD
from ..._parallel import parallel_map
from ..surrogate import Surrogate
from .fit import KernelFit
from .inducing import inverse_kernel_factor, lower_product, normal_equations, pivoted_centres
from .triangular import inverse_factor

_FIRST_TRIED, _MOST_CANDIDATES, _POINTS_PER_CENTRE, _CHECKED_POINTS = 256, 5000, 12, 30_000
# The error is measured on a sample, which misses the very worst point. So it has to stay under this share.
_MARGIN = 0.85

# Draws so many settings, as (d, m) modelled codes.
Draw = Callable[[int], Floats]
Fit = TypeVar("Fit", bound=KernelFit)


def probes(surrogate: Surrogate) -> Draw:
    """Settings within the searched region. Errors are largest at its edge, so many are on faces and in corners."""
    training, random = surrogate.training, np.random.default_rng(0)
    factors, runs = training.modelled.factors, training.modelled.codes
    lower, counts = factors.lower[:, None], factors.level_counts[:, None]
    span = factors.upper[:, None] - lower
    in_logs = np.array([[position in training.log_inputs] for position in range(len(runs))])

    def draw(count: int) -> Floats:
        shares = random.random((len(runs), count))
        levels = np.floor(shares * counts)
        shares = np.where(random.random(shares.shape) < random.random(count) ** 2, shares.round(), shares)
        points = np.where(counts > 0, levels, lower + shares * span)
        # What lies outside starts again from a run, and goes ever less far along the line between two others.
        start, towards, away = (runs.take(rows, axis=1) for rows in random.integers(training.rows, size=(3, count)))
        for reach in (1.0, 0.5, 0.25, 0.1, 0.0):
            outside = surrogate.region.extrapolation(np.exp(points, out=points.copy(), where=in_logs)) > 1
            moved = np.clip(start + reach * (towards - away) * (counts == 0), lower, lower + span)
            points[:, outside] = moved[:, outside]
        return points

    return draw


def compacted(function: Fit, draw: Draw, tolerance: float) -> Fit:
    """The function itself, if only about all of its centres will do.

    A pivoted Cholesky factorisation ranks the centres. Their weights are fitted to the function itself by least
    squares, where one factorisation gives the fit for every number of leading centres.
    """
    basis, total = function.basis, function.centres.shape[1]
    candidates = np.sort(np.random.default_rng(0).permutation(total)[:_MOST_CANDIDATES])
    ranked = candidates[pivoted_centres(basis, function.centres.take(candidates, axis=1))][: total - 1]
    scale = _scale(function)
    checked = draw(_CHECKED_POINTS)
    expected, unit = _mean(function, checked), scale(checked)
    least, count = 1, min(_FIRST_TRIED, len(ranked))
    while least <= count:
        weights_for = _nested_fits(function, ranked[:count], draw, scale)

        def trial(size: int, weights_for: Callable[[int], Floats] = weights_for) -> tuple[float, Fit]:
            weights = weights_for(size)
            errors = _mean(function.on_centres(ranked[:size], weights), checked) - expected
            error = float(np.max(np.abs(errors) / unit))
            return error, function.on_centres(ranked[:size], weights, error)

        error, best = trial(count)
        if error <= _MARGIN * tolerance:
            while least < count:
                error, reduced = trial(middle := (least + count) // 2)
                if error <= _MARGIN * tolerance:
                    count, best = middle, reduced
                else:
                    least = middle + 1
            return best
        least, count = count + 1, min(2 * count, len(ranked))
    return function


def _scale(function: KernelFit) -> Callable[[Floats], Floats]:
    """The standard deviation of a new measurement at each setting, or the leave-one-out RMSE at all."""
    least = 1e-12 * function.unit
    if not function.has_std:
        function.check_exact("compacting an LS-SVM, which goes by its leave-one-out RMSE,")
        measured = function.offset + function.unit * function.replicates.row_target
        error = max(float(np.sqrt(np.mean((function.held_out()[0] - measured) ** 2))), least)
        return lambda codes: np.full(codes.shape[1], error)

    def std(codes: Floats) -> Floats:
        mean, out = np.empty((2, codes.shape[1]))
        step = max(int(1e8 / function.std_cost), 32)
        parts = [slice(start, start + step) for start in range(0, len(out), step)]
        parallel_map(lambda part: function.mean_and_std(codes[:, part].copy(), mean[part], out[part]), parts)
        return np.maximum(out, least)

    return std


def _nested_fits(
    function: KernelFit, ranked: Ints, draw: Draw, scale: Callable[[Floats], Floats]
) -> Callable[[int], Floats]:
    basis, centres, count = function.basis, function.centres.take(ranked, axis=1), len(ranked)
    points, inverse = draw(_POINTS_PER_CENTRE * max(count, _FIRST_TRIED)), inverse_kernel_factor(basis, centres)
    constant, unit = function.weights[-1], scale(points)
    gram, projected = normal_equations(
        basis, centres, inverse, points, _mean(function, points) - constant, (unit / unit.mean()) ** 2
    )
    # The trend goes first, so that every fit has it.
    order, terms = np.roll(np.arange(len(gram)), basis.trend_size), basis.trend_size
    gram = (np.tril(gram) + np.tril(gram, -1).T)[np.ix_(order, order)]
    gram[np.diag_indices(len(gram))] += 10 * GUARD * gram.diagonal() + GUARD**2 * gram.max()
    factor = inverse_factor(gram)
    shares = lower_product(factor, projected[order, None])[:, 0]

    def weights_for(size: int) -> Floats:
        solved = shares[: terms + size] @ factor[: terms + size, : terms + size]
        solved[terms - 1] += constant
        return np.concatenate([solved[terms:] @ inverse[:size, :size], solved[:terms]])

    return weights_for


def _mean(function: KernelFit, codes: Floats) -> Floats:
    function.mean(codes, out := np.empty(codes.shape[1]))
    return out
