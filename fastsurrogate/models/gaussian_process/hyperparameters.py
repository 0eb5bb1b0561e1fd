"""The search for a Gaussian process's hyperparameters."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.kernel.descent import LOWER, PRIOR_CENTRE, PRIOR_PRECISION, UPPER_BOUND
from ..._compiled.kernel.kernels import STRETCH, padded
from ..._compiled.kernel.likelihood import NOISE, RUN, SIGNAL, LikelihoodTerms
from ...data.training import Training
from ..kernel.basis import KINDS, Basis
from ..kernel.replicates import Replicates
from ..kernel.solver import CholeskySolver, Variances, noise_floor
from ..kernel.triangular import UNFACTORISABLE
from . import priors
from .objective import Objective

# Hyperparameters are tuned on at most so many distinct rows, and the starts are compared on fewer still.
MOST_TUNED, _MOST_SCOUTED = 2000, 300
# The first starts, as the log of the length scale over the typical one, and the log noise variance.
_STARTS = ((-0.2, -2.5), (-1.4, -4.5), (0.6, -7.0), (-2.8, -7.0))
# A fit that leaves this log variance to noise is tried again from these log length scales, given enough rows.
_MOSTLY_NOISE, _RIPPLE_LENGTHS, _ENOUGH_FOR_RIPPLES = -1.0, (-1.2, -3.2), 20


@dataclass(frozen=True)
class FitOptions:
    """`GaussianProcess`'s settings, checked."""

    kernel: str = "rbf"
    ard: bool = True
    linear: bool = False
    bayes: bool = True
    starts: int = 2
    seed: int | None = 0


class Estimate(NamedTuple):
    """For the standardised response. `residuals` and their `precision` come from leaving out each centre."""

    basis: Basis
    variances: Variances
    weights: Floats
    residuals: Floats
    precision: Floats


