"""How well a Gaussian process explains a response on each of several scales, from rough and quick fits."""

import math
from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats
from ...data.training import Training
from ..kernel.fit import offset_and_unit
from ..kernel.replicates import Replicates
from .hyperparameters import FitOptions, Tuner
from .objective import Hypothesis, Objective

_MOST_JUDGED = 150


def log_evidence(training: Training, targets: Sequence[Floats], log_slopes: Sequence[Floats] | None = None) -> Floats:
    """In nats, less a constant, for one response on each of several increasing scales.

    `log_slopes` has log |d target / d measured| for each row, with which the scales can be compared.
    """
    rows = np.arange(training.rows)
    if training.rows > _MOST_JUDGED:
        rows = np.lexsort((training.ranks(), targets[0]))[np.linspace(0, len(rows) - 1, _MOST_JUDGED).astype(np.intp)]
        training = training.subset(rows)
    tuner, evidence, start = Tuner(FitOptions(), training), np.empty(len(targets)), None
    for position, target in enumerate(targets):
        offset, unit = offset_and_unit(target[rows])
        objective = Objective(tuner.form, Replicates.of(training, (target[rows] - offset) / unit, np.ones(len(rows))))
        # Of the kernels, this one goes least wrong on any kind of response.
        mode = tuner.descend(objective, Hypothesis("matern52"), tuner.starts(objective)[0] if start is None else start)
        slope, start = 0.0 if log_slopes is None else log_slopes[position][rows].mean(), mode.theta
        # The constant's flat prior takes up one row.
        evidence[position] = mode.evidence + (len(rows) - 1) * (slope - math.log(unit))
    return evidence
