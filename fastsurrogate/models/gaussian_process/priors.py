"""Where a Gaussian process's hyperparameters stand in θ, their bounds, and the priors of `method="bayes"`.

Inputs and response are standardised, so one set of priors serves every table. Each is a centre and a deviation
on the log scale.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.kernel.descent import LOWER, PRIOR_CENTRE, PRIOR_PRECISION, UPPER_BOUND
from ..._compiled.kernel.likelihood import GROUPS, NOISE, RUN, SIGNAL

# The variances of the trend's terms: slopes, levels (which share the slopes' unless those are free), and curves.
SLOPES, CURVES, FREE = range(GROUPS, GROUPS + 3)
LENGTHS = FREE + 1

# Log variances as (least, most, centre, deviation). A small table cannot rule out much noise, so the prior does not.
_VARIANCES = {
    SIGNAL: (math.log(1e-4), math.log(1e4), 0.0, 1.5),
    NOISE: (math.log(1e-10), math.log(10), -0.8, 2.0),
    RUN: (math.log(1e-10), math.log(10), -3.0, 2.5),
    SLOPES: (math.log(1e-6), math.log(1e3), -1.5, 1.2),
    CURVES: (math.log(1e-6), math.log(1e3), -3.0, 1.2),
}
_SHORTEST, _LONGEST = math.log(1e-2), math.log(1e3)
# Distances grow with √d, so the typical length scale does too. Lengths deviate together, and each by itself.
_TYPICAL_LENGTH, _TOGETHER, _ALONE = 0.85, 0.6, 0.7
# Longer length scales need a larger signal to span the same range: this is their correlation.
_LINK = 0.6
# A warp is measured by the log of the change in slope between an input's middle and its ends.
WARP_STD, STEEPEST_WARP = 0.3, 3.0
# The log variance that stands for none.
ABSENT = -300.0


class Plan(NamedTuple):
    """What decides the layout of θ. `warped` has, for each input, whether it may warp."""

    bayes: bool
    ard: bool
    linear: bool
    known_noise: bool
    has_runs: bool
    warped: tuple[bool, ...]


@lru_cache(64)
def layout(plan: Plan) -> tuple[Ints, Ints, Floats]:
    """Each input's place in θ for its length scale and its warp, and the `prior` for inputs of half-range 1.

    The arrays are shared between calls: do not change them.
    """
    inputs = len(plan.warped)
    length_of = LENGTHS + np.arange(inputs) * plan.ard
    first_warp = int(length_of[-1]) + 1
    warp_of = np.where(plan.warped, first_warp - 1 + np.cumsum(plan.warped), -1)
    size = first_warp + sum(plan.warped)
    prior, covariance = np.zeros((PRIOR_PRECISION + size, size)), np.eye(size)
    for place, (least, most, centre, deviation) in _VARIANCES.items():
        prior[:PRIOR_PRECISION, place], covariance[place, place] = (least, most, centre), deviation**2
    lengths, warps = slice(LENGTHS, first_warp), slice(first_warp, size)
    prior[LOWER, lengths], prior[UPPER_BOUND, lengths] = _SHORTEST, _LONGEST
    prior[PRIOR_CENTRE, lengths] = math.log(_TYPICAL_LENGTH * math.sqrt(inputs))
    covariance[lengths, lengths] = _TOGETHER**2 + _ALONE**2 * covariance[lengths, lengths]
    covariance[SIGNAL, lengths] = covariance[lengths, SIGNAL] = _LINK * _TOGETHER * _VARIANCES[SIGNAL][3]
    prior[LOWER, warps], prior[UPPER_BOUND, warps] = -STEEPEST_WARP, STEEPEST_WARP
    covariance[warps, warps] *= WARP_STD**2
    if plan.bayes:
        prior[PRIOR_PRECISION:] = np.linalg.inv(covariance)
    # A free slope has a prior so wide that it only settles collinear inputs.
    prior[:PRIOR_PRECISION, FREE] = math.log(1e2 if plan.bayes else 1e10)
    if not plan.bayes:
        prior[:PRIOR_PRECISION, [SLOPES, CURVES]] = 0.0
    if not (plan.bayes and plan.has_runs):
        prior[:PRIOR_PRECISION, RUN] = ABSENT
    if plan.known_noise:
        prior[:PRIOR_PRECISION, NOISE] = 0.0
        # The noise floor grows with the kernel's variance, and must not pass for noise.
        prior[UPPER_BOUND, SIGNAL] = math.log(1e3)
    return length_of, warp_of, prior
