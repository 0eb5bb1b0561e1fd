"""A checked table of experiments, as every model is fitted to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from .._settings import as_names, listed
from .columns import RUN_INDEX, as_array, as_table, columns_of, numbers_of, plain_numbers
from .factors import Factors, learn_factors
from .runs import identical_rows, joined_to_first, renumbered, run_labels

MAX_ROWS = 1_000_000
# Squares and sums of squares of anything smaller stay finite.
MAX_MAGNITUDE = 1e100


@dataclass(frozen=True)
class Training:
    """n rows: `codes` (d, n), `measured` (responses, n) in the user's units, and each row's run number.

    `single` says that the user's `y` had one dimension. `known_std` is like `measured`, where it was given.
    `index` has the user's row labels, if there were any.
    """

    factors: Factors
    codes: Floats
    responses: list[str]
    measured: Floats
    runs: Ints
    single: bool
    known_std: Floats | None = None
    index: pd.Index | None = None

    @property
    def rows(self) -> int:
        return len(self.runs)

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

    def extended(self, X: Any, y: Any, y_std: Any = None) -> tuple["Training", Floats | None]:
        """With further rows, and their known noise. A row joins the run of an earlier one that it repeats or copies."""
        check_same_rows(X, y=y, y_std=y_std)
        added = self.factors.codes(X)
        count = added.shape[1]
        codes, measured = np.hstack([self.codes, added]), read_responses(y, count, self.responses)[1]
        _check_magnitudes(self.factors.names + self.responses, np.vstack([added, measured]))
        added_std, known_std = read_known_std(y_std, self.responses, count), None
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
        else:
            index = None
        factors = Factors(self.factors.names, self.factors.levels, codes)
        measured = np.hstack([self.measured, measured])
        return Training(factors, codes, self.responses, measured, runs, self.single, known_std, index), added_std

    def ranks(self) -> Ints:
        """Each row's place in an order that does not depend on that of the rows or of named columns."""
        by_name = self.codes[np.argsort(self.factors.names)]
        return np.argsort(np.lexsort(np.vstack([by_name, self.measured])[::-1]))

    def subset(self, rows: Ints) -> "Training":
        """These rows alone, with their own scaling and the whole table's levels."""
        codes = self.codes.take(rows, axis=1)
        return Training(
            Factors(self.factors.names, self.factors.levels, codes),
            codes,
            self.responses,
            self.measured.take(rows, axis=1),
            renumbered(self.runs[rows]),
            self.single,
            None if self.known_std is None else self.known_std.take(rows, axis=1),
        )

    def table(self) -> pd.DataFrame:
        """The inputs and responses in the user's names and levels."""
        measured = pd.DataFrame(self.measured.T, columns=self.responses)
        return pd.concat([self.factors.table(self.codes), measured], axis=1)


def read_training(X: Any, y: Any, groups: Any = None, categorical: Any = None, y_std: Any = None) -> Training:
    """Check the arguments of `fit`, and copy what they hold."""
    inputs = X if isinstance(X, pd.DataFrame) else as_array(X, "X")
    if inputs.ndim != 2:
        raise ValueError("X must be a DataFrame or a 2-D array, with one row per run")
    if not 2 <= len(inputs) <= MAX_ROWS:
        raise ValueError(f"X has {len(inputs):,} rows; a model takes from 2 to {MAX_ROWS:,}")
    check_same_rows(X, y=y, groups=groups, y_std=y_std)
    factors, codes = learn_factors(inputs, as_names(categorical))
    responses, measured = read_responses(y, len(inputs))
    if isinstance(y, pd.Series) and responses[0] in factors.names:
        # pandas hands an input's name on to whatever is worked out from it.
        responses = responses if np.array_equal(measured[0], codes[factors.position(responses[0])]) else ["y"]
    if both := [name for name in responses if name in factors.names]:
        raise ValueError(f"{listed(both)} cannot be both an input and a response")
    _check_magnitudes(factors.names + responses, np.concatenate((codes, measured)))
    index = row_index(X, y)
    runs = run_labels(codes, pd.RangeIndex(len(inputs)) if index is None else index, groups)
    known_std = read_known_std(y_std, responses, len(inputs))
    return Training(factors, codes, responses, measured, runs, np.ndim(y) == 1, known_std, index)


def read_responses(y: Any, rows: int, names: list[str] | None = None) -> tuple[list[str], Floats]:
    """The responses' names and values, (responses, rows). With `names`, a DataFrame is matched by them."""
    given, values = plain_numbers(y, "y") or _named_numbers(y, names)
    if not given or len(given) != len(names or given):
        wanted = f"the responses {listed(names)}" if names else "a response"
        raise ValueError(f"y has {len(given)} columns, but must hold {wanted}")
    if values.shape[1] != rows:
        raise ValueError(f"X has {rows} rows, but y has {values.shape[1]}")
    return names or given, values


def _named_numbers(y: Any, names: list[str] | None) -> tuple[list[str], Floats]:
    if isinstance(y, pd.Series):
        columns = [y.rename("y") if y.name is None else y]
    else:
        columns = columns_of(as_table(y, "y", "y"), names if isinstance(y, pd.DataFrame) else None)
    return [str(column.name) for column in columns], np.array([numbers_of(column) for column in columns])


def read_known_std(y_std: Any, responses: list[str], rows: int) -> Floats | None:
    """One number, one per row, or one per row and response, as (responses, rows)."""
    if y_std is None:
        return None
    named = isinstance(y_std, pd.DataFrame) and set(responses) <= set(map(str, y_std.columns))
    table = as_table(np.full(rows, y_std) if np.ndim(y_std) == 0 else y_std, "y_std", "y_std")
    values = np.array([numbers_of(column) for column in columns_of(table, responses if named else None)])
    if values.shape not in ((1, rows), (len(responses), rows)):
        raise ValueError(f"y_std must be one number, one for each of the {rows} rows, or shaped like y")
    if (values < 0).any():
        raise ValueError(f"y_std is negative in row {int((values < 0).any(axis=0).argmax())}")
    return np.broadcast_to(values, (len(responses), rows)).copy()


def check_same_rows(X: Any, **others: Any) -> None:
    """Rows are paired by position, so labels that disagree mean that one side was sorted or filtered alone."""
    for argument, other in others.items():
        if _has_index(X) and _has_index(other) and len(X) == len(other) and not X.index.equals(other.index):
            raise ValueError(
                f"X and {argument} have different indexes, so it is unclear which rows belong together; "
                f"pass {argument}.loc[X.index] to pair them by label, or {argument}.to_numpy() by position"
            )


def row_index(X: Any, y: Any) -> pd.Index | None:
    return X.index if _has_index(X) else y.index if _has_index(y) else None


def _check_magnitudes(names: list[str], values: Floats) -> None:
    if np.abs(values).max(initial=0.0) > MAX_MAGNITUDE:
        name = names[np.abs(values).max(axis=1).argmax()]
        raise ValueError(f"column {name!r} exceeds {MAX_MAGNITUDE:g}; change its unit")


def _has_index(data: Any) -> bool:
    return isinstance(data, pd.DataFrame | pd.Series)
