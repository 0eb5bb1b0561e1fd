"""From a point as users give it to its codes: numbers stay as they are, and a level becomes its index.

A `layout` array describes the d inputs: d itself; then d lower bounds, d upper bounds, and d + 1 offsets into
the array at which each input's level values start; then those values, ascending. A numeric input has none.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import item
from ..backend.parts import inlined_part

_ROWS_IN_CACHE = 128


def pack_layout(lower: Floats, upper: Floats, level_values: Sequence[Floats]) -> Floats:
    inputs = len(level_values)
    starts = np.cumsum([2 + 3 * inputs, *map(len, level_values)])
    return np.concatenate([[inputs], lower, upper, starts, *level_values], dtype=np.float64)


@inlined_part
def has_levels(layout: Floats, position: int) -> bool:
    starts = 1 + 2 * int(item(layout, 0)) + position
    return item(layout, starts) < item(layout, starts + 1)


@inlined_part
def code_of(layout: Floats, position: int, value: float) -> float:
    """The code of a categorical input's value, or NaN if it is not a level."""
    starts = 1 + 2 * int(item(layout, 0)) + position
    first, end = int(item(layout, starts)), int(item(layout, starts + 1))
    if 0 <= value < end - first and item(layout, first + int(value)) == value == int(value):
        return value  # A level that is given by its index needs no search.
    below = 0  # Counting has no branch to mispredict.
    for level in range(first, end - 1):
        below += item(layout, level) < value
    return float(below) if item(layout, first + below) == value else math.nan


@compiled
def code_points(layout: Floats, points: Floats, codes: Floats) -> int:
    """Fill `codes` (d, m) from `points` (m, d). Returns how many codes are not within the layout's bounds.

    A value that has no code gives one that is not finite.
    """
    count, inputs = points.shape
    faults = 0
    for top in range(0, count, _ROWS_IN_CACHE):
        end = top + _ROWS_IN_CACHE if top + _ROWS_IN_CACHE < count else count
        for position in range(inputs):
            row_of_codes, first = codes[position, top:end], top * inputs + position
            for row in range(len(row_of_codes)):
                row_of_codes[row] = item(points, first + row * inputs)
            if has_levels(layout, position):
                for row in range(len(row_of_codes)):
                    row_of_codes[row] = code_of(layout, position, row_of_codes[row])
            low, high = item(layout, 1 + position), item(layout, 1 + inputs + position)
            for row in range(len(row_of_codes)):
                faults += not ((row_of_codes[row] >= low) & (row_of_codes[row] <= high))
    return faults
