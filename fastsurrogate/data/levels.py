"""The levels of a categorical input, and their codes."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._settings import listed
from .columns import cell_error, counted_cells, level_key, numbers_of

MAX_LEVELS = 500

Level = str | float | int | bool


def levels_of(column: pd.Series) -> list[Level]:
    """The distinct values, sorted: all numbers, or else all text."""
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in counted_cells(column)]
    if all(isinstance(cell, Real) for cell in cells):
        numbers_of(column)
    else:
        cells = list(set(map(str, cells)))
    if len(cells) > MAX_LEVELS:
        raise ValueError(f"column {str(column.name)!r} has {len(cells):,} levels; the limit is {MAX_LEVELS}")
    return sorted(cells)


def values_of(levels: Sequence[Level]) -> Floats:
    by_index = bool(levels) and isinstance(levels[0], str)
    return np.array(range(len(levels)) if by_index else levels, dtype=np.float64)


def code_levels(column: pd.Series, levels: list[Level]) -> Floats:
    # Factorising the bare objects is several times quicker than going through pandas' string type.
    plain = getattr(column.dtype, "storage", None) == "python"
    cells = np.asarray(column.array) if plain else column.values
    which, distinct = (cells.codes, cells.categories) if isinstance(cells, pd.Categorical) else pd.factorize(cells)
    exact: dict[object, int] = {level: index for index, level in enumerate(levels)}
    found = [exact[cell] if cell in exact else _loose_match(cell, levels) for cell in distinct]
    codes = np.array([*found, np.nan], dtype=np.float64)[which]  # An empty cell is numbered −1.
    if np.isnan(codes).any():
        position = int(np.isnan(codes).argmax())
        unknown = f"{str(column.iloc[position])!r} is not a level; the levels are {listed(levels)}"
        raise cell_error(column, position, "the cell is empty" if which[position] < 0 else unknown)
    return codes


def _loose_match(cell: object, levels: list[Level]) -> float:
    """The index of the one level that the cell spells another way, or NaN."""
    if isinstance(cell, np.float32) and not isinstance(levels[0], str):
        meant = float(str(cell))  # The number that was meant, and not its nearest float32.
        return levels.index(meant) if meant in levels else np.nan
    for spelling in (str, lambda level: level_key(str(level))):
        matches = [index for index, level in enumerate(levels) if spelling(level) == spelling(cell)]
        if len(matches) == 1:
            return matches[0]
    return np.nan
