"""Fronts by their definitions."""

import numpy as np


def nondominated(values):
    """Rows that no other row dominates, and of equal rows the first. O(m²)."""
    mask = np.ones(len(values), dtype=bool)
    for row, point in enumerate(values):
        at_most = (values <= point).all(axis=1)
        mask[row] = not (at_most & ((values < point).any(axis=1) | (np.arange(len(values)) < row))).any()
    return mask


def thinned(front, origins, scales):
    """Of the rows of a front: the lexicographically least in each non-dominated box, and each objective's best."""
    order = np.lexsort(front.T[::-1])
    kept = order[nondominated(np.floor((front[order] - origins) * scales))]
    return np.union1d(kept, order[front[order].argmin(axis=0)])


def knee(front):
    """The row nearest the ideal point."""
    ranged = front[:, np.ptp(front, axis=0) > 0]
    return np.linalg.norm((ranged - ranged.min(axis=0)) / np.ptp(ranged, axis=0), axis=1).argmin()
