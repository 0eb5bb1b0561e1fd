"""A checked table of experiments, as every model is fitted to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeGuard

import numpy as np
import pandas as pd

from .._arrays import NO_ROWS, Floats, Ints
from .._settings import as_names, listed
from .columns import RUN_INDEX, as_array, as_table, columns_of, numbers_of, row_labels
from .factors import Factors, learn_factors
from .frames import Data, as_pandas
from .log_inputs import LogInputs
from .readings import read_responses
from .runs import identical_rows, joined_to_first, renumbered, run_labels
from .wild import is_slipped_point, wild_cells

MAX_ROWS = 1_000_000
# Squares and sums of squares of anything smaller stay finite.
MAX_MAGNITUDE = 1e100


@dataclass(frozen=True)
class Training:
    """n rows: `codes` (d, n), `measured` (responses, n) in the user's units, and each row's run number.

    `measured` is NaN where a reading is missing. `censoring` is like it, with `ABOVE` where the true value is over
    the reading and `BELOW` where it is under; it is None if all are exact. `pass_fail` has the user's word for a
    pass in each response that is measured as 1 or 0. `known_std` is like `measured`, where it was given.

    `single` says that the user's `y` had one dimension. `index` has the user's row labels, if there were any. `failed`
    has the rows where a cell said that the run gave no reading and never will. A fit uses no row in `left_out`, and
    `factors` describes the others.
    """

    factors: Factors
    codes: Floats
    responses: list[str]
    measured: Floats
    runs: Ints
    single: bool
    known_std: Floats | None = None
    index: pd.Index | None = None
    censoring: Ints | None = None
    pass_fail: dict[str, str] = field(default_factory=dict)
    failed: Ints = field(default_factory=NO_ROWS.copy)
    left_out: Ints = field(default_factory=NO_ROWS.copy)

    @cached_property
    def log_inputs(self) -> LogInputs:
        return self.factors.log_inputs

    def with_log_inputs(self, log_inputs: LogInputs) -> "Training":
        if log_inputs == self.log_inputs:
            return self
        return replace(self, factors=self._factors_of(self.codes, self.left_out, log_inputs))

    def leaving_out(self, rows: Ints) -> "Training":
        if not len(rows) and not len(self.left_out):
            return self
        return replace(self, factors=self._factors_of(self.codes, rows, self.log_inputs), left_out=rows)

    def _factors_of(self, codes: Floats, left_out: Ints, log_inputs: LogInputs) -> Factors:
        used = np.delete(codes, left_out, axis=1) if 0 < len(left_out) < codes.shape[1] else codes
        return Factors(self.factors.names, self.factors.levels, used, log_inputs)

    @cached_property
    def wild_cells(self) -> list[tuple[int, int]]:
        """The input and the row of each value that lies so far from all others that it may be a slip."""
        return wild_cells(self.codes, self.factors.categorical)

    def usual_values(self, position: int) -> Floats:
        """An input's values but for the wild ones."""
        return np.delete(self.codes[position], [row for at, row in self.wild_cells if at == position])

    def slipped_rows(self) -> Ints:
        """The rows with a wild value that a slip of the decimal point would explain."""
        rows = {row for at, row in self.wild_cells if is_slipped_point(self.codes[at, row], self.usual_values(at))}
        return np.array(sorted(rows), dtype=np.int64)

    @property
    def rows(self) -> int:
        return len(self.runs)

    @property
    def labels(self) -> pd.Index:
        """Each row as the user's file or index numbers it."""
        return row_labels(pd.RangeIndex(self.rows) if self.index is None else self.index)

    def name_rows(self, rows: Ints) -> str:
        """For a message: "row 3", or "rows 3, 8"."""
        labels = [label if isinstance(label, int) else str(label) for label in self.labels[rows].tolist()]
        return f"row{'s' * (len(rows) != 1)} {listed(labels, 10)}"

    @cached_property
    def modelled(self) -> "Training":
        """With the codes and factors that a fitted function sees: the inputs in `log_inputs` are in logs."""
        if not self.log_inputs:
            return self
        codes = self.log_inputs.modelled(self.codes)
        return replace(self, factors=self._factors_of(codes, self.left_out, LogInputs()), codes=codes)

    def rows_of(self, response: int) -> Ints:
        """The rows that have a reading of this response, and are not left out."""
        used = ~np.isnan(self.measured[response])
        used[self.left_out] = False
        return used.nonzero()[0]

    def having(self, response: int) -> "Training":
        """The `subset` of those rows. The responses keep their positions."""
        rows = self.rows_of(response)
        return self if len(rows) == self.rows else self.subset(rows)

    def without(self, rows: Sequence[Ints]) -> "Training":
        """With each response's readings in these rows missing."""
        measured = self.measured.copy()
        for readings, own in zip(measured, rows, strict=True):
            readings[own] = np.nan
        return replace(self, measured=measured)

    def censoring_of(self, response: int) -> Ints:
        return np.zeros(self.rows, dtype=np.int64) if self.censoring is None else self.censoring[response]

    @cached_property
    def run_count(self) -> int:
        return int(self.runs.max()) + 1

    @cached_property
    def level_spacing(self) -> Floats:
        """The distance between an input's levels, when its indicators have a total sample variance of 1."""
        spacing = np.ones(len(self.codes))
        for position in np.flatnonzero(self.factors.categorical).tolist():
            counts = np.bincount(self.codes[position].astype(np.intp))
            if differing := self.rows**2 - int(counts @ counts):
                spacing[position] = (2 * self.rows * (self.rows - 1) / differing) ** 0.5
        return spacing

    @cached_property
    def curved(self) -> tuple[bool, ...]:
        """For each input, whether it is numeric with the three values that it takes to show a curve."""
        inside = (self.codes > self.factors.lower[:, None]) & (self.codes < self.factors.upper[:, None])
        return tuple((inside.any(axis=1) & ~self.factors.categorical).tolist())

    def extended(self, X: Data, y: Data, y_std: Data | None = None) -> tuple["Training", Floats | None]:
        """With further rows, and their known noise. A row joins the run of an earlier one that it repeats or copies."""
        check_same_rows(X, y=y, y_std=y_std)
        added = self.factors.codes(X)
        count = added.shape[1]
        codes, readings = np.hstack([self.codes, added]), read_responses(y, count, self.responses, self.pass_fail)
        measured, censoring = readings.values, None
        if self.censoring is not None or readings.censoring is not None:
            parts = (self.censoring, self.measured), (readings.censoring, measured)
            censoring = np.hstack([np.zeros(like.shape, np.int64) if one is None else one for one, like in parts])
        _check_magnitudes(self.factors.names + self.responses, np.vstack([added, measured]))
        added_std, known_std = read_known_std(y_std, self.responses, measured), None
        if self.known_std is not None:
            if added_std is None:
                raise ValueError("the model was fitted with y_std, so the new rows need y_std too")
            known_std = np.hstack([self.known_std, added_std])
        runs, index = np.append(self.runs, self.rows + np.arange(count)), row_index(X, y)
        runs = joined_to_first(runs, identical_rows(codes), self.rows)
        if index is not None and RUN_INDEX in index.names:
            # `augment` labels a copy with its original's label, or failing that with its position.
            own = pd.RangeIndex(self.rows) if self.index is None else self.index
            own = own.get_level_values(RUN_INDEX) if RUN_INDEX in own.names else own.to_flat_index()
            index = own.append(index.get_level_values(RUN_INDEX)).rename(RUN_INDEX)
            runs = joined_to_first(runs, renumbered(index), self.rows)
        elif index is not None and self.index is not None and index.nlevels == self.index.nlevels:
            index = self.index.append(index)
            index = index if index.is_unique else None
        else:
            index = None
        factors = self._factors_of(codes, self.left_out, self.log_inputs)
        measured, failed = np.hstack([self.measured, measured]), np.append(self.failed, self.rows + readings.failed)
        table = self.responses, measured, runs, self.single, known_std, index, censoring, self.pass_fail, failed
        return Training(factors, codes, *table, self.left_out), added_std

    def ranks(self) -> Ints:
        """Each row's place in an order that does not depend on that of the rows or of named columns."""
        by_name = self.codes[np.argsort(self.factors.names)]
        return np.argsort(np.lexsort(np.vstack([by_name, self.measured])[::-1]))

    def subset(self, rows: Ints) -> "Training":
        """These rows alone, with their own scaling and the whole table's levels."""
        codes = self.codes.take(rows, axis=1)
        failed, left_out = (
            np.flatnonzero(np.isin(rows, one)) if len(one) else one for one in (self.failed, self.left_out)
        )
        return Training(
            self._factors_of(codes, left_out, self.log_inputs),
            codes,
            self.responses,
            self.measured.take(rows, axis=1),
            renumbered(self.runs[rows]),
            self.single,
            None if self.known_std is None else self.known_std.take(rows, axis=1),
            pd.Index(rows, copy=False) if self.index is None else self.index.take(rows),
            self.censoring[:, rows] if self.censoring is not None and self.censoring[:, rows].any() else None,
            self.pass_fail,
            failed,
            left_out,
        )

    def table(self) -> pd.DataFrame:
        """The inputs and responses in the user's names and levels."""
        measured = pd.DataFrame(self.measured.T, columns=self.responses)
        return pd.concat([self.factors.table(self.codes), measured], axis=1)


