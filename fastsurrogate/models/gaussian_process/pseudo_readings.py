"""Readings that are only bounds, by expectation propagation.

Each bound becomes a pseudo-reading with an added noise of its own, which has the bound's effect on the posterior's
mean and variance. A pass or a fail is a bound at 0. The fit then goes on as for any other readings.

Minka, "Expectation propagation for approximate Bayesian inference", 2001.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Floats, Ints
from ...data.runs import renumbered
from ...data.training import Training
from ..kernel.replicates import Replicates

# The added variance of a standardised pseudo-reading that says next to nothing.
VAGUE = 1e6
# All bounds are updated at once, which swings unless each goes only part of the way.
_DAMPING = 0.6
# Rounds end when no left-out prediction moves by this share of its standard deviation.
_MOST_ROUNDS, _SETTLED = 30, 0.01


@dataclass(frozen=True)
class Bounds:
    """The true reading of each of these rows lies above its standardised `limit` (side +1), or below it (−1)."""

    rows: Ints
    limit: Floats
    side: Ints


def apart(centre_of_row: Ints, rows: Ints) -> Ints:
    """With a centre of its own for each of these rows."""
    labels = centre_of_row.copy()
    labels[rows] = len(labels) + np.arange(len(rows))
    return renumbered(labels)


def propagate(
    training: Training, given: Replicates, bounds: Bounds, solve: Callable[[Replicates], tuple[Floats, Floats]]
) -> Replicates:
    """The replicates with settled pseudo-readings, for which `solve` was called last.

    `solve` returns each centre's α and precision. The bounds' rows must be `apart` in `given`.
    """
    centres = given.centre_of_row[bounds.rows]
    value, variance = bounds.limit + 0.5 * bounds.side, np.full(len(centres), 0.3)
    before = np.full(len(centres), np.inf)
    for _ in range(_MOST_ROUNDS):
        target, fixed_noise = given.row_target.copy(), np.zeros(given.count)
        target[bounds.rows], fixed_noise[centres] = value, variance
        replicates = Replicates.of(training, target, given.row_share, given.centre_of_row)
        replicates = replace(replicates, fixed_noise=fixed_noise)
        alpha, precision = (one[centres] for one in solve(replicates))
        mean, std = value - alpha / precision, np.sqrt(np.maximum(1 / precision - variance, 1e-9 * variance))
        if (np.abs(mean - before) < _SETTLED * std).all():
            break
        new_value, new_variance = matched(mean, std, bounds)
        old, new, before = (1 - _DAMPING) / variance, _DAMPING / np.minimum(new_variance, VAGUE), mean
        value, variance = (old * value + new * new_value) / (old + new), 1 / (old + new)
    return replicates


def matched(mean: Floats, std: Floats, bounds: Bounds) -> tuple[Floats, Floats]:
    """The reading, and its variance, that changes each normal's two moments as cutting it off at its bound does."""
    from scipy.special import erfcx

    z = bounds.side * (mean - bounds.limit) / std
    held = np.clip(z, -1e3, 8.0)
    hazard = math.sqrt(2 / math.pi) / erfcx(-held / math.sqrt(2))
    lost = np.minimum(hazard * (hazard + held), 1 - 1e-6)
    return mean + bounds.side * std / (hazard + held), std**2 * (1 - lost) / lost


def folded(training: Training, replicates: Replicates, noise: float) -> Replicates:
    """With the added noise as part of each row's share of `noise`, which is how a fitted function keeps it."""
    share = replicates.row_share + np.asarray(replicates.fixed_noise)[replicates.centre_of_row] / noise
    return Replicates.of(training, replicates.row_target, share, replicates.centre_of_row)
