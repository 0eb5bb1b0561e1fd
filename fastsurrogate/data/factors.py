"""A model's inputs: their names, levels, ranges and scaling, and the way between settings and codes."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._compiled.point.coding import code_points, pack_layout
from .._settings import listed
from ..exceptions import CellError
from ..notices import Notice, announce
from .columns import (
    as_array,
    as_table,
    cell_error,
    columns_of,
    is_categorical,
    numbers_of,
    plain_numbers,
)
from .frames import Data, as_pandas, is_one_point
from .levels import Level, code_levels, levels_of, values_of
from .log_inputs import LogInputs

MAX_INPUTS = 200
# A prediction gets a warning if an input passes the runs' range by more than this share of it.
_MARGIN = 0.1
_FLOAT = np.dtype(np.float64)


class Factors:
    """What the training rows say about each input. Never changed once made.

    `levels` has the categorical inputs only. `level_counts` (0 for a numeric input), `lower`, `upper`, `centre`
    and `scale` have one entry per input and describe codes. `scale` is the sample standard deviation, or 1 if
    that is 0. `log_inputs` is what a fit chose.
    """

    def __init__(
        self,
        names: Sequence[str],
        levels: Mapping[str, list[Level]],
        codes: Floats,
        log_inputs: LogInputs | None = None,
    ) -> None:
        self.names, self.levels, self.log_inputs = list(names), dict(levels), log_inputs or LogInputs()
        self.level_counts = np.array([len(levels.get(name, ())) for name in names], dtype=np.int64)
        self.categorical = self.level_counts > 0
        self.lower = np.where(self.categorical, 0.0, codes.min(axis=1))
        self.upper = np.where(self.categorical, self.level_counts - 1.0, codes.max(axis=1))
        self.centre, self.scale = centre_and_scale(codes)

    @cached_property
    def level_values(self) -> list[Floats]:
        """For each input, the numbers that stand for its levels in points; empty for a numeric input."""
        return [values_of(self.levels.get(name, [])) for name in self.names]

    @cached_property
    def layout(self) -> Floats:
        """These factors for compiled code."""
        lower, upper = self.points(np.column_stack([self.lower, self.upper]))
        return pack_layout(lower, upper, self.level_values)

    @cached_property
    def _near(self) -> Floats:
        """(2, d): the least and the most code of each input at which a prediction gets no warning."""
        ends = self.log_inputs.modelled(np.column_stack([self.lower, self.upper])).T
        near = ends + _MARGIN * (ends - ends[::-1]) + 1e-6 * np.abs(ends) * (ends[0] == ends[1]) * [[-1], [1]]
        for position in self.log_inputs.floors:
            near[:, position] = np.exp(near[:, position]) * [self.lower[position] > 0, 1]
        return near

    @cached_property
    def _near_layout(self) -> Floats:
        return pack_layout(self._near[0], self._near[1], self.level_values)

    def position(self, name: str) -> int:
        if name not in self.names:
            raise ValueError(f"{name!r} is not an input; the inputs are {listed(self.names)}")
        return self.names.index(name)

    def codes(self, X: Data, warn: bool = False) -> Floats:
        """The (d, m) codes of a table, of points, or of one point."""
        count, codes_between = self.reader(X, warn)
        return codes_between(0, count)

    def point_codes(self, point: Mapping[str, Any] | pd.Series) -> Floats:
        """The (d,) codes of one point, given by name."""
        try:
            values = [self.levels[k].index(point[k]) if k in self.levels else float(point[k]) for k in self.names]
            if math.isfinite(sum(values)):
                return np.array(values, dtype=np.float64)
        except (LookupError, ValueError, TypeError):
            pass  # The table's reader knows other spellings, and names any fault.
        if isinstance(point, pd.Series) and point.index.equals(pd.RangeIndex(len(point))):
            return self.codes(point.to_numpy())[:, 0]
        return self.codes(pd.DataFrame([dict(point)]))[:, 0]

    def reader(self, X: Data, warn: bool = True) -> tuple[int, Callable[[int, int], Floats]]:
        """The number of rows, and a function that gives the codes of rows `start` to `stop` and no others.

        With `warn`, it announces each input that it finds well outside the runs, once.
        """
        warned: set[int] | None = set() if warn else None
        if type(X) is not np.ndarray or X.ndim != 2:
            if isinstance(X, Mapping | pd.Series) and is_one_point(X):
                codes = self.point_codes(X)[:, None]
                self._warn(self._outside(codes), warned)
                return 1, lambda start, stop: codes
            if isinstance(table := as_pandas(X, self.names), pd.DataFrame):
                return len(table), self._table_reader(table, warned)
            X = as_array(table, "X")
            X = X[None] if X.shape == (len(self.names),) else X
        if X.ndim != 2 or X.shape[1] != len(self.names):
            raise ValueError(
                f"X must be a table, one point, or an array with one row per point and {len(self.names)} columns "
                f"({listed(self.names)}), not of shape {X.shape}"
            )
        if X.dtype.kind not in "biuf":
            return len(X), self._table_reader(pd.DataFrame(X, columns=self.names), warned)
        count = len(X)
        return count, lambda start, stop: self._code_points(
            X if stop - start == count else X[start:stop], start, warned
        )

    def code_column(self, name: str, column: pd.Series) -> Floats:
        """The codes of one input's values."""
        return code_levels(column, self.levels[name]) if name in self.levels else numbers_of(column)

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

    def _table_reader(self, table: pd.DataFrame, warned: set[int] | None) -> Callable[[int, int], Floats]:
        columns = columns_of(table, self.names)
        # Slicing a Series takes long, so plain numbers are sliced as arrays.
        arrays = {
            name: column.values
            for name, column in zip(self.names, columns, strict=True)
            if name not in self.levels and isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
        }

        def coded(position: int, start: int, stop: int) -> Floats:
            column = columns[position]
            try:
                return self.code_column(
                    self.names[position], column if stop - start == len(table) else column.iloc[start:stop]
                )
            except CellError as error:
                raise cell_error(column, start + error.position, error.problem) from None

        def codes_between(start: int, stop: int) -> Floats:
            codes = np.empty((len(columns), stop - start))
            for position, name in enumerate(self.names):
                codes[position] = arrays[name][start:stop] if name in arrays else coded(position, start, stop)
            if outside := self._outside(codes):
                for position in outside:
                    if not np.isfinite(codes[position]).all():
                        coded(position, start, stop)  # Names the cell.
                self._warn(outside, warned)
            return codes

        return codes_between

    def _outside(self, codes: Floats) -> list[int]:
        """The inputs with a code that is well outside the runs, or NaN."""
        if not codes.size:
            return []
        inside = (codes.min(axis=1) >= self._near[0]) & (codes.max(axis=1) <= self._near[1])
        return [position for position, is_inside in enumerate(inside.tolist()) if not is_inside]

    def _warn(self, positions: list[int], warned: set[int] | None) -> None:
        for position in positions:
            if warned is not None and position not in warned:
                warned.add(position)
                name, low, high = self.names[position], self.lower[position], self.upper[position]
                runs = f"span {low:g} to {high:g}" if low < high else f"all have {low:g}"
                text = f"A prediction was asked for with {name} well outside the runs, which {runs}. It may be far off."
                announce(Notice("outside-runs", text, warns=True))

    def _code_points(self, given: np.ndarray, first_row: int, warned: set[int] | None) -> Floats:
        points = np.ascontiguousarray(given, _FLOAT)
        for position in map(self.position, self.levels) if points is not given and given.dtype == np.float32 else ():
            for value in self.level_values[position]:  # float32 cannot hold a level such as 0.1 exactly.
                points[given[:, position] == np.float32(value), position] = value
        codes = np.empty(points.shape[::-1])
        if not code_points(self._near_layout, points, codes):
            return codes
        if not np.isfinite(codes).all():
            row, position = map(int, np.argwhere(~np.isfinite(codes.T))[0])
            name, value = self.names[position], points[row, position]
            problem = f"{value} is not a finite number".replace("nan", "NaN")
            if name in self.levels:
                known = zip(self.level_values[position], self.levels[name], strict=True)
                problem = f"{value:g} is not a level; use " + ", ".join(f"{v:g} for {k!r}" for v, k in known)
            raise CellError(name, first_row + row, first_row + row, problem)
        self._warn(self._outside(codes), warned)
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
            row[:] = code_levels(column, levels[name])
        else:
            row[:] = numbers_of(column)
    return Factors(names, levels, codes), codes


def centre_and_scale(values: Floats) -> tuple[Floats, Floats]:
    """The mean and the sample standard deviation along the last axis. Constant values have themselves and 1."""
    first = values[..., :1]
    shifted = values - first  # Exact for constant values, and keeps the digits under a large offset.
    offset = shifted.sum(axis=-1, keepdims=True) / values.shape[-1]
    shifted -= offset
    std = np.hypot.reduce(shifted, axis=-1) / max(values.shape[-1] - 1, 1) ** 0.5
    return (first + offset)[..., 0], np.where(std > 0, std, 1.0)
