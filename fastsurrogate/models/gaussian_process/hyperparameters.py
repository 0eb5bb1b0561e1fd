"""A Gaussian process's hyperparameters for given rows, and the weights that go with them."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._arrays import NO_ROWS, Floats, Ints
from ..._compiled.kernel.likelihood import NOISE, RUN
from ...data.training import Training
from ..kernel.basis import Basis
from ..kernel.replicates import Replicates, repeats_of
from ..kernel.solver import CholeskySolver, Variances
from ..kernel.triangular import UNFACTORISABLE
from . import priors
from .calibration import two_valued
from .modes import KERNELS, Mode, chosen, descend, explore, starting_points
from .objective import Hypothesis, Objective, Parametrisation

# Hyperparameters are tuned on at most so many distinct rows, and the starts are compared on fewer still.
MOST_TUNED, _MOST_SCOUTED = 2000, 300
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
            mode = chosen(self._modes(objective, tuned))
        else:
            scouted = replicates.sample(_MOST_SCOUTED)
            modes = self._modes(Objective(self.form, scouted), scouted)
            mode, noisy = chosen(modes), [one for one in modes if not one.hypothesis.noise_free]
            if mode.hypothesis.noise_free and noisy:  # More rows may show a noise that a few did not.
                mode = chosen([descend(objective, *one[:2]) for one in (mode, chosen(noisy))])
        # Small tables can afford every digit. On large ones a step is dear, and 0.01 nats changes nothing.
        tolerance = 0.01 if tuned.count > 128 else 1e-3 if self.options.bayes else 1e-4 if tuned.count > 64 else 1e-10
        polished = descend(objective, mode.hypothesis, mode.theta, tolerance)
        theta, reached = polished.theta, -polished.evidence
        if self.options.bayes and reached < math.inf:
            theta[NOISE] = math.log(polished.noise)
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
        return basis, Variances(signal, noise, run if theta[RUN] > priors.ABSENT else 0.0, trend, hypothesis.noise_free)

    def _modes(self, objective: Objective, replicates: Replicates) -> list[Mode]:
        options, known = self.options, self.form.plan.known_noise
        kernels = (options.kernel,) if options.kernel != "auto" else KERNELS[: 1 + options.bayes]
        exact = options.bayes and known and replicates.row_share.max() < _NEGLIGIBLE_NOISE
        return explore(objective, kernels, starting_points(objective, options.starts, options.seed), bool(exact))
