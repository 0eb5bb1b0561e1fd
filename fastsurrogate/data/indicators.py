"""A table's inputs as plain numeric columns, for measures of how they vary together."""

import numpy as np

from .._arrays import Floats
from .training import Training

MAX_COLUMNS = 5000


def indicator_columns(training: Training) -> tuple[Floats, list[slice]]:
    """(columns, n), and which of them belong to each input.

    A numeric input is one column. A categorical one has an indicator for each level but the first, and at least one.
    """
    counts = training.factors.level_counts
    widths = np.maximum(counts - 1, 1)
    if widths.sum() > MAX_COLUMNS:
        raise ValueError(f"the inputs and their levels number {widths.sum():,}; the limit for this is {MAX_COLUMNS:,}")
    columns = np.empty((widths.sum(), training.rows))
    parts = [slice(stop - width, stop) for stop, width in zip(np.cumsum(widths), widths, strict=True)]
    for part, codes, count, width in zip(parts, training.codes, counts, widths, strict=True):
        columns[part] = codes == np.arange(1, width + 1)[:, None] if count else codes
    return columns, parts
