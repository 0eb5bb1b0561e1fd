"""A model's inputs: their names, levels, ranges and scaling, and the way between settings and codes."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._compiled.point.coding import code_points, pack_layout
from .._settings import listed
from ..exceptions import CellError
from .columns import (
    as_array,
    as_table,
    cell_error,
    columns_of,
    counted_cells,
    is_categorical,
    level_key,
    numbers_of,
    plain_numbers,
)

MAX_INPUTS = 200
MAX_LEVELS = 500

Level = str | float | int | bool


class Factors:
    """What the training rows say about each input. Never changed once made.

    `levels` has the categorical inputs only. `level_counts` (0 for a numeric input), `lower`, `upper`, `centre`
    and `scale` have one entry per input and describe codes. `scale` is the sample deviation, or 1 if that is 0.
    """

    def __init__(self, names: Sequence[str], levels: Mapping[str, list[Level]], codes: Floats) -> None:
        self.names, self.levels = list(names), dict(levels)
        self.level_counts = np.array([len(levels.get(name, ())) for name in names], dtype=np.int64)
        self.categorical = self.level_counts > 0
        self.lower = np.where(self.categorical, 0.0, codes.min(axis=1))
        self.upper = np.where(self.categorical, self.level_counts - 1.0, codes.max(axis=1))
        self.centre, self.scale = centre_and_scale(codes)

    @cached_property
    def level_values(self) -> list[Floats]:
        """For each input, the numbers that stand for its levels in points; empty for a numeric input."""
        return [_values_of(self.levels.get(name, [])) for name in self.names]

    @cached_property
    def layout(self) -> Floats:
        """These factors for compiled code."""
        lower, upper = self.points(np.column_stack([self.lower, self.upper]))
        return pack_layout(lower, upper, self.level_values)

    def position(self, name: str) -> int:
        if name not in self.names:
            raise ValueError(f"{name!r} is not an input; the inputs are {listed(self.names)}")
        return self.names.index(name)

    def codes(self, X: Any) -> Floats:
        """The (d, m) codes of a DataFrame or of points."""
        count, codes_between = self.reader(X)
        return codes_between(0, count)

    def reader(self, X: Any) -> tuple[int, Callable[[int, int], Floats]]:
        """The number of rows, and a function that gives the codes of rows `start` to `stop` and no others."""
        if type(X) is not np.ndarray:
            if isinstance(X, pd.DataFrame):
                return len(X), self._table_reader(X)
            X = as_array(X, "X")
        if X.ndim != 2 or X.shape[1] != len(self.names):
            raise ValueError(
                f"X must be a DataFrame, or an array with one row per point and {len(self.names)} columns "
                f"({listed(self.names)}), not of shape {X.shape}"
            )
        if X.dtype.kind not in "biuf":
            return len(X), self._table_reader(pd.DataFrame(X, columns=self.names))
        return len(X), lambda start, stop: self._code_points(X[start:stop], start)

    def code_column(self, name: str, column: pd.Series) -> Floats:
        """The codes of one input's values."""
        return _code_levels(column, self.levels[name]) if name in self.levels else numbers_of(column)

    def points(self, codes: Floats) -> Floats:
        """The (m, d) points for these codes."""
        points = codes.T.copy()
        for position in np.flatnonzero(self.categorical):
            points[:, position] = self.level_values[position][codes[position].astype(np.intp)]
        return points

    def table(self, codes: Floats) -> pd.DataFrame:
        """The settings for these codes, in the user's names and levels."""
        columns = {
            name: pd.Index(self.levels[name]).take(row.astype(np.intp)) if name in self.levels else row
            for name, row in zip(self.names, codes, strict=True)
        }
        return pd.DataFrame(columns)

    def _table_reader(self, table: pd.DataFrame) -> Callable[[int, int], Floats]:
        columns = columns_of(table, self.names)
        # Slicing a Series takes long, so plain numbers are sliced as arrays.
        arrays = {
            name: column.values
            for name, column in zip(self.names, columns, strict=True)
            if name not in self.levels and isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
        }

        def codes_between(start: int, stop: int) -> Floats:
            codes = np.empty((len(columns), stop - start))
            for row, name, column in zip(codes, self.names, columns, strict=True):
                if name in arrays:
                    row[:] = arrays[name][start:stop]
                    if np.isfinite(row).all():
                        continue
                try:
                    row[:] = self.code_column(name, column if len(row) == len(table) else column.iloc[start:stop])
                except CellError as error:
                    raise cell_error(column, start + error.position, error.problem) from None
            return codes

        return codes_between

    def _code_points(self, given: np.ndarray, first_row: int) -> Floats:
        points = np.ascontiguousarray(given, dtype=np.float64)
        for position in np.flatnonzero(self.categorical).tolist() if given.dtype == np.float32 else ():
            for value in self.level_values[position]:  # float32 cannot hold a level such as 0.1 exactly.
                points[given[:, position] == np.float32(value), position] = value
        codes = np.empty(points.shape[::-1])
        if code_points(self.layout, points, codes):
            row, position = map(int, np.argwhere(~np.isfinite(codes.T))[0])
            name, value = self.names[position], points[row, position]
            problem = f"{value} is not a finite number"
            if name in self.levels:
                known = zip(self.level_values[position], self.levels[name], strict=True)
                problem = f"{value:g} is not a level; use " + ", ".join(f"{v:g} for {k!r}" for v, k in known)
            raise CellError(name, first_row + row, first_row + row, problem)
        return codes


