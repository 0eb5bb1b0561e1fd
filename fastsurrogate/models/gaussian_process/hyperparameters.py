"""The search for a Gaussian process's hyperparameters, and the choice by evidence of its kernel and noise."""

import itertools
import math
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ..._arrays import NO_ROWS, Floats, Ints
from ..._compiled.kernel.descent import LOWER, PRIOR_CENTRE, UPPER_BOUND
from ..._compiled.kernel.likelihood import FIXED_NOISE, NOISE, RUN, SIGNAL
from ...data.training import Training
from ..kernel.basis import Basis
from ..kernel.replicates import Replicates, repeats_of
from ..kernel.solver import CholeskySolver, Variances
from ..kernel.triangular import UNFACTORISABLE
from . import priors
from .calibration import two_valued
from .objective import Hypothesis, Objective, Parametrisation

# Hyperparameters are tuned on at most so many distinct rows, and the starts are compared on fewer still.
MOST_TUNED, _MOST_SCOUTED = 2000, 300
# The first starts, as the log of the length scale over the typical one, and the log noise variance.
_STARTS = ((-0.2, -2.5), (-1.4, -4.5), (0.6, -7.0), (-2.8, -7.0))
# A fit that leaves this log variance to noise is tried again from these log length scales, given enough rows.
_MOSTLY_NOISE, _RIPPLE_LENGTHS, _ENOUGH_FOR_RIPPLES = -1.0, (-1.2, -3.2), 20
# Prior log odds. The RBF kernel is quicker to predict with, and taking noise for structure is the worse mistake.
_MATERN_ODDS, _NOISE_FREE_ODDS = -1.0, -3.0
# No time is spent on doing without a noise whose log variance every kernel finds to within this.
_CERTAIN_NOISE = 0.7
# The share of the held-out squared error up to which a doubtful noise is raised.
_MOST_NOISE = 0.6
# Known noise with less than this variance counts as none.
_NEGLIGIBLE_NOISE = 1e-10


@dataclass(frozen=True)
class FitOptions:
    """`GaussianProcess`'s settings, checked."""

    kernel: str = "auto"
    ard: bool = True
    linear: bool = False
    bayes: bool = True
    starts: int = 1
    seed: int | None = 0


class Mode(NamedTuple):
    """Where a descent ended.

    `evidence` has the hypothesis's prior odds in it. `noise_doubt` is the standard deviation of the log noise
    variance, and `error` the mean absolute residual of a centre that is left out.
    """

    hypothesis: Hypothesis
    theta: Floats
    evidence: float
    noise_doubt: float = 0.0
    error: float = math.inf


class Estimate(NamedTuple):
    """For the standardised response. A centre that is left out has the residual `alpha` / `precision`."""

    mode: Mode
    basis: Basis
    variances: Variances
    weights: Floats
    alpha: Floats
    precision: Floats