def read_training(
    X: Data, y: Data, groups: Data | None = None, categorical: Sequence[str] | None = None, y_std: Data | None = None
) -> Training:
    """Check the arguments of `fit`, and copy what they hold."""
    inputs = as_pandas(X)
    inputs = inputs if isinstance(inputs, pd.DataFrame) else as_array(inputs, "X")
    if inputs.ndim != 2:
        raise ValueError("X must be a DataFrame or a 2-D array, with one row per run")
    if not 2 <= len(inputs) <= MAX_ROWS:
        raise ValueError(f"X has {len(inputs):,} rows; a model takes from 2 to {MAX_ROWS:,}")
    check_same_rows(X, y=y, groups=groups, y_std=y_std)
    factors, codes = learn_factors(inputs, as_names(categorical))
    index, y = row_index(X, y), as_pandas(y)
    responses, measured, censoring, pass_fail, failed = read_responses(y, len(inputs))
    if isinstance(y, pd.Series) and responses[0] in factors.names:
        # pandas hands an input's name on to whatever is worked out from it.
        responses = responses if np.array_equal(measured[0], codes[factors.position(responses[0])]) else ["y"]
        pass_fail = dict(zip(responses, pass_fail.values(), strict=False))
    if both := [name for name in responses if name in factors.names]:
        raise ValueError(f"{listed(both)} cannot be both an input and a response")
    _check_magnitudes(factors.names + responses, np.concatenate((codes, measured)))
    runs = run_labels(codes, pd.RangeIndex(len(inputs)) if index is None else index, groups)
    known_std = read_known_std(y_std, responses, measured)
    return Training(
        factors, codes, responses, measured, runs, _is_column(y), known_std, index, censoring, pass_fail, failed
    )


