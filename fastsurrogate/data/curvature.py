"""The runs without which a design could not show curvature, such as the centre of a factorial or composite design."""

import numpy as np

from .._arrays import Bools, Floats
from .._parallel import serial_blas
from .indicators import indicator_columns
from .training import Training

# A run with this leverage is all but alone in fixing its own prediction.
_PIVOTAL = 0.85
_MOST_COLUMNS = 500


def pivotal_rows(training: Training) -> Bools:
    """The rows of runs that lie inside the others, and yet that a fit with squares could not do without.

    It depends on the settings alone. A run at the edge is never one: there, an error is a true warning.
    """
    columns = np.maximum(training.factors.level_counts - 1, 1).sum() + sum(training.curved)
    if not any(training.curved) or columns > _MOST_COLUMNS:
        return np.zeros(training.rows, dtype=bool)
    sizes, factors = np.bincount(training.runs), training.factors
    standard = ((training.codes - factors.centre[:, None]) / factors.scale[:, None])[list(training.curved)]
    linear, squares = (
        np.array([np.bincount(training.runs, row) / sizes for row in rows])
        for rows in (indicator_columns(training)[0], standard**2)
    )
    with serial_blas():
        straight, curved = _leverage(linear), _leverage(np.vstack([linear, squares]))
    pivotal = (curved > _PIVOTAL) & (straight < straight.mean() / 2)
    return pivotal[training.runs]


def _leverage(columns: Floats) -> Floats:
    """Of each run in a least-squares fit to these (columns, runs) and a constant."""
    centred = columns - columns.mean(axis=1, keepdims=True)
    centred /= np.maximum(
        np.linalg.norm(centred, axis=1, keepdims=True), 1e-9 * np.abs(columns).max(axis=1)[:, None] + 1e-300
    )
    _, values, right = np.linalg.svd(centred, full_matrices=False)
    return 1 / columns.shape[1] + np.square(right[values > 1e-6]).sum(axis=0)
