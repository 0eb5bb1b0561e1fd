"""Find the most probable hyperparameters within bounds, under a prior on θ.

The prior is Gaussian in 4 asinh((θ − centre) / 4): log-normal near its centre, with tails that give way to data.

Each step is Newton's on the average-information matrix, corrected by BFGS updates from the last few steps.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lapack import UPPER, dposv
from ..backend.parts import part
from .likelihood import LikelihoodTerms, Workspace, slopes, value

# Rows of `prior`: bounds, the prior's centre, and then its precision matrix. Equal bounds fix a hyperparameter.
LOWER, UPPER_BOUND, PRIOR_CENTRE, PRIOR_PRECISION = range(4)

_MEMORY = 3
_LONGEST_STEP = 2.0
TAIL = 4.0


class Descent(NamedTuple):
    """Where a descent stands, so that it can pause for Ctrl-C and go on as if it had not."""

    progress: Floats  # −log posterior, the damping, whether θ has settled, and how many steps were taken.
    gradient: Floats
    information: Floats  # The likelihood's share of the curvature.
    history: Floats
    away: Floats

    @classmethod
    def over(cls, size: int) -> "Descent":
        return cls(np.empty(4), np.empty(size), np.empty((size, size)), np.empty((2 * _MEMORY, size)), np.empty(size))


@compiled
def descend(
    problem: LikelihoodTerms,
    work: Workspace,
    prior: Floats,
    theta: Floats,
    state: Descent,
    steps: int,
    tolerance: float,
    resume: bool,
    pause_after: int,
) -> bool:
    """Improve `theta` in place until a step promises less than `tolerance`. Returns False if it only paused.

    Unless the posterior is 0, `state` and `work` end as `slopes` makes them for the final `theta`.
    """
    size, progress, gradient, history, away = len(theta), state.progress, state.gradient, state.history, state.away
    curvature, step, trial, scratch = np.empty((size, size)), np.empty(size), np.empty(size), np.empty(size)
    if not resume:
        progress[0], progress[1], progress[2], progress[3] = _posterior(problem, work, prior, theta, away), 1e-3, 0, 0
    best, damping, settled, first = progress[0], progress[1], progress[2] > 0, int(progress[3])
    for number in range(first, steps + 1):
        progress[0], progress[1], progress[2], progress[3] = best, damping, settled, number
        if number == first + pause_after:
            return False
        if best == math.inf:
            break
        slopes(problem, work, theta, gradient, state.information)
        latest = 2 * ((number + _MEMORY - 1) % _MEMORY)
        for k in range(size):
            scratch[k] = 1 / math.cosh(away[k] / TAIL)
        for k in range(size):
            for other in range(size):
                precision = prior[PRIOR_PRECISION + k, other] * scratch[k]
                gradient[k] += precision * away[other]
                curvature[k, other] = state.information[k, other] + precision * scratch[other]
            curvature[k, k] += damping
            history[latest + 1, k] = gradient[k] - history[latest + 1, k]
        if number == steps or settled:
            break
        for earlier in range(number - _MEMORY if number > _MEMORY else 0, number):
            _correct(curvature, history, 2 * (earlier % _MEMORY), scratch)
        promise = _newton_step(curvature, prior, theta, gradient, step)
        if not promise > tolerance:
            break
        length, reached = 1.0, math.inf
        while not (reached < best or settled):
            settled = length == 0  # No step helps: go back to θ.
            for k in range(size):
                moved = theta[k] + length * step[k]
                moved = moved if moved > prior[LOWER, k] else prior[LOWER, k]
                trial[k] = moved if moved < prior[UPPER_BOUND, k] else prior[UPPER_BOUND, k]
            reached = _posterior(problem, work, prior, trial, away)
            length = length / 4 if length > 0.01 else 0.0
        damping = damping / 4 if length > 0.1 else 4 * damping + 0.01
        for k in range(size):
            history[2 * (number % _MEMORY), k], history[2 * (number % _MEMORY) + 1, k] = (
                trial[k] - theta[k],
                gradient[k],
            )
            theta[k] = trial[k]
        settled |= best - reached < tolerance and promise < 10 * tolerance
        best = reached
    return True


@part
def _posterior(problem: LikelihoodTerms, work: Workspace, prior: Floats, theta: Floats, away: Floats) -> float:
    """Also fills `away` with the distances in which the prior is Gaussian."""
    result = value(problem, work, theta)
    for k in range(len(theta)):
        away[k] = TAIL * math.asinh((theta[k] - prior[PRIOR_CENTRE, k]) / TAIL)
    for k in range(len(theta)):
        for other in range(len(theta)):
            result += prior[PRIOR_PRECISION + k, other] * away[k] * away[other] / 2
    return result


@part
def _correct(curvature: Floats, history: Floats, row: int, image: Floats) -> None:
    """The BFGS update for the step in `history[row]` and the change of gradient in the row after it."""
    size, modelled, seen = len(image), 0.0, 0.0
    for k in range(size):
        image[k] = 0.0
        for other in range(size):
            image[k] += curvature[k, other] * history[row, other]
        modelled += image[k] * history[row, k]
        seen += history[row + 1, k] * history[row, k]
    if seen > 0.02 * modelled > 0:
        for k in range(size):
            for other in range(size):
                gained = history[row + 1, k] * history[row + 1, other] / seen
                curvature[k, other] += gained - image[k] * image[other] / modelled


@part
def _newton_step(curvature: Floats, prior: Floats, theta: Floats, gradient: Floats, step: Floats) -> float:
    """Fill `step`, holding what presses against a bound. Returns the gain that it promises."""
    size = len(theta)
    for k in range(size):
        step[k] = -gradient[k]
        if theta[k] <= prior[LOWER, k] if gradient[k] > 0 else theta[k] >= prior[UPPER_BOUND, k]:
            for other in range(size):
                curvature[k, other] = curvature[other, k] = 0.0
            curvature[k, k], step[k] = 1.0, 0.0
        # A hyperparameter on which little depends would otherwise take over the whole step.
        curvature[k, k] += abs(step[k]) / (2 * _LONGEST_STEP)
    if dposv(UPPER, size, 1, curvature, size, step, size) != 0:
        return 0.0
    promise, longest = 0.0, _LONGEST_STEP
    for k in range(size):
        promise -= gradient[k] * step[k] / 2
        longest = abs(step[k]) if abs(step[k]) > longest else longest
    for k in range(size):
        step[k] *= _LONGEST_STEP / longest
    return promise
