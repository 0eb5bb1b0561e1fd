"""Fit one response's Gaussian process, and settle how wide its intervals are."""

import numpy as np

from ..._arrays import Floats
from ...data.training import Training
from ..kernel.fit import offset_and_unit
from ..kernel.replicates import Replicates
from .hyperparameters import Estimate, FitOptions, Tuner
from .posterior import Posterior, VarianceCalibration

# On average each estimated hyperparameter adds to the variance in proportion to 1 / n.
_ALLOWANCE = 2.0
_NOISE_FREE, _UNSEEN = 1e-5, 2.0
# A warp that changes the slope this much (in logs) across an input's range has to prove itself.
_SUSPECT_WARP = 2.5
# A row that is known to have no noise still needs a share that can be inverted.
LEAST_SHARE = 1e-30


def fit_posterior(
    options: FitOptions,
    training: Training,
    target: Floats,
    known_std: Floats | None = None,
    new_std: float | None = None,
) -> Posterior:
    """`known_std` is each row's noise, and `new_std` that of a new measurement. By default both are learned."""
    offset, unit = offset_and_unit(target)
    known = known_std is not None
    share = np.ones(len(target)) if known_std is None else noise_share(known_std, unit)
    replicates = Replicates.of(training, (target - offset) / unit, share)
    estimate = Tuner(options, training, replicates, known, warps=options.bayes).run()
    by_function = by_row = 1.0
    if options.bayes:
        basis = estimate.basis
        if np.abs(basis.warp * (basis.high - basis.low)).max() > _SUSPECT_WARP:
            # The likelihood also rewards a warp for mimicking uneven noise, at a cost to the mean.
            straight = Tuner(options, training, replicates, known, warps=False).run()
            if np.linalg.norm(straight.residuals) < 0.9 * np.linalg.norm(estimate.residuals):
                estimate = straight
        by_function, by_row = _inflation(estimate, training)
    posterior, variances = Posterior(estimate.basis, replicates, estimate.variances, offset, unit), estimate.variances
    if known:
        noise = (float(np.mean(share)) if new_std is None else (new_std / unit) ** 2) + variances.run
    else:
        noise = variances.noise * by_row + variances.run * by_function
    posterior.calibration = VarianceCalibration(by_function, noise, options.bayes, known)
    return posterior.solve(estimate.weights)


def noise_share(known_std: Floats, unit: float) -> Floats:
    return np.clip(known_std / unit, LEAST_SHARE**0.5, 1e30) ** 2


def _inflation(estimate: Estimate, training: Training) -> tuple[float, float]:
    """The factors on the function's variance and on a row's noise that allow for estimated hyperparameters.

    Where the model fits so badly that over 5% of the leave-one-out residuals fall outside, both grow to hold them.
    """
    squares, estimated = np.sort(estimate.residuals**2 * estimate.precision), len(training.codes) + 2
    misfit = max(float(squares[int(0.95 * (len(squares) - 1))]) / 1.96**2, 1.0)
    by_function, by_row = (misfit * (1 + _ALLOWANCE * min(estimated / n, 1.0)) for n in (len(squares), training.rows))
    # With no noise to absorb them, errors come from features finer than the runs, which the fit cannot have seen.
    unseen = _UNSEEN if estimate.variances.noise < _NOISE_FREE else 1.0
    return by_function * unseen, by_row
