"""Distances from a cloud of runs, by their definition."""

import numpy as np


def distances(offsets, runs, gain):
    """For each row of `offsets`: its squared length, or if greater the least squared distance from a run."""
    nearest = [min((np.sum((gain * offset - run) ** 2) for run in runs), default=0.0) for offset in offsets]
    return np.maximum(np.square(offsets).sum(axis=1), nearest)
