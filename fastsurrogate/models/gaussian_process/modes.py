"""The modes of the posterior over hyperparameters, under each kernel and with noise or without, and their evidence."""

import itertools
import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._compiled.kernel.descent import LOWER, PRIOR_CENTRE, UPPER_BOUND
from ..._compiled.kernel.likelihood import FIXED_NOISE, NOISE, SIGNAL
from . import priors
from .objective import Hypothesis, Objective

# The kernels among which evidence chooses.
KERNELS = ("rbf", "matern52")
# The first starts, as the log of the length scale over the typical one, and the log noise variance.
_STARTS = ((-0.2, -2.5), (-1.4, -4.5), (0.6, -7.0), (-2.8, -7.0))
# Where each kernel is nearly flat: the log signal variance, and the log of the length scale over the typical one.
_FLAT = {"rbf": (14.0, 1.2), "matern52": (10.0, 2.4), "matern32": (8.0, 2.4)}
# A fit that leaves this log variance to noise is tried again from these log length scales, given enough rows.
_MOSTLY_NOISE, _RIPPLE_LENGTHS, _ENOUGH_FOR_RIPPLES = -1.0, (-1.2, -3.2), 20
# Prior log odds. Taking noise for structure is a worse mistake than the reverse.
_BROAD_ODDS, _NOISE_FREE_ODDS = -2.0, -4.0
# A Matérn kernel is slower to predict with, so it has to gain this many nats a row, and at least one in all.
_MATERN_COST = 0.025
# The share of the held-out squared error up to which a doubtful noise is raised.
_MOST_NOISE = 0.7
# These only save time. A noise whose log variance is known this well is there. No noise-free mode will win where the
# first is this many nats behind the same kernel's noisy one.
_CERTAIN_NOISE, _OUT_OF_REACH = 0.25, 5.0


class Mode(NamedTuple):
    """Where a descent ended.

    `evidence` has the hypothesis's prior odds in it. `noise` is the noise variance's posterior mean, and `noise_doubt`
    the standard deviation of its log. `error` is the mean absolute residual of a centre that is left out.
    """

    hypothesis: Hypothesis
    theta: Floats
    evidence: float
    noise: float = 0.0
    noise_doubt: float = 0.0
    error: float = math.inf


def descend(objective: Objective, hypothesis: Hypothesis, start: Floats, tolerance: float | None = None) -> Mode:
    """By default roughly, for a comparison."""
    objective.assume(hypothesis)
    bayes, prior, count = objective.form.plan.bayes, objective.prior.packed, objective.problem.size
    theta = np.minimum(np.maximum(start, prior[LOWER]), prior[UPPER_BOUND])
    steps, tolerance = (60, 0.02 if bayes else 0.01) if tolerance is None else (100, tolerance)
    evidence = -objective.minimise(theta, steps, tolerance)
    if evidence == -math.inf or not bayes:
        return Mode(hypothesis, theta, evidence)
    occam, doubt = objective.laplace(theta)
    evidence += occam + _BROAD_ODDS * hypothesis.broad + _NOISE_FREE_ODDS * hypothesis.noise_free
    if hypothesis.kernel != "rbf":
        evidence -= max(1.0, _MATERN_COST * count)
    # Where the kernel could mimic the noise, its mode lies far below its mean. A log-normal's tail would overshoot in
    # turn, so it is cut off at a share of the held-out error.
    residuals, likeliest_noise = objective.alpha / objective.precision, math.exp(theta[NOISE])
    exact = residuals[objective.problem.rows[FIXED_NOISE, :count] == 0]
    most = max(_MOST_NOISE * float(exact @ exact) / max(len(exact), 1), likeliest_noise)
    noise = min(likeliest_noise * math.exp(min(doubt**2 / 2, 100)), most)
    return Mode(hypothesis, theta, evidence, noise, doubt, np.abs(residuals).sum() / count)


def explore(objective: Objective, kernels: Sequence[str], starts: list[Floats], exact: bool) -> list[Mode]:
    """The best mode of each hypothesis that is worth trying. `exact` says that the noise is known to be 0."""
    plan = objective.form.plan
    if len(starts) == 1 and not plan.bayes:
        # With no prior, a weak input's length scale runs off while the noise still hides it, and never returns.
        held = descend(objective, Hypothesis(kernels[0], short=True), starts[0])
        return [held._replace(hypothesis=Hypothesis(kernels[0]))]
    modes = [
        likeliest([descend(objective, Hypothesis(one, exact, exact), start) for start in starts]) for one in kernels
    ]
    mostly_noise = not plan.known_noise and min(mode.theta[NOISE] for mode in modes) > _MOSTLY_NOISE
    if mostly_noise and objective.problem.size >= _ENOUGH_FOR_RIPPLES:
        modes.append(descend(objective, modes[0].hypothesis, _ripple_start(objective, modes[0].hypothesis)))
    if exact:
        return modes + [_flat_mode(objective, kernel) for kernel in kernels]
    return modes + noise_free_modes(objective, kernels, modes)


