"""One generation of several matrix adaptation evolution strategies, side by side in the unit cube.

Beyer and Sendhoff (2017), "Simplify your covariance matrix adaptation evolution strategy".
"""

import math

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled

# The rows of a strategy's state, each with a number for every input. Its matrix comes last.
MEAN, PATH, STEP, MATRIX = range(4)


@compiled
def sample(states: Floats, normals: Floats, units: Floats) -> None:
    """`states` is (strategies, MATRIX + d, d). `normals` and `units` are (d, strategies × population)."""
    inputs, population = len(units), units.shape[1] // len(states)
    for strategy in range(len(states)):
        state, first = states[strategy], strategy * population
        for i in range(inputs):
            row = units[i, first : first + population]
            for k in range(population):
                row[k] = state[MEAN, i]
            for j in range(inputs):
                factor, draws = state[STEP, 0] * state[MATRIX + i, j], normals[j, first : first + population]
                for k in range(population):
                    row[k] += factor * draws[k]


@compiled
def adapt(states: Floats, normals: Floats, units: Floats, scores: Floats, weights: Floats) -> None:
    """Move each strategy towards its best samples, which get the `weights` in turn."""
    inputs, population = len(units), len(scores) // len(states)
    effective = 0.0
    for weight in weights:
        effective += weight * weight
    effective = 1 / effective
    path_rate, rank_one = (effective + 2) / (inputs + effective + 5), 2 / ((inputs + 1.3) ** 2 + effective)
    rank_many = min(1 - rank_one, 2 * (effective - 2 + 1 / effective) / ((inputs + 2) ** 2 + effective))
    taken, chosen, row = np.zeros(len(scores)), np.empty((inputs, len(weights))), np.empty(inputs)
    change = np.empty((inputs, inputs))
    for strategy in range(len(states)):
        state, first = states[strategy], strategy * population
        for i in range(inputs):
            state[MEAN, i], state[PATH, i] = 0.0, (1 - path_rate) * state[PATH, i]
        for rank in range(len(weights)):
            best = -1
            for k in range(first, first + population):
                if not taken[k] and (best < 0 or scores[k] > scores[best]):
                    best = k
            taken[best] = 1.0
            for i in range(inputs):
                chosen[i, rank] = normals[i, best]
                state[MEAN, i] += weights[rank] * units[i, best]
                state[PATH, i] += math.sqrt(effective * path_rate * (2 - path_rate)) * weights[rank] * normals[i, best]
        square = 0.0
        for i in range(inputs):
            # A mean may rest a step outside, so that most of its samples are clipped to the face.
            state[MEAN, i] = min(max(state[MEAN, i], -state[STEP, 0]), 1 + state[STEP, 0])
            square += state[PATH, i] ** 2
            for j in range(inputs):
                spread = 0.0
                for rank in range(len(weights)):
                    spread += weights[rank] * chosen[i, rank] * chosen[j, rank]
                change[i, j] = (rank_one * state[PATH, i] * state[PATH, j] + rank_many * spread) / 2
            change[i, i] += 1 - (rank_one + rank_many) / 2
        for i in range(inputs):
            for j in range(inputs):
                row[j], state[MATRIX + i, j] = state[MATRIX + i, j], 0.0
            for k in range(inputs):
                for j in range(inputs):
                    state[MATRIX + i, j] += row[k] * change[k, j]
        state[STEP, 0] = min(state[STEP, 0] * math.exp(min(path_rate * (square / inputs - 1) / 2, 1.0)), 0.5)
