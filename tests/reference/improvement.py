"""Expected hypervolume improvement, from its definition."""

import itertools

import numpy as np
from scipy import integrate, stats


def expected_gain(location, scale, front, reference, folded):
    """Sum, over the cells of the front's grid that it does not dominate, the volume that the new point dominates.

    `front` is (points, objectives). A folded objective is the absolute value of its normal variable.
    """

    def chance(value, j):
        cdf = stats.norm(location[j], scale[j]).cdf
        return cdf(value) - cdf(-value) if folded[j] else cdf(value)

    axes = []
    for j in range(len(reference)):
        start = 0.0 if folded[j] else min(location[j] - 9 * scale[j], *front[:, j], reference[j]) - 1
        cuts = [start, *sorted(front[:, j]), reference[j]]
        axes.append([(a, integrate.quad(chance, a, b, (j,), epsabs=1e-12)[0]) for a, b in itertools.pairwise(cuts)])
    cells = (np.array(cell).T for cell in itertools.product(*axes))
    return sum(lengths.prod() for corner, lengths in cells if not (front <= corner).all(axis=1).any())
