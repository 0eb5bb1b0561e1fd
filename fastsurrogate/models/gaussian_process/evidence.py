"""How well a Gaussian process explains a response on each of several scales, from rough and quick fits."""

import math
from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats
from ...data.training import Training
from ..kernel.fit import offset_and_unit
from ..kernel.replicates import Replicates
from .hyperparameters import FitOptions, Tuner
from .modes import KERNELS, chosen, descend, noise_free_modes, starting_points
from .objective import Hypothesis, Objective

# With fewer rows for each input, looking for a noise-free mode as well seldom repays its time.
_DENSE = 8


def log_evidence(
    training: Training, targets: Sequence[Floats], log_slopes: Sequence[Floats] | None = None
) -> tuple[Floats, Floats]:
    """In nats, less a constant, for one response on each of several scales, and each one's leave-one-out predictions.

    `log_slopes` has log |d target / d measured| for each row, with which the scales can be compared.
    """
    tuner, start, rows = Tuner(FitOptions(), training), None, training.rows
    evidence, held_out, noise_free = np.empty(len(targets)), np.empty((len(targets), rows)), False
    for position, target in enumerate(targets):
        offset, unit = offset_and_unit(target)
        replicates = Replicates.of(training, (target - offset) / unit, np.ones(rows))
        objective = Objective(tuner.form, replicates)
        # Of the kernels, this one goes least wrong on any kind of response.
        mode = descend(objective, Hypothesis("matern52"), starting_points(objective, 1)[0] if start is None else start)
        slopes, start = np.zeros(rows) if log_slopes is None else log_slopes[position], mode.theta
        if noise_free or (position == 0 and rows >= _DENSE * len(training.codes)):
            mode = chosen([mode, *noise_free_modes(objective, KERNELS, [mode])])
            # The residuals are those of the last descent, which need not be the chosen one.
            objective.assume(mode.hypothesis)
            objective.minimise(mode.theta, 0, 0.0)
        # The constant's flat prior takes up one row.
        evidence[position] = mode.evidence + (rows - 1) * (slopes.sum() / rows - math.log(unit))
        noise_free |= position == 0 and mode.hypothesis.noise_free
        residuals = (objective.alpha / objective.precision)[replicates.centre_of_row]
        held_out[position] = offset + unit * (replicates.target[replicates.centre_of_row] - residuals)
    return evidence, held_out
