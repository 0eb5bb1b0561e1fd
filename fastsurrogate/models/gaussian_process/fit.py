"""Fit one response's Gaussian process to exact, censored or pass/fail readings."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..._arrays import Floats, Ints
from ...data.training import Training
from ..kernel.fit import offset_and_unit
from ..kernel.replicates import Replicates, repeats_of
from ..kernel.solver import CholeskySolver
from .calibration import VarianceCalibration, inflation_for, with_unseen_curves
from .hyperparameters import Estimate, FitOptions, Tuner
from .posterior import Posterior
from .pseudo_readings import Bounds, apart, folded, propagate

# A row that is known to have no noise still needs a share that can be inverted.
_LEAST_SHARE = 1e-30
# A part passes if a hidden reading with this noise variance is over 0. It sets the scale on which the priors act.
_HIDDEN_NOISE = 0.3
# Φ(z) is within 0.01 of the logistic function of this times z.
_LOGIT_PER_PROBIT = 1.702


@dataclass(frozen=True)
class Readings:
    """One response on its modelled scale, by row.

    `side` is 0 where `target` is exact, +1 where the true reading is above it and −1 where below. For `pass_fail`
    it is the outcome. `known_std` is each row's noise, and `new_std` that of a new measurement; by default both
    are learned.
    """

    training: Training
    target: Floats
    side: Ints
    pass_fail: bool = False
    known_std: Floats | None = None
    new_std: float | None = None

    def subset(self, rows: Ints) -> Self:
        known_std = None if self.known_std is None else self.known_std[rows]
        training = self.training.subset(rows)
        return replace(self, training=training, target=self.target[rows], side=self.side[rows], known_std=known_std)

    def bounds(self, offset: float, unit: float, first: int = 0) -> Bounds:
        """Those among the rows from `first` on."""
        rows = first + self.side[first:].nonzero()[0]
        limit = np.zeros(len(rows)) if self.pass_fail else (self.target[rows] - offset) / unit
        return Bounds(rows, limit, self.side[rows])

    def shares(self, unit: float) -> Floats | None:
        """Each row's standardised noise variance, if it is known."""
        if self.pass_fail:
            return np.full(len(self.target), _HIDDEN_NOISE)
        return None if self.known_std is None else noise_share(self.known_std, unit)


class Fit(NamedTuple):
    posterior: Posterior
    estimate: Estimate


def noise_share(known_std: Floats, unit: float) -> Floats:
    return np.clip(known_std / unit, _LEAST_SHARE**0.5, 1e30) ** 2


def fit_posterior(options: FitOptions, readings: Readings) -> Fit:
    training, (offset, unit) = readings.training, offset_and_unit(readings.target)
    if readings.side.all() and not np.ptp(readings.target):
        unit = abs(offset) or 1.0  # Bounds that are all alike do not make a constant response.
    bounds, known = readings.bounds(offset, unit), readings.shares(unit)
    target, share = (readings.target - offset) / unit, np.ones(training.rows) if known is None else known
    tuner = Tuner(options, training, known is not None)
    if len(bounds.rows):
        replicates = Replicates.of(training, target, share, apart(repeats_of(training), bounds.rows))
        estimate, replicates = _estimate_with_bounds(tuner, training, replicates, bounds)
    else:
        replicates = Replicates.of(training, target, share)
        estimate = tuner.estimate(replicates)
    basis, variances, weights = estimate.basis, estimate.variances, estimate.weights
    noise_free = estimate.mode.hypothesis.noise_free
    inflation = inflation_for(replicates.count, noise_free) if options.bayes else 1.0
    if readings.pass_fail:
        # The chance of a pass is Φ(mean / standard deviation). With a typical run's, it depends on the mean alone.
        typical = inflation * max(float(np.median(1 / estimate.precision - replicates.share)), 0.0)
        offset, unit, noise = 0.0, _LOGIT_PER_PROBIT / math.sqrt(_HIDDEN_NOISE + typical), 0.0
    elif known is None:
        noise = (estimate.mode.noise if noise_free else variances.noise) + variances.run * inflation
    else:
        noise = (float(np.mean(known)) if readings.new_std is None else (readings.new_std / unit) ** 2) + variances.run
    if unseen := len(tuner.two_valued):
        variances = with_unseen_curves(variances, basis, tuner.two_valued, training.codes, target, inflation)
    posterior = Posterior(basis, replicates, variances, offset, unit)
    posterior.calibration = VarianceCalibration(inflation, noise, options.bayes, known is not None)
    posterior.pseudo_read, posterior.two_valued = bounds.rows, tuner.two_valued
    return Fit(posterior.solve(None if unseen else weights), estimate)


def _estimate_with_bounds(
    tuner: Tuner, training: Training, given: Replicates, bounds: Bounds
) -> tuple[Estimate, Replicates]:
    """Hyperparameters and pseudo-readings are improved in turn. Where both settle, they maximise the same evidence."""
    estimates: list[Estimate] = []

    def solve(replicates: Replicates) -> tuple[Floats, Floats]:
        estimates.append(tuner.estimate(replicates, estimates[-1].mode if estimates else None))
        return estimates[-1].alpha, estimates[-1].precision

    replicates = propagate(training, given, bounds, solve)
    return estimates[-1], folded(training, replicates, estimates[-1].variances.noise)


def extended(function: Posterior, readings: Readings) -> Posterior:
    """With the rows that `readings` has beyond the function's, at the same hyperparameters."""
    function.check_exact("update")
    training, old, variances, unit = readings.training, function.replicates, function.variances, function.unit
    first, calibration = len(old.row_target), function.calibration
    if (known := readings.shares(unit)) is not None:
        share = known[first:] / variances.noise
    else:
        usual = max(calibration.noise - variances.run, _LEAST_SHARE) if calibration.known_noise else 1.0
        share = np.full(training.rows - first, usual)
    replicates = Replicates.of(
        training,
        np.append(old.row_target, (readings.target[first:] - function.offset) / unit),
        np.append(old.row_share, share),
        np.append(old.centre_of_row, old.count + np.arange(len(share))),
    )
    # With next to no noise, extending the factor's inverse loses the digits that matter, so it is made anew.
    earlier = function.solver if variances.noise * replicates.share.min() > 1e-8 * variances.signal else None

    def solve(replicates: Replicates) -> tuple[Floats, Floats]:
        solver = CholeskySolver.of(function.basis, replicates, variances, earlier)
        return solver.weights(replicates.target)[: replicates.count] / variances.signal, solver.precision

    if len((bounds := readings.bounds(function.offset, unit, first)).rows):
        replicates = folded(training, propagate(training, replicates, bounds, solve), variances.noise)
    longer = function.on(replicates, np.append(function.pseudo_read, bounds.rows))
    longer.solver = CholeskySolver.of(function.basis, replicates, variances, earlier)
    return longer.solve()
