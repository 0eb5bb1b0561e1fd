"""Where a Gaussian process's hyperparameters stand in θ, their bounds, and the priors of `method="bayes"`.

Inputs and response are standardised, so one set of priors serves every table. They are normal on the log scale.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.kernel.descent import LOWER, PRIOR_CENTRE, PRIOR_PRECISION, UPPER_BOUND
from ..._compiled.kernel.likelihood import GROUPS, NOISE, RUN, SIGNAL

# The variances of the trend's curves and of its free slopes. Length scales, slopes' variances and warps follow.
CURVES, FREE, LENGTHS = range(GROUPS, GROUPS + 3)


class Spread(NamedTuple):
    """The prior's standard deviations for the kernel, and the most that its variance may be."""

    signal: float
    lengths_together: float
    length_alone: float
    link: float  # Longer length scales need a larger signal to span the same range: this is their correlation.
    warp: float  # A warp is the log of the change in slope between an input's middle and its ends.
    most_signal: float


_USUAL = Spread(1.5, 0.7, 0.85, 0.6, 0.35, 1e4)
# Precise readings can show what noise would hide, such as a polynomial: the limit of long scales and a huge signal.
# The noise floor grows with the signal, and beyond this much it would pass for noise.
_BROAD = Spread(3.0, 1.0, 1.0, 0.85, 0.5, 1e6)
# Distances grow with √d, so the typical length scale does too.
_TYPICAL_LENGTH = 0.85
# Each slope has a variance of its own (sparsity), which is larger where the kernel finds the input active (heredity).
_SLOPES_TOGETHER, _SLOPE_ALONE, _HEREDITY = 1.2, 1.4, 1.4
# Log variances that stand for no noise, and for no such term.
_NO_NOISE, ABSENT = math.log(1e-16), -300.0


class Plan(NamedTuple):
    """What decides the layout of θ. `warped` has, for each input, whether it may warp."""

    bayes: bool
    ard: bool
    known_noise: bool
    has_runs: bool
    warped: tuple[bool, ...]


class Places(NamedTuple):
    """For each input, where its length scale, its slope's variance and its warp stand in θ, or −1."""

    length: Ints
    slope: Ints
    warp: Ints
    size: int


class Prior(NamedTuple):
    """`packed` is for `descend`, and `free` is 1 for a hyperparameter that is not fixed."""

    packed: Floats
    free: Floats
    log_determinant: float


@lru_cache(16)
def places(plan: Plan) -> Places:
    """The arrays are shared between calls: do not change them."""
    inputs = np.arange(len(plan.warped))
    length = LENGTHS + inputs * plan.ard
    slope = length[-1] + 1 + inputs if plan.bayes else np.full(len(inputs), -1)
    last = int(max(length[-1], slope[-1]))
    return Places(length, slope, np.where(plan.warped, last + np.cumsum(plan.warped), -1), last + 1 + sum(plan.warped))


@lru_cache(32)
def prior(plan: Plan, broad: bool = False, noise_free: bool = False, warps: bool = True, short: bool = False) -> Prior:
    """The arrays are shared between calls: do not change them."""
    at, spread = places(plan), _BROAD if broad else _USUAL
    packed = np.zeros((PRIOR_PRECISION + at.size, at.size))
    # θ is its centre plus these loadings times independent draws: its own, and one each that lengths and slopes share.
    loadings = np.eye(at.size, at.size + 2)

    def put(where: Ints | int, least: float, most: float, centre: float, std: float) -> None:
        packed[LOWER, where], packed[UPPER_BOUND, where] = math.log(least), math.log(most)
        packed[PRIOR_CENTRE, where], loadings[where, where] = centre, std

    def fix(where: Ints | int, value: float) -> None:
        packed[:PRIOR_PRECISION, where] = value

    # With known noise, the noise floor must not pass for noise, and it grows with the kernel's variance.
    most_signal = 1e3 if plan.known_noise and not noise_free else spread.most_signal
    put(SIGNAL, 1e-4, most_signal, -0.6 * plan.bayes, spread.signal * math.sqrt(1 - spread.link**2))
    # A small table cannot rule out much noise, so the prior does not.
    put(NOISE, 1e-10, 10, -0.8, 2.0)
    put(RUN, 1e-10, 10, -3.3, 2.5)
    put(CURVES, 1e-6, 1e3, -2.0, 1.8)
    typical = _TYPICAL_LENGTH * math.sqrt(len(at.length))
    put(at.length, 1e-2, 4 * typical if short else 1e3, math.log(typical), spread.length_alone)
    loadings[at.length, -1], loadings[SIGNAL, -1] = spread.lengths_together, spread.link * spread.signal
    put(at.warp[at.warp >= 0], math.exp(-3 * warps), math.exp(3 * warps), 0.0, spread.warp)
    # A free slope has a prior so wide that it only settles collinear inputs.
    fix(FREE, math.log(1e2 if plan.bayes else 1e10))
    if plan.known_noise or noise_free:
        fix(NOISE, 0.0 if plan.known_noise else _NO_NOISE)
    if noise_free or not (plan.bayes and plan.has_runs):
        fix(RUN, ABSENT)
    log_determinant = 0.0
    if plan.bayes:
        put(at.slope, 1e-6, 1e3, -2.1, _SLOPE_ALONE)
        loadings[at.slope, -2], loadings[at.slope, at.length] = _SLOPES_TOGETHER, -_HEREDITY
        packed[PRIOR_PRECISION:] = np.linalg.inv(loadings @ loadings.T)
        log_determinant = np.linalg.slogdet(packed[PRIOR_PRECISION:])[1]
    else:
        fix(CURVES, 0.0)
    return Prior(packed, 1.0 * (packed[LOWER] < packed[UPPER_BOUND]), log_determinant)
