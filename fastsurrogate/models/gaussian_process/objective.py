"""The posterior over hyperparameters for given rows, as the compiled descent takes it."""

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.backend.lanes import WIDTH
from ..._compiled.kernel.descent import PRIOR_CENTRE, PRIOR_PRECISION, TAIL, Descent, descend
from ..._compiled.kernel.kernels import KIND, STRETCH, padded
from ..._compiled.kernel.likelihood import FIXED_NOISE, NOISE, LikelihoodTerms, Workspace
from ..._lapack import lapack
from ..._parallel import stop_if_abandoned
from ..kernel.basis import KINDS, Basis
from ..kernel.replicates import Replicates
from ..kernel.solver import noise_floor
from . import priors

# Ctrl-C is heard only outside compiled code, so a descent pauses after about this many multiplications.
_BETWEEN_PAUSES = 2e9


class Hypothesis(NamedTuple):
    """What is held through one descent. `broad` takes the wider prior, and `short` bounds the length scales."""

    kernel: str
    broad: bool = False
    noise_free: bool = False
    warps: bool = True
    short: bool = False


class Parametrisation(NamedTuple):
    """How θ acts on a basis.

    A warp acts on an input over `warp_unit`. Each trend term has its variance at `group_of` in θ, or −1 for a flat
    prior, and is multiplied by `term_scale`.
    """

    plan: priors.Plan
    basis: Basis
    warp_unit: Floats
    group_of: Ints
    term_scale: Floats


class Objective:
    """−log posterior over θ, less a constant, under the hypothesis last given to `assume`."""

    def __init__(self, form: Parametrisation, replicates: Replicates) -> None:
        (inputs, count), basis, at = replicates.codes.shape, form.basis, priors.places(form.plan)
        stride, terms, self.form = padded(count), len(form.group_of), form
        given = np.zeros((inputs + 4 + terms, stride))
        given[:inputs, :count] = (replicates.codes - basis.centre[:, None]) / (basis.scale * form.warp_unit)[:, None]
        given[inputs : inputs + 3, :count] = replicates.target, replicates.share, replicates.runs
        given[inputs + FIXED_NOISE, :count] = replicates.fixed_noise
        given[inputs + 4 :, :count] = basis.trend(replicates.codes) * form.term_scale[:, None] if basis.order else 1.0
        # Repeats that agree to the last digit may be copies, or coarsely rounded, and would rule out any noise.
        scatter = 0.0 if form.plan.known_noise else replicates.scatter
        counted = not form.plan.known_noise and (scatter > 0 or not form.plan.bayes)
        self.problem = LikelihoodTerms(
            size=count,
            spec=basis.spec(1.0),
            inputs=given[:inputs],
            stretch=np.empty(inputs),
            length_of=at.length,
            warp_of=at.warp,
            rows=given[inputs : inputs + 4],
            features=given[inputs + 4 :],
            group_of=form.group_of,
            repeats=replicates.repeats * counted,
            scatter=scatter,
            floor=noise_floor(count),
            restricted=form.plan.bayes,
        )
        self.work = Workspace(
            spec=self.problem.spec.copy(),
            centres=np.zeros((inputs + 1, stride)),
            shifts=np.zeros((inputs, stride)),
            matrix=np.zeros((count, stride)),
            solved=np.empty((terms + 1, stride)),
            gram=np.empty((terms + 1, terms + 1)),
            images=np.empty((at.size, stride)),
            projected=np.empty((at.size, stride)),
            traces=np.empty((at.size, WIDTH)),
            column=np.empty((count, WIDTH)),
        )
        self.state = Descent.over(at.size)
        step = count**2 * (count + 20 * inputs) + (at.size + terms) ** 3
        self._steps_at_once = max(int(_BETWEEN_PAUSES / step), 1)

    def assume(self, hypothesis: Hypothesis) -> None:
        self.prior = priors.prior(self.form.plan, *hypothesis[1:])
        if (floor := noise_floor(self.problem.size, hypothesis.noise_free)) != self.problem.floor:
            self.problem = self.problem._replace(floor=floor)
        self.work.spec[KIND] = KINDS[hypothesis.kernel]
        np.multiply(self.form.warp_unit, STRETCH[KINDS[hypothesis.kernel]], out=self.problem.stretch)

    def at(self, theta: Floats) -> float:
        self._descend(theta, 0, 0.0, False, 0)
        return float(self.state.progress[0])

    def minimise(self, theta: Floats, steps: int, tolerance: float) -> float:
        """Improve `theta` in place. Unless the result is infinite, the members below then hold for it."""
        resume = False
        while not self._descend(theta, steps, tolerance, resume, self._steps_at_once):
            resume = True
        return float(self.state.progress[0])

    def _descend(self, theta: Floats, steps: int, tolerance: float, resume: bool, pause_after: int) -> bool:
        stop_if_abandoned()
        prior = self.prior.packed
        return descend(self.problem, self.work, prior, theta, self.state, steps, tolerance, resume, pause_after)

    @property
    def alpha(self) -> Floats:
        return self.work.solved[-1, : self.problem.size]

    @property
    def precision(self) -> Floats:
        """Of each centre's residual, α / precision, when it is left out."""
        return np.maximum(self.work.matrix.diagonal(), 1e-100)

    @property
    def trend_weights(self) -> Floats:
        return -self.work.gram[-1, :-1] * self.form.term_scale

    def laplace(self, theta: Floats) -> tuple[float, float]:
        """By Laplace's method: the log of the Occam factor, and the standard deviation of the log noise variance."""
        packed, free, log_determinant = self.prior
        # The prior is normal in coordinates that the tails compress by this factor.
        stretch = free * np.hypot(1.0, (theta - packed[PRIOR_CENTRE]) / TAIL)
        factor, failed = lapack.dpotrf(self.state.information * stretch * stretch[:, None] + packed[PRIOR_PRECISION:])
        if failed:
            return 0.0, 0.0
        row = lapack.dtrtri(factor)[0][NOISE]
        return log_determinant / 2 - np.log(factor.diagonal()).sum(), stretch[NOISE] * math.sqrt(row @ row)
