"""Prediction variance, coordinate exchange and measures of spread, worked out afresh each time."""

import itertools

import numpy as np


def quadratic(points):
    """(n, terms) for (n, d) points."""
    products = itertools.combinations_with_replacement(points.T, 2)
    return np.column_stack([np.ones(len(points)), points, *(a * b for a, b in products)])


def mean_variance(runs, points, terms=quadratic):
    """Of the least-squares prediction at `points`, for noise of unit variance."""
    return np.square(terms(points) @ np.linalg.pinv(terms(runs), 1e-10)).sum(axis=1).mean()


def exchange(runs, lines, allowed, variance, least):
    """One sweep. Along each line (input, partner, values), each run takes the allowed value of least variance."""
    runs = runs.copy()
    for run, (own, partner, values) in itertools.product(range(len(runs)), lines):
        best, lowest = runs, variance(runs) - least
        for value in values:
            tried = runs.copy()
            if partner >= 0:
                tried[run, partner] += tried[run, own] - value
            tried[run, own] = value
            if allowed(tried[run]) and (found := variance(tried)) < lowest:
                best, lowest = tried, found
        runs = best
    return runs


def discrepancy(points):
    """The squared centred L2 discrepancy of (n, d) points in −½ to ½."""
    a, b = points[:, None], points[None]
    single = np.prod(1 + abs(points) / 2 - points**2 / 2, axis=1)
    pairs = np.prod(1 + abs(a) / 2 + abs(b) / 2 - abs(a - b) / 2, axis=2)
    return (13 / 12) ** points.shape[1] - 2 * single.mean() + pairs.mean()


def crowding(points, spacing, softness):
    squares = np.array([np.sum((a - b) ** 2) for a, b in itertools.combinations(points, 2)])
    return np.sum((spacing / (squares + softness * spacing)) ** 8)


def standard_errors(leaves, first, second, root, noise, codes):
    values = []
    for row, is_level, shift, gain, bias in leaves:
        values.append((codes[int(row)] == shift if is_level else codes[int(row)] - shift) * gain + bias)
    terms = np.array([values[i] * values[j] for i, j in zip(first, second, strict=True)])
    return np.sqrt(noise + np.square(root @ terms).sum(axis=0))
