"""The search of the unit cube for the highest score: a scatter of points, then evolution strategies from the best."""

import math
from collections.abc import Callable

import numpy as np

from .._arrays import Floats
from .._compiled.suggestion.evolution import MATRIX, MEAN, STEP, adapt, sample

SCATTERED = 512
# Strategies, as those that start near a good run and those that start anywhere.
_NEAR, _FAR, _POPULATION = 2, 2, 32
_WEIGHTS = np.log(8.5 / np.arange(1, 9)) / np.log(8.5 / np.arange(1, 9)).sum()
_FAR_STEP, _LOG_NEAR_STEPS = 0.1, (math.log(1e-4), math.log(0.3))
# Each generation reads one pool of normal numbers from so much further on.
_SHIFT = 37


def explore(
    score: Callable[[Floats], Floats], good: Floats, far: Floats, spacing: Floats, random: np.random.Generator
) -> Floats:
    """All that `score` gave, for (d, m) points at a time, in order.

    `good` has points near which to look closely, and `far` SCATTERED from all over.
    `spacing` is each input's distance between values, or 0.
    """
    inputs = len(spacing)
    steps = np.exp(random.uniform(*_LOG_NEAR_STEPS, SCATTERED))
    near = good[:, random.integers(good.shape[1], size=SCATTERED)] + steps * random.standard_normal(far.shape)
    # Some take one input from anywhere, which is how a level changes.
    redrawn = np.arange(SCATTERED // 4)
    rows = random.integers(inputs, size=len(redrawn))
    near[rows, redrawn], steps[redrawn] = far[rows, redrawn], _FAR_STEP / 2
    scattered = np.hstack((near, far)).clip(0.0, 1.0)
    scores = [score(scattered)]

    by_score = np.argsort(-scores[0].reshape(2, -1))
    starts = np.append(by_score[0, :_NEAR], SCATTERED + by_score[1, :_FAR])
    step = np.append(steps[starts[:_NEAR]], [_FAR_STEP] * _FAR)[:, None]
    states = np.zeros((len(starts), MATRIX + inputs, inputs))
    states[:, MEAN], states[:, STEP] = scattered[:, starts].T, step
    states[:, MATRIX:] = np.eye(inputs) * np.maximum(1.0, spacing / 3 / step)[:, None]
    generations, size = min(6 + inputs, 40), inputs * len(starts) * _POPULATION
    pool = random.standard_normal(size + generations * _SHIFT)
    for generation in range(generations):
        normals = pool[generation * _SHIFT :][:size].reshape(inputs, -1)
        sample(states, normals, units := np.empty_like(normals))
        scores.append(score(np.minimum(np.maximum(units, 0.0), 1.0)))
        adapt(states, normals, units, scores[-1], _WEIGHTS)
    return np.concatenate(scores)