def learn_factors(X: pd.DataFrame | np.ndarray, categorical: Sequence[str]) -> tuple[Factors, Floats]:
    """The factors of a table of inputs, and its codes. `categorical` names further categorical columns."""
    if not 1 <= X.shape[1] <= MAX_INPUTS:
        raise ValueError(f"X has {X.shape[1]:,} inputs; a model takes from 1 to {MAX_INPUTS}")
    if not categorical and (plain := plain_numbers(X, "x")):
        return Factors(plain[0], {}, plain[1]), plain[1]
    columns = columns_of(as_table(X, "X", "x"))
    names = [str(column.name) for column in columns]
    if unknown := [name for name in categorical if name not in names]:
        raise ValueError(f"categorical names {listed(unknown)}, but the inputs are {listed(names)}")
    levels, codes = {}, np.empty((len(names), len(X)))
    for row, name, column in zip(codes, names, columns, strict=True):
        if name in categorical or is_categorical(column):
            levels[name] = levels_of(column)
            row[:] = _code_levels(column, levels[name])
        else:
            row[:] = numbers_of(column)
    return Factors(names, levels, codes), codes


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


def centre_and_scale(values: Floats) -> tuple[Floats, Floats]:
    """The mean and the sample deviation along the last axis. Constant values have themselves and 1."""
    first = values[..., :1]
    shifted = values - first  # Exact for constant values, and keeps the digits under a large offset.
    offset = shifted.sum(axis=-1, keepdims=True) / values.shape[-1]
    shifted -= offset
    deviation = np.hypot.reduce(shifted, axis=-1) / max(values.shape[-1] - 1, 1) ** 0.5
    return (first + offset)[..., 0], np.where(deviation > 0, deviation, 1.0)


def _values_of(levels: Sequence[Level]) -> Floats:
    by_index = bool(levels) and isinstance(levels[0], str)
    return np.array(range(len(levels)) if by_index else levels, dtype=np.float64)


def _code_levels(column: pd.Series, levels: list[Level]) -> Floats:
    # Factorising the bare objects is several times quicker than going through pandas' string type.
    plain = getattr(column.dtype, "storage", None) == "python"
    cells = np.asarray(column.array) if plain else column.values
    which, distinct = (cells.codes, cells.categories) if isinstance(cells, pd.Categorical) else pd.factorize(cells)
    exact: dict[Any, int] = {level: index for index, level in enumerate(levels)}
    found = [exact[cell] if cell in exact else _loose_match(cell, levels) for cell in distinct]
    codes = np.array([*found, np.nan], dtype=np.float64)[which]  # An empty cell is numbered −1.
    if np.isnan(codes).any():
        position = int(np.isnan(codes).argmax())
        unknown = f"{str(column.iloc[position])!r} is not a level; the levels are {listed(levels)}"
        raise cell_error(column, position, "the cell is empty" if which[position] < 0 else unknown)
    return codes


def _loose_match(cell: Any, levels: list[Level]) -> float:
    """The index of the one level that the cell spells another way, or NaN."""
    if isinstance(cell, np.float32) and not isinstance(levels[0], str):
        cell = float(str(cell))  # The number that was meant, and not its nearest float32.
        return levels.index(cell) if cell in levels else np.nan
    for spelling in (str, lambda level: level_key(str(level))):
        matches = [index for index, level in enumerate(levels) if spelling(level) == spelling(cell)]
        if len(matches) == 1:
            return matches[0]
    return np.nan
