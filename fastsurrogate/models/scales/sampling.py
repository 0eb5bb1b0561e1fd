"""The few rows and responses on which scales are compared, so that the choice costs less than the fit."""

import math
from collections.abc import Sequence

import numpy as np

from ...data.training import Training

MOST_JUDGED_ROWS = 150
_MOST_JUDGED_RESPONSES, _FEWEST_EXACT, _MOST_SORTED = 8, 5, 5000
# If this share of the readings have the very same largest value, tests were stopped there, though nothing says so.
_RUN_OUTS = 0.2


def judged_rows(training: Training, response: int) -> Training:
    """Exact readings, if there are enough, spread over the response's range whatever the order of rows and columns."""
    rows, y = training.rows_of(response), training.measured[response]
    values = y[rows]
    bounds = training.censoring_of(response)[rows] != 0
    if np.count_nonzero(at_top := values == values.max()) >= max(3, _RUN_OUTS * len(rows)):
        bounds |= at_top
    if len(rows) - np.count_nonzero(bounds) >= _FEWEST_EXACT:
        rows = rows[~bounds]
    if len(rows) > MOST_JUDGED_ROWS:
        factors = training.factors
        standard = zip(training.codes, factors.centre, factors.scale, strict=True)
        # A number that is as good as random, and belongs to the row's values and not to its place.
        key = np.round(sum(np.square((x[rows] - centre) / scale + 1) for x, centre, scale in standard), 6)
        key = (997 * key + 991 * np.abs(np.frexp(y[rows])[0])) % 1
        pool = np.argpartition(key, _MOST_SORTED)[:_MOST_SORTED] if len(rows) > _MOST_SORTED else slice(None)
        rows = rows[pool][np.lexsort((key[pool], y[rows[pool]]))]
        rows = rows[np.linspace(0, len(rows) - 1, MOST_JUDGED_ROWS).astype(np.intp)]
    return training if len(rows) == training.rows else training.subset(rows)


def judged_responses(responses: Sequence[int]) -> Sequence[int]:
    step = math.ceil(len(responses) / _MOST_JUDGED_RESPONSES)
    return responses[step // 2 :: step]
