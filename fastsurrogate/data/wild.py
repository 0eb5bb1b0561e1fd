"""Input values that lie so far from all others that they may be slips, such as 2000 among 160 to 200."""

import numpy as np

from .._arrays import Bools, Floats

_FEWEST_ROWS, _ROWS_FOR_TWO = 8, 20
# A wild value is further from the others than so many times their range. Where they are positive, it is nearly as far
# as their range in logs too, since the last step of 1, 10, 100, 1000 is none.
_GAP, _GAP_IN_LOGS = 3.0, 0.9


def wild_cells(codes: Floats, categorical: Bools) -> list[tuple[int, int]]:
    """The input and the row of each, in (d, n) codes. A value that was run twice was meant, and so is a 0."""
    rows = codes.shape[1]
    if rows < _FEWEST_ROWS:
        return []
    ordered, suspects = np.sort(codes, axis=1), 1 + (rows >= _ROWS_FOR_TWO)
    low, high = ordered[:, suspects], ordered[:, -1 - suspects]
    gaps = np.maximum(ordered[:, -1] - high, low - ordered[:, 0])
    found = []
    for position in np.flatnonzero((gaps > _GAP * (high - low)) & (low < high) & ~categorical).tolist():
        values = ordered[position]
        for value in {*values[:suspects].tolist(), *values[-suspects:].tolist()} - {0.0}:
            others = (
                values[suspects - 1 : -suspects] if value > high[position] else values[suspects : rows + 1 - suspects]
            )
            if np.count_nonzero(values == value) == 1 and _is_far(value, others):
                found.append((position, int(np.flatnonzero(codes[position] == value)[0])))
    return sorted(found)


def is_slipped_point(value: float, others: Floats) -> bool:
    """Whether moving the decimal point, or dropping the sign, would put a wild value among the others."""
    meant = value * np.array([1e-3, 1e-2, 0.1, 10, 1e2, 1e3, -1])
    return bool(((others.min() - 1e-9 * abs(meant) <= meant) & (meant <= others.max() + 1e-9 * abs(meant))).any())


def _is_far(value: float, others: Floats) -> bool:
    """`others` are sorted."""
    if _gap_over_range(value, others[0], others[-1]) <= _GAP:
        return False
    positive = others[others > 0]
    if value < 0 or others[0] < 0 or positive[0] == positive[-1]:
        return True
    return _gap_over_range(*np.log([value, positive[0], positive[-1]])) > _GAP_IN_LOGS


def _gap_over_range(value: float, low: float, high: float) -> float:
    return max(value - high, low - value) / (high - low)
