"""How the plain posterior variance is widened for what a fit had to guess, and for what its design could not see."""

from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Floats, Ints
from ...data.training import Training
from ..kernel.basis import Basis
from ..kernel.solver import Variances

# Estimated hyperparameters add this share of the function's variance, over the number of distinct rows.
_ALLOWANCE = 14.0
# With no noise to absorb them, errors come from features finer than the runs, which the fit cannot have seen.
_FINER_FEATURES = 2.5
# An input has two values, give or take how well they were set, if no run is over this share of its range from an end.
_JITTER = 0.05
# The standard deviation of an unseen bulge between two values: over the input's own effect from the middle to an end,
# and for all inputs together over the response's standard deviation.
_BULGE_BY_EFFECT, _BULGE_ANYWAY = 0.6, 0.5


@dataclass(frozen=True)
class VarianceCalibration:
    """How the plain posterior variance becomes the one reported, for the standardised response.

    The function's variance is multiplied by `inflation`, and a new measurement adds `noise`. `trend` says whether
    the trend's own uncertainty counts, and `known_noise` whether the rows' noise was given.
    """

    inflation: float
    noise: float
    trend: bool
    known_noise: bool


def inflation_for(centres: int, noise_free: bool) -> float:
    return (1 + _ALLOWANCE / centres) * (_FINER_FEATURES if noise_free else 1.0)


def two_valued(training: Training) -> Ints:
    """The numeric inputs that were run only at the two ends of their range."""
    factors = training.factors
    inside = np.minimum(training.codes - factors.lower[:, None], factors.upper[:, None] - training.codes).max(axis=1)
    return np.flatnonzero((inside < _JITTER * (factors.upper - factors.lower)) & ~factors.categorical)


def with_unseen_curves(
    variances: Variances, basis: Basis, inputs: Ints, codes: Floats, target: Floats, inflation: float
) -> Variances:
    """The runs say nothing of these inputs' curves, so each gets the variance that curves have in other experiments.

    The basis is centred midway between each one's two values, so that neither the mean nor a run's variance moves.
    """
    z = (codes[inputs] - basis.centre[inputs, None]) / basis.scale[inputs, None]
    effects = np.array([target[upper].mean() - target[~upper].mean() for upper in z > 0]) / 2
    bulges = (_BULGE_BY_EFFECT * effects) ** 2 + _BULGE_ANYWAY**2 / len(codes)
    trend, curves = variances.trend.copy(), np.cumsum(basis.terms)[inputs] - 1
    trend[curves] = np.maximum(trend[curves], bulges / z.max(axis=1) ** 4 / inflation)
    return replace(variances, trend=trend)