class Tuner:
    """Finds hyperparameters for responses that were measured on these rows."""

    def __init__(self, options: FitOptions, training: Training, known_noise: bool = False) -> None:
        factors, order = training.factors, 2 if options.bayes else int(options.linear)
        basis = Basis.over(factors, training.level_spacing, "rbf", 0, order, options.linear)
        self.two_valued = two_valued(training) if options.bayes else NO_ROWS
        basis = basis.centred_midway(self.two_valued) if len(self.two_valued) else basis
        warped = training.curved if options.bayes else (False,) * len(factors.names)
        # With known noise, only a run whose rows differ in their inputs can show an effect of its own.
        has_runs = training.run_count < (repeats_of(training).max() + 1 if known_noise else training.rows)
        plan = priors.Plan(options.bayes, options.ard, known_noise, bool(has_runs), warped)
        self.options, self._at = options, priors.places(plan)
        half_range = np.where(warped, (factors.upper - factors.lower) / basis.scale / 2, 1.0)
        self.form = Parametrisation(plan, basis, half_range, *self._trend_priors(basis))

    def _trend_priors(self, basis: Basis) -> tuple[Ints, Floats]:
        """Each trend term's variance in θ, and a factor with which all inputs' terms together have that variance."""
        groups, scales, share = [], [], len(basis.scale) ** -0.5
        inputs = zip(basis.levels.tolist(), basis.scale.tolist(), self._at.slope.tolist(), strict=True)
        for levels, scale, slope in inputs if basis.order else ():
            if levels:
                groups += [slope if self.options.bayes else priors.FREE] * levels
                scales += [share / scale / math.sqrt(2)] * levels
            else:
                groups += [priors.FREE if self.options.linear else slope, priors.CURVES][: basis.order]
                scales += [share, share / math.sqrt(2)][: basis.order]
        return np.array([*groups, -1]), np.array([*scales, 1.0])

    def estimate(self, replicates: Replicates, earlier: Mode | None = None) -> Estimate:
        """From a full search, or only by descending from an `earlier` mode."""
        tuned = replicates.sample(MOST_TUNED)
        objective = Objective(self.form, tuned)
        if earlier is not None:
            mode = earlier
        elif replicates.count <= 2 * _MOST_SCOUTED:
            mode = _chosen(self._modes(objective, tuned))
        else:
            scouted = replicates.sample(_MOST_SCOUTED)
            modes = self._modes(Objective(self.form, scouted), scouted)
            mode, noisy = _chosen(modes), [one for one in modes if not one.hypothesis.noise_free]
            if mode.hypothesis.noise_free and noisy:  # More rows may show a noise that a few did not.
                mode = _chosen([self.descend(objective, *one[:2]) for one in (mode, _chosen(noisy))])
        # Small tables can afford every digit. On large ones a step is dear, and 0.01 nats changes nothing.
        tolerance = 0.01 if tuned.count > 128 else 1e-3 if self.options.bayes else 1e-4 if tuned.count > 64 else 1e-10
        theta = mode.theta.copy()
        objective.assume(mode.hypothesis)
        reached = objective.minimise(theta, 100, tolerance)
        if self.options.bayes and reached < math.inf:
            theta[NOISE] = _expected_noise(objective, theta)
            # Prediction divides by the warp, so one that is nearly 0 would cost digits.
            theta[[place for place in self._at.warp.tolist() if place >= 0 and abs(theta[place]) < 1e-4]] = 0.0
            reached = objective.minimise(theta, 0, 0.0)
        if reached == math.inf:
            raise ValueError(UNFACTORISABLE)
        basis, variances = self._decoded(mode.hypothesis, theta)
        if tuned is replicates:
            alpha, precision = objective.alpha, objective.precision
            weights = np.concatenate((alpha * variances.signal, objective.trend_weights))
        else:
            solver = CholeskySolver.of(basis, replicates, variances)
            weights, precision = solver.weights(replicates.target), solver.precision
            alpha = weights[: replicates.count] / variances.signal
        return Estimate(mode._replace(theta=theta), basis, variances, weights, alpha, precision)

    def _decoded(self, hypothesis: Hypothesis, theta: Floats) -> tuple[Basis, Variances]:
        form, at = self.form, self._at
        signal, noise, run = np.exp(theta[: RUN + 1]).tolist()
        trend = np.exp(theta[form.group_of[:-1]]) * form.term_scale[:-1] ** 2
        warp = np.where(at.warp >= 0, theta[at.warp], 0.0) / form.warp_unit
        basis = replace(form.basis, kernel=hypothesis.kernel, length=np.exp(theta[at.length]), warp=warp)
        return basis, Variances(signal, noise, run if theta[RUN] > priors.ABSENT else 0.0, trend)

    def _modes(self, objective: Objective, replicates: Replicates) -> list[Mode]:
        """The best of each hypothesis that is worth trying."""
        options, known = self.options, self.form.plan.known_noise
        kernels = (options.kernel,) if options.kernel != "auto" else ("rbf", "matern52")[: 1 + options.bayes]
        exact = options.bayes and known and replicates.row_share.max() < _NEGLIGIBLE_NOISE
        starts = self.starts(objective)
        if len(starts) == 1 and not options.bayes and replicates.count <= 2 * _MOST_SCOUTED:
            return [Mode(Hypothesis(kernels[0]), starts[0], 0.0)]
        modes = [self._best(objective, Hypothesis(kernel, exact), starts) for kernel in kernels]
        if (
            (options.bayes or len(starts) > 1)
            and not known
            and min(mode.theta[NOISE] for mode in modes) > _MOSTLY_NOISE
            and replicates.count >= _ENOUGH_FOR_RIPPLES
        ):
            modes.append(self.descend(objective, modes[0].hypothesis, self._ripple_start(objective, modes[0])))
        if not known and not replicates.scatter and max(mode.noise_doubt for mode in modes) > _CERTAIN_NOISE:
            modes += [self.descend(objective, Hypothesis(one.hypothesis.kernel, True), one.theta) for one in modes]
        if modes[-1].hypothesis.noise_free and "rbf" in kernels:
            # A polynomial is an optimum of its own, far from the others, which the least warp spoils.
            start = starts[0].copy()
            start[SIGNAL], start[self._at.length] = 12.0, start[self._at.length] + 1.2
            modes.append(self.descend(objective, Hypothesis("rbf", True, warps=False), start))
        return modes

    def descend(self, objective: Objective, hypothesis: Hypothesis, start: Floats) -> Mode:
        """Roughly, for a comparison."""
        objective.assume(hypothesis)
        theta = np.minimum(np.maximum(start, objective.prior.packed[LOWER]), objective.prior.packed[UPPER_BOUND])
        evidence = -objective.minimise(theta, 60, 0.02 if self.options.bayes else 0.01)
        if evidence == -math.inf or not self.options.bayes:
            return Mode(hypothesis, theta, evidence)
        occam, noise_doubt = objective.laplace(theta)
        odds = _MATERN_ODDS * (hypothesis.kernel != "rbf") + _NOISE_FREE_ODDS * hypothesis.noise_free
        error = np.abs(objective.alpha / objective.precision).sum() / objective.problem.size
        return Mode(hypothesis, theta, evidence + occam + odds, noise_doubt, error)

    def _best(self, objective: Objective, hypothesis: Hypothesis, starts: list[Floats]) -> Mode:
        return _likeliest([self.descend(objective, hypothesis, start) for start in starts])

    def _ripple_start(self, objective: Objective, mode: Mode) -> Floats:
        """What looks like noise may be a quick wave. This is the likeliest of very short length scales.

        They are tried for all inputs together and, where that takes little time, for each input alone.
        """
        objective.assume(mode.hypothesis)
        lengths = np.unique(self._at.length)
        alone = lengths.tolist() if len(lengths) > 1 and len(lengths) * objective.problem.size**3 < 1e10 else []
        trials = []
        for places, short in itertools.product([lengths, *alone], _RIPPLE_LENGTHS):
            trial = objective.prior.packed[PRIOR_CENTRE].copy()
            trial[NOISE], trial[lengths] = -2.5, trial[lengths] + 2.5
            trial[places] = short
            trials.append(trial)
        return min(trials, key=objective.at)

    def starts(self, objective: Objective) -> list[Floats]:
        """The first few treat all inputs alike. None depends on the order of rows or columns."""
        centre = priors.prior(self.form.plan).packed[PRIOR_CENTRE]
        lengths = slice(priors.LENGTHS, self._at.length[-1] + 1)
        starts = [centre.copy() for _ in range(self.options.starts)]
        for start, (length, noise) in zip(starts, _STARTS, strict=False):
            start[lengths] += length
            start[NOISE] = 0.0 if self.form.plan.known_noise else noise
        if len(starts) > len(_STARTS):
            random, problem = np.random.default_rng(self.options.seed), objective.problem
            # An input's draws go by how closely it follows the response, and not by its column.
            follows = np.round(np.abs(problem.inputs @ problem.rows[0]) * self.form.warp_unit, 9)
            spread = np.where(self.form.basis.levels > 0, 0.0, follows)
            order = np.argsort(np.argsort(spread, kind="stable")) if self.options.ard else [0]
            for start in starts[len(_STARTS) :]:
                start[lengths] += random.normal(0.0, 1.2, len(order))[order]
                start[NOISE] = random.uniform(-9.0, -1.0)
        return starts


def _expected_noise(objective: Objective, theta: Floats) -> float:
    """The log of the noise variance's posterior mean.

    Where the kernel could mimic the noise, the mode lies far below the mean. A log-normal's tail would overshoot in
    turn, so it is cut off at a share of the held-out error.
    """
    exact = objective.problem.rows[FIXED_NOISE, : objective.problem.size] == 0
    residuals = (objective.alpha / objective.precision)[exact]
    most = math.log(_MOST_NOISE * (residuals @ residuals) / max(len(residuals), 1) + 1e-300)
    return max(theta[NOISE], min(theta[NOISE] + objective.laplace(theta)[1] ** 2 / 2, most))


def _likeliest(modes: list[Mode]) -> Mode:
    """A later one has to be clearly better to win, so that rounding cannot decide."""
    best = modes[0]
    for mode in modes[1:]:
        best = mode if mode.evidence > best.evidence + 0.05 else best
    return best


def _chosen(modes: list[Mode]) -> Mode:
    """The likeliest. For exact readings every kernel is wrong, and held-out errors rank them better."""
    best = _likeliest(modes)
    if best.hypothesis.noise_free:
        return min((mode for mode in modes if mode.hypothesis.noise_free), key=attrgetter("error"))
    return best
