"""Find the readings that the others rule out, such as a slipped decimal point, and discount them.

A wild reading inflates the noise and hides itself, so suspects are judged by a fit that has not seen them. A
discounted one becomes a pseudo-reading of the expected value, with so much noise that it has no effect.
"""

import math

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..kernel.replicates import Replicates
from ..transforms import Transform
from .fit import Fit, Readings, fit_posterior
from .hyperparameters import FitOptions
from .posterior import Posterior
from .pseudo_readings import VAGUE, apart

# The largest of n normal residuals is about √(2 log n) times their scale. One that is this much more is a suspect.
_SUSPECT = 0.6
# Suspects are set aside in so many passes at most, each of which takes so many rows.
_MOST_PASSES, _ROWS_PER_PASS = 3, 8
# Real noise has long tails, so a discounted reading is this many standard deviations off the others' prediction.
_OVERWHELMING = 5.5
# Readings with more digits than this come from a program, whose roughness can pass for noise. So can rounding, up to
# this variance of the standardised response.
_MOST_TYPED_DIGITS, _ROUNDING = 5, 1e-4
# Such readings are doubted only for a slipped decimal point, and if the log of their noise is known this well.
_SURE_NOISE = 1.0
# Odd readings that are commoner than one in so many rows are an effect, such as an interaction, and no accident.
_ROWS_PER_ACCIDENT = 15
_SLIPS = 10.0 ** np.array([-4, -3, -2, -1, 1, 2, 3, 4])


