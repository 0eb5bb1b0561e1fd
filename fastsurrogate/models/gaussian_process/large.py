"""A Gaussian process for a table too long for the exact one."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..._arrays import Floats, Ints
from ..._parallel import parallel_map
from ...data.training import Training
from ..kernel.fit import MAX_ROWS
from ..kernel.inducing import Solution, pivoted_centres, sampled_rows, solve_inducing
from ..kernel.replicates import Replicates
from ..kernel.triangular import tiles
from ..transforms import Transform
from .calibration import VarianceCalibration
from .fit import noise_share
from .posterior import Posterior

_TUNED_ROWS, _SCOUTED_ROWS = 2000, 40_000
# The centres are as many as rows × centres² allows.
_WORK, _MOST_CENTRES = 4e12, 4000
# Twice the log of a likelihood ratio that chance does not explain.
_STRONG_EVIDENCE = 10.0


def fit_large(
    fit_subset: Callable[..., Posterior], training: Training, response: int, target: Floats, transform: Transform
) -> Posterior:
    """Hyperparameters come from `fit_subset(training=…, target=…)` on a sample, and weights from all rows."""
    if training.responses[response] in training.pass_fail or training.censoring_of(response).any():
        raise ValueError(
            f"{training.responses[response]!r} has bounds or pass/fail results, which need the exact Gaussian "
            f"process; use at most {MAX_ROWS:,} of the {training.rows:,} rows"
        )
    random = np.random.default_rng(0)
    # Whole runs, in an order that does not depend on the table's.
    rank_of_run = np.full(training.run_count, training.rows)
    np.minimum.at(rank_of_run, training.runs, ranks := training.ranks())
    by_run = random.permutation(training.rows)[rank_of_run[training.runs]]
    small_runs = training.rows < 20 * training.run_count
    shuffled = np.lexsort((ranks, by_run)) if small_runs else np.argsort(ranks)[random.permutation(training.rows)]
    pilot = fit_subset(training=training.subset(shuffled[:_TUNED_ROWS]), target=target[shuffled[:_TUNED_ROWS]])

    share = np.full(training.rows, np.median(pilot.replicates.row_share))
    if training.known_std is not None:
        share = noise_share(
            transform.modelled_std(training.known_std[response], training.measured[response]), pilot.unit
        )
    replicates = Replicates.of(training, (target - pilot.offset) / pilot.unit, share)
    whole = type(pilot)(pilot.basis, replicates, pilot.variances, pilot.offset, pilot.unit)
    whole.calibration, whole.two_valued = pilot.calibration, pilot.two_valued
    if replicates.count <= _MOST_CENTRES:
        return whole.solve()

    # The sample that sets the intervals' width has to be like new rows, so none of it becomes a centre.
    sampled, scouted = sampled_rows(replicates.count), replicates.centre_of_row[shuffled[:_SCOUTED_ROWS]]
    scouted = np.setdiff1d(scouted, sampled)
    inducing = _centres(pilot, replicates, scouted, min(int((_WORK / replicates.count) ** 0.5), _MOST_CENTRES), random)
    solution = solve_inducing(pilot.basis, replicates, pilot.variances, inducing)
    whole.calibration = _calibrated(solution, replicates.share[sampled], pilot)
    fitted = whole.on_centres(inducing, np.empty(0)).solve(solution.weights)
    fitted.solver = solution.solver
    return fitted


def _centres(pilot: Posterior, replicates: Replicates, scouted: Ints, count: int, random: np.random.Generator) -> Ints:
    """Rows are drawn more often where the pilot misses, and those that add nothing to the others are dropped."""
    codes, predicted = replicates.codes.take(scouted, axis=1), np.empty(len(scouted))
    parallel_map(lambda part: pilot.mean(codes[:, part].copy(), predicted[part]), tiles(len(scouted)))
    missed = ((predicted - pilot.offset) / pilot.unit - replicates.target[scouted]) ** 2
    chance = missed + (missed.mean() / 5 or 1.0)
    drawn = scouted[random.choice(len(scouted), min(count, len(scouted)), replace=False, p=chance / chance.sum())]
    return drawn[pivoted_centres(pilot.basis, replicates.codes.take(drawn, axis=1), spare=0.05)]


def _calibrated(solution: Solution, share: Floats, pilot: Posterior) -> VarianceCalibration:
    """The likeliest inflation of the function's variance, and noise of a row, of those that cover 95% of the sample.

    Noise can hide the function's own error, so the inflation falls below the pilot's only on strong evidence. Even
    then it keeps the response's own spread far from every row, where the sample says nothing.
    """
    usual, least = pilot.calibration, min(1 / pilot.variances.signal, 1.0)
    squares, variances = solution.residuals**2, np.maximum(solution.variances, 1e-300)
    needed = squares / 1.96**2
    if usual.known_noise:
        doubt = (_STRONG_EVIDENCE * 0.95 * 0.05 / len(needed)) ** 0.5
        likeliest, most = np.quantile((needed - share) / variances, [0.95, min(0.95 + doubt, 1.0)]).tolist()
        return replace(usual, inflation=max(likeliest, min(usual.inflation, most), least), trend=True)
    inflations = np.geomspace(least, max(np.quantile(needed / variances, 0.95), least), 40)[:, None]
    noises = np.maximum(np.quantile((needed - inflations * variances) / share, 0.95, axis=1, keepdims=True), 0.0)
    totals = inflations * variances + noises * share
    deviances = np.sum(squares / totals + np.log(totals), axis=1)
    best = np.argmin(deviances + _STRONG_EVIDENCE * (inflations[:, 0] < usual.inflation))
    return replace(usual, inflation=inflations[best].item(), noise=noises[best].item(), trend=True)