class Tuner:
    """The search for one response's hyperparameters."""

    def __init__(
        self, options: FitOptions, training: Training, replicates: Replicates, known_noise: bool, warps: bool
    ) -> None:
        self.options, self.replicates, self.known_noise = options, replicates, known_noise
        factors, order = training.factors, 2 if options.bayes else int(options.linear)
        self.basis = Basis.over(factors, training.level_spacing, options.kernel, 0, order, options.linear)
        warped = training.curved if warps else (False,) * len(factors.names)
        has_runs = training.run_count < training.rows and not (known_noise and training.run_count == replicates.count)
        plan = priors.Plan(options.bayes, options.ard, options.linear, known_noise, has_runs, warped)
        self.length_of, self.warp_of, self.prior = priors.layout(plan)
        if any(warped):
            self.prior = self.prior.copy()
            places, half = (
                self.warp_of[self.warp_of >= 0],
                ((factors.upper - factors.lower) / factors.scale / 2)[list(warped)],
            )
            self.prior[:PRIOR_PRECISION, places] /= half
            self.prior[PRIOR_PRECISION + places, places] *= half**2
        self.group_of, self.term_scale = self._trend_priors()

    def _trend_priors(self) -> tuple[Ints, Floats]:
        """Each trend term's variance in θ, and a factor with which a group's terms together have that variance."""
        basis, options = self.basis, self.options
        groups, scales, share = [], [], len(basis.scale) ** -0.5
        for levels, scale in zip(basis.levels.tolist(), basis.scale.tolist(), strict=True) if basis.order else ():
            if levels:
                groups += [priors.SLOPES if options.bayes else priors.FREE] * levels
                scales += [share / scale / math.sqrt(2)] * levels
            else:
                groups += [priors.FREE if options.linear else priors.SLOPES, priors.CURVES][: basis.order]
                scales += [share, share / math.sqrt(2)][: basis.order]
        return np.array([*groups, -1]), np.array([*scales, 1.0])

    def run(self) -> Estimate:
        replicates = self.replicates
        scouted = replicates.sample(_MOST_SCOUTED) if replicates.count > 2 * _MOST_SCOUTED else replicates
        objective = self.pose(scouted)
        starts = self._starts(objective.problem)
        theta = self._best(objective, starts) if len(starts) > 1 or scouted is not replicates else starts[0]
        tuned = replicates.sample(MOST_TUNED)
        if tuned is not scouted:
            objective = self.pose(tuned)
        # Small tables can afford every digit. On large ones a step is dear, and 0.01 nats changes nothing.
        tolerance = 1e-10 if tuned.count <= 64 else 1e-4 if tuned.count <= 128 else 0.01
        best = objective.minimise(theta, 100, tolerance)
        if (
            len(starts) > 1
            and not self.known_noise
            and theta[NOISE] > _MOSTLY_NOISE
            and tuned.count >= _ENOUGH_FOR_RIPPLES
        ):
            theta = self._best(objective, [theta, self._ripple_start(objective)])
            best = objective.minimise(theta, 100, tolerance)
        # Prediction divides by the warp, so one that is nearly 0 would cost digits.
        if slight := [place for place in self.warp_of.tolist() if place >= 0 and 0 < abs(theta[place]) < 1e-4]:
            theta[slight] = 0.0
            best = objective.minimise(theta, 0, 0.0)
        if best == math.inf:
            raise ValueError(UNFACTORISABLE)
        signal, noise, run = np.exp(theta[: RUN + 1]).tolist()
        trend = np.exp(theta[self.group_of[:-1]]) * self.term_scale[:-1] ** 2
        basis = replace(self.basis, length=np.exp(theta[self.length_of]), warp=np.append(theta, 0.0)[self.warp_of])
        variances = Variances(signal, noise, run if theta[RUN] > priors.ABSENT else 0.0, trend)
        count, terms, work = replicates.count, len(self.group_of), objective.work
        if tuned is replicates:
            alpha, precision = work.solved[terms, :count], np.maximum(work.matrix.diagonal()[:count], 1e-100)
            weights = np.concatenate((alpha * math.exp(theta[SIGNAL]), -work.gram[terms, :terms] * self.term_scale))
        else:
            solver = CholeskySolver.of(basis, replicates, variances)
            weights, precision = solver.weights(replicates.target), solver.precision
            alpha = weights[:count] / signal
        return Estimate(basis, variances, weights, alpha / precision, precision)

    def pose(self, replicates: Replicates) -> Objective:
        basis, (inputs, count) = self.basis, replicates.codes.shape
        given = np.zeros((inputs + 4 + len(self.group_of), padded(count)))
        given[:inputs, :count] = (replicates.codes - basis.centre[:, None]) / basis.scale[:, None]
        given[inputs : inputs + 3, :count] = replicates.target, replicates.share, replicates.runs
        given[inputs + 4 :, :count] = basis.trend(replicates.codes) * self.term_scale[:, None] if basis.order else 1.0
        repeats, scatter = (0, 0.0) if self.known_noise else (replicates.repeats, replicates.scatter)
        problem = LikelihoodTerms(
            size=count,
            spec=basis.spec(1.0),
            inputs=given[:inputs],
            stretch=STRETCH[KINDS[basis.kernel]],
            length_of=self.length_of,
            warp_of=self.warp_of,
            rows=given[inputs : inputs + 4],
            features=given[inputs + 4 :],
            group_of=self.group_of,
            repeats=repeats,
            scatter=scatter,
            floor=noise_floor(count),
            restricted=self.options.bayes,
        )
        return Objective(problem, self.prior)

    def _best(self, objective: Objective, starts: list[Floats]) -> Floats:
        """Descend roughly from each start. A later one has to be clearly better to win."""
        best, theta = math.inf, starts[0]
        for start in starts:
            if (reached := objective.minimise(start, 60, 0.01)) < best - 0.05:
                best, theta = reached, start
        return theta

    def _ripple_start(self, objective: Objective) -> Floats:
        """What looks like noise may be a quick wave. This is the likeliest of very short length scales.

        They are tried for all inputs together and, where that takes little time, for each input alone.
        """
        lengths = np.unique(self.length_of)
        alone = lengths.tolist() if len(lengths) > 1 and len(lengths) * objective.problem.size**3 < 1e10 else []
        trials = []
        for places, short in itertools.product([lengths, *alone], _RIPPLE_LENGTHS):
            trial = self.prior[PRIOR_CENTRE].copy()
            trial[NOISE], trial[lengths] = -2.5, trial[lengths] + 2.5
            trial[places] = short
            trials.append(trial)
        return min(trials, key=objective.at)

    def _starts(self, problem: LikelihoodTerms) -> list[Floats]:
        """The first few treat all inputs alike. None depends on the order of rows or columns."""
        prior, lengths = self.prior, slice(priors.LENGTHS, self.length_of[-1] + 1)
        starts = [prior[PRIOR_CENTRE].copy() for _ in range(self.options.starts)]
        for start, (length, noise) in zip(starts, _STARTS, strict=False):
            start[lengths] += length
            start[NOISE] = 0.0 if self.known_noise else noise
        if len(starts) > len(_STARTS):
            random, target = np.random.default_rng(self.options.seed), problem.rows[0]
            # An input's draws go by how closely it follows the response, and not by its column.
            spread = np.where(self.basis.levels > 0, 0.0, np.round(np.abs(problem.inputs @ target), 9))
            order = np.argsort(np.argsort(spread, kind="stable")) if self.options.ard else [0]
            for start in starts[len(_STARTS) :]:
                start[lengths] += random.normal(0.0, 1.2, len(order))[order]
                start[NOISE] = random.uniform(-9.0, -1.0)
                np.clip(start, prior[LOWER], prior[UPPER_BOUND], out=start)
        return starts