def noise_free_modes(objective: Objective, kernels: Sequence[str], noisy: list[Mode]) -> list[Mode]:
    """Those that may rival the `noisy` ones and, if one does, a noisy one like it. The last kernel goes first."""
    if objective.problem.scatter or max(mode.noise_doubt for mode in noisy) <= _CERTAIN_NOISE:
        return []
    modes = [_flat_mode(objective, kernels[-1])]
    rival = likeliest([mode for mode in noisy if mode.hypothesis.kernel == kernels[-1]])
    if modes[0].evidence > rival.evidence - _OUT_OF_REACH:
        modes.append(descend(objective, noisy[0].hypothesis._replace(broad=True, noise_free=True), noisy[0].theta))
        modes += [_flat_mode(objective, kernel) for kernel in kernels[:-1]]
    if (best := likeliest(modes)).evidence > likeliest(noisy).evidence:
        # It may owe its lead to the broad prior, and not to the lack of noise.
        start = best.theta.copy()
        start[NOISE] = rival.theta[NOISE]
        modes.append(descend(objective, best.hypothesis._replace(noise_free=False), start))
    return modes


def _flat_mode(objective: Objective, kernel: str) -> Mode:
    """Without noise, long length scales and a huge signal make a mode that no descent from short ones finds.

    There a Matérn kernel is a spline, and the RBF kernel a polynomial, which the least warp would spoil.
    """
    start, (signal, length) = _typical(objective), _FLAT[kernel]
    start[SIGNAL] = signal
    start[objective.problem.length_of] += length
    return descend(objective, Hypothesis(kernel, broad=True, noise_free=True, warps=kernel != "rbf"), start)


def likeliest(modes: list[Mode]) -> Mode:
    """A later one has to be clearly better to win, so that rounding cannot decide."""
    best = modes[0]
    for mode in modes[1:]:
        best = mode if mode.evidence > best.evidence + 0.05 else best
    return best


def chosen(modes: list[Mode]) -> Mode:
    """The likeliest. For exact readings every kernel is wrong, and held-out errors rank them better.

    A noise-free mode keeps the `noise` of its noisy rival, in proportion to the chance that this is right.
    """
    exact, noisy = ([mode for mode in modes if mode.hypothesis.noise_free == kind] for kind in (True, False))
    if not exact:
        return likeliest(noisy)
    rival = likeliest(noisy) if noisy else Mode(exact[0].hypothesis, exact[0].theta, -math.inf)
    odds = rival.evidence - (evidence := likeliest(exact).evidence)
    if not odds < 0:
        return rival
    noise = rival.noise * math.exp(odds) / (1 + math.exp(odds))
    return min(exact, key=attrgetter("error"))._replace(evidence=evidence, noise=noise)


def starting_points(objective: Objective, count: int, seed: int | None = 0) -> list[Floats]:
    """The first few treat all inputs alike. None depends on the order of rows or columns."""
    form, problem = objective.form, objective.problem
    starts, lengths = [_typical(objective) for _ in range(count)], slice(priors.LENGTHS, problem.length_of[-1] + 1)
    for start, (length, noise) in zip(starts, _STARTS, strict=False):
        start[lengths] += length
        start[NOISE] = noise
    if count > len(_STARTS):
        random = np.random.default_rng(seed)
        # An input's draws go by how closely it follows the response, and not by its column.
        follows = np.round(np.abs(problem.inputs @ problem.rows[0]) * form.warp_unit, 9)
        follows[form.basis.levels > 0] = 0.0
        order = np.argsort(np.argsort(follows, kind="stable")) if form.plan.ard else [0]
        for start in starts[len(_STARTS) :]:
            start[lengths] += random.normal(0.0, 1.2, len(order))[order]
            start[NOISE] = random.uniform(-9.0, -1.0)
    return starts


def _typical(objective: Objective) -> Floats:
    return priors.prior(objective.form.plan).packed[PRIOR_CENTRE].copy()


def _ripple_start(objective: Objective, hypothesis: Hypothesis) -> Floats:
    """What looks like noise may be a quick wave. This is the likeliest of very short length scales.

    They are tried for all inputs together and, where that takes little time, for each input alone.
    """
    objective.assume(hypothesis)
    lengths = np.unique(objective.problem.length_of)
    alone = lengths.tolist() if len(lengths) > 1 and len(lengths) * objective.problem.size**3 < 1e10 else []
    trials = []
    for places, short in itertools.product([lengths, *alone], _RIPPLE_LENGTHS):
        trial = _typical(objective)
        trial[NOISE], trial[lengths] = -2.5, trial[lengths] + 2.5
        trial[places] = short
        trials.append(trial)
    return min(trials, key=objective.at)