def discounting_outliers(options: FitOptions, readings: Readings, measured: Floats, transform: Transform) -> Posterior:
    """`measured` has the readings in the user's units."""
    whole = trusted = fit_posterior(options, readings)
    everything = kept = np.arange(len(measured))
    for _ in range(min(len(measured) // _ROWS_PER_PASS, _MOST_PASSES)):
        worst = _suspects(trusted)
        if not worst.size or not _worth_a_trial(trusted.posterior, measured[kept], worst):
            break
        kept = np.delete(kept, worst)
        trusted = fit_posterior(options, readings.subset(kept))
    # Without the innocent suspects the noise looks too small, so they go back in before the verdict.
    while len(kept) < len(everything):
        suspects = np.delete(everything, kept)
        expected, guilty = _judged(trusted, readings, suspects, measured, transform)
        if guilty.all():
            return _discounted(trusted.posterior, readings, kept, suspects, expected)
        kept = np.delete(everything, suspects[guilty])
        trusted = fit_posterior(options, readings.subset(kept)) if guilty.any() else whole
    return whole.posterior


def _suspects(fit: Fit) -> Ints:
    """The readings that the fit misses or, since a fit may bend to take one in, that stand far from all others."""
    if (missed := _standing_out(_surprise(fit), 1.0)).size:
        return missed
    target = fit.posterior.replicates.row_target
    distance = np.abs(target - np.partition(target, len(target) // 2)[len(target) // 2])
    distance[fit.posterior.pseudo_read] = 0.0
    return _standing_out(distance, 2.0)


def _standing_out(surprise: Floats, factor: float) -> Ints:
    """A wild reading drags its neighbours' residuals up with it, so a pass takes only the very largest."""
    count, largest = len(surprise), surprise.max()
    scale = math.sqrt(math.pi / 2) * (surprise.sum() - largest) / max(np.count_nonzero(surprise) - 1, 1)
    worst = np.argsort(-surprise)[: 1 + count // 50]
    return worst[surprise[worst] > max(factor * (math.sqrt(2 * math.log(count)) + _SUSPECT) * scale, 0.7 * largest)]


def _surprise(fit: Fit) -> Floats:
    """By how many standard deviations each exact reading misses what all the others predict, its repeats included."""
    replicates, estimate = fit.posterior.replicates, fit.estimate
    centre, noise = replicates.centre_of_row, estimate.variances.noise * replicates.row_share
    weight = replicates.share[centre] / replicates.row_share
    alpha = estimate.alpha[centre] * weight + (replicates.row_target - replicates.target[centre]) / noise
    surprise = np.abs(alpha) / np.sqrt(estimate.precision[centre] * weight**2 + np.maximum(1 - weight, 0) / noise)
    surprise[fit.posterior.pseudo_read] = 0.0
    return surprise


def _worth_a_trial(function: Posterior, measured: Floats, suspects: Ints) -> bool:
    """A simulator's extremes are often suspects, and never guilty unless their size suggests a slipped point."""
    if function.calibration.known_noise or function.replicates.scatter or _look_typed(measured):
        return True
    sizes, others = np.abs(measured[suspects]), np.abs(np.delete(measured, suspects))
    return bool(sizes.max() > 2 * others.max() or 2 * sizes.min() < others.min())


def _judged(
    trusted: Fit, readings: Readings, suspects: Ints, measured: Floats, transform: Transform
) -> tuple[Floats, Bools]:
    """What the trusted rows predict for each suspect, and whether they rule its reading out."""
    function, (expected, std) = trusted.posterior, np.empty((2, len(suspects)))
    known, mode = readings.known_std, trusted.estimate.mode
    function.mean_and_std(readings.training.codes.take(suspects, axis=1), expected, std, noise=known is None)
    std = std if known is None else np.hypot(std, known[suspects])
    miss = np.abs(readings.target[suspects] - expected)
    # A miss within the readings' own spread misleads no search, however sure it is.
    ruled_out = (miss > _OVERWHELMING * std) & (miss > function.unit)
    if not ruled_out.any() or (known is not None and not known.any()):
        return expected, np.zeros(len(suspects), dtype=bool)
    typed, noisy = _look_typed(measured), not mode.hypothesis.noise_free
    # A slipped point fits in just one other place. With much noise any shrinking fits, so it must also come near.
    moved, typical = np.outer(_SLIPS, measured[suspects]), transform.inverse(expected)
    reach = 3 * np.hypot(std, _ROUNDING**0.5 * function.unit)
    fits = np.abs(np.array([transform.placed(one) for one in moved]) - expected) < reach
    near = np.abs(moved - typical) < np.abs(typical) / 3
    slipped = ruled_out & (np.count_nonzero(fits, axis=0) == 1) & (fits & near).any(axis=0)
    unexplained = np.count_nonzero(ruled_out & ~slipped)
    if noisy and _shows_noise(function, typed) and unexplained <= max(len(measured) // _ROWS_PER_ACCIDENT, 1):
        return expected, ruled_out
    return expected, slipped & (typed or (noisy and mode.noise_doubt < _SURE_NOISE))


def _look_typed(measured: Floats) -> bool:
    rounded = np.array([float(f"{one:.{_MOST_TYPED_DIGITS}g}") for one in measured.tolist()])
    return bool(np.mean(np.abs(rounded - measured) <= 1e-14 * np.abs(measured)) > 0.9)


def _shows_noise(function: Posterior, typed: bool) -> bool:
    """Whether a noise beyond rounding is given, or shows between repeats or in typed readings."""
    between_repeats = function.replicates.scatter > _ROUNDING * function.replicates.repeats
    return function.calibration.noise > _ROUNDING and (function.calibration.known_noise or between_repeats or typed)


def _discounted(trusted: Posterior, readings: Readings, kept: Ints, rows: Ints, expected: Floats) -> Posterior:
    """`trusted`, which was fitted to the `kept` rows, over all of them."""
    (target, share), labels = np.empty((2, len(readings.target))), np.zeros(len(readings.target), np.int64)
    own = trusted.replicates
    target[kept], share[kept], labels[kept] = own.row_target, own.row_share, own.centre_of_row
    target[rows], share[rows] = (expected - trusted.offset) / trusted.unit, VAGUE / trusted.variances.noise
    replicates = Replicates.of(readings.training, target, share, apart(labels, rows))
    posterior = trusted.on(replicates, np.union1d(kept[trusted.pseudo_read], rows))
    posterior.discounted = rows
    return posterior.solve()