def read_known_std(y_std: Data | None, responses: list[str], measured: Floats) -> Floats | None:
    """One number, one per row, or one per row and response, like `measured`. A missing reading needs none."""
    if y_std is None:
        return None
    y_std, rows = as_pandas(y_std), measured.shape[1]
    named = isinstance(y_std, pd.DataFrame) and set(responses) <= set(map(str, y_std.columns))
    table = as_table(np.full(rows, y_std) if np.ndim(y_std) == 0 else y_std, "y_std", "y_std")
    values = np.array([numbers_of(column, gaps=True) for column in columns_of(table, responses if named else None)])
    if values.shape not in ((1, rows), (len(responses), rows)):
        raise ValueError(f"y_std must be one number, one for each of the {rows} rows, or shaped like y")
    if (faults := ~(values >= 0) & ~np.isnan(measured)).any():
        raise ValueError(f"y_std is negative or empty in row {int(faults.any(axis=0).argmax())}")
    return np.where(np.isnan(measured), 0.0, values)


def check_same_rows(X: Data, **others: Data | None) -> None:
    """Rows are paired by position, so labels that disagree mean that one side was sorted or filtered alone."""
    for argument, other in others.items():
        if _has_index(X) and _has_index(other) and len(X) == len(other) and not X.index.equals(other.index):
            raise ValueError(
                f"X and {argument} have different indexes, so it is unclear which rows belong together; "
                f"pass {argument}.loc[X.index] to pair them by label, or {argument}.to_numpy() by position"
            )


def row_index(X: Data, y: Data) -> pd.Index | None:
    return X.index if _has_index(X) else y.index if _has_index(y) else None


def _check_magnitudes(names: list[str], values: Floats) -> None:
    if (huge := np.abs(values) > MAX_MAGNITUDE).any():
        name = names[huge.any(axis=1).argmax()]
        raise ValueError(f"column {name!r} exceeds {MAX_MAGNITUDE:g}; change its unit")


def _is_column(y: Data) -> bool:
    return not isinstance(y, pd.DataFrame) and as_array(y, "y").ndim == 1


def _has_index(data: object) -> TypeGuard[pd.DataFrame | pd.Series]:
    return isinstance(data, pd.DataFrame | pd.Series)
