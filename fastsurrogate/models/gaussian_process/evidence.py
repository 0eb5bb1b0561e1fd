"""How well a Gaussian process explains a response on each of several scales, from rough and quick fits."""

import math
from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats
from ..._compiled.kernel.descent import PRIOR_CENTRE
from ...data.training import Training
from ..kernel.fit import offset_and_unit
from ..kernel.replicates import Replicates
from .hyperparameters import FitOptions, Tuner

_MOST_JUDGED = 150


def log_evidence(training: Training, targets: Sequence[Floats], log_slopes: Sequence[Floats] | None = None) -> Floats:
    """In nats, less a constant, for one response on each of several increasing scales.

    `log_slopes` has log |d target / d measured| for each row, with which the scales can be compared.
    """
    rows = np.arange(training.rows)
    if training.rows > _MOST_JUDGED:
        rows = np.lexsort((training.ranks(), targets[0]))[np.linspace(0, len(rows) - 1, _MOST_JUDGED).astype(np.intp)]
        training = training.subset(rows)
    evidence, theta = np.empty(len(targets)), None
    for position, target in enumerate(targets):
        offset, unit = offset_and_unit(target[rows])
        replicates = Replicates.of(training, (target[rows] - offset) / unit, np.ones(len(rows)))
        tuner = Tuner(FitOptions(), training, replicates, False, True)
        theta = tuner.prior[PRIOR_CENTRE].copy() if theta is None else theta
        slope = 0.0 if log_slopes is None else log_slopes[position][rows].mean()
        # The constant's flat prior takes up one row.
        jacobian = (len(rows) - 1) * (slope - math.log(unit))
        evidence[position] = jacobian - tuner.pose(replicates).minimise(theta, 60, 0.02)
    return evidence
