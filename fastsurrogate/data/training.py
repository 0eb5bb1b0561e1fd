"""A checked table of experiments, as every model is fitted to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from .._settings import as_names, listed
from .columns import as_table, columns_of, numbers_of
from .factors import Factors, learn_factors
from .runs import renumbered, run_labels

MAX_ROWS = 1_000_000
# Squares and sums of squares of anything smaller stay finite.
MAX_MAGNITUDE = 1e100


@dataclass(frozen=True)
class Training:
    """n rows: `codes` (d, n), `measured` (responses, n) in the user's units, and each row's run number.

    `single` says that the user's `y` had one dimension. `known_std` is like `measured`, where it was given.
    """

    factors: Factors
    codes: Floats
    responses: list[str]
    measured: Floats
    runs: Ints
    single: bool
    known_std: Floats | None = None

    @property
    def rows(self) -> int:
        return len(self.runs)

    @property
    def run_count(self) -> int:
        return int(self.runs.max()) + 1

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
    if not isinstance(X, pd.DataFrame) and np.ndim(X) != 2:
        raise ValueError("X must be a DataFrame or a 2-D array, with one row per run")
    inputs = as_table(X, "X", "x")
    if not 2 <= len(inputs) <= MAX_ROWS:
        raise ValueError(f"X has {len(inputs):,} rows; a model takes from 2 to {MAX_ROWS:,}")
    check_same_rows(X, y=y, groups=groups, y_std=y_std)
    factors, codes = learn_factors(inputs, as_names(categorical))
    responses, measured = read_responses(y, len(inputs))
    if both := [name for name in responses if name in factors.names]:
        raise ValueError(f"{listed(both)} cannot be both an input and a response")
    for names, values in ((factors.names, codes), (responses, measured)):
        if (largest := np.abs(values).max(axis=1)).max() > MAX_MAGNITUDE:
            raise ValueError(f"column {names[largest.argmax()]!r} exceeds {MAX_MAGNITUDE:g}; change its unit")
    index = y.index if not isinstance(X, pd.DataFrame) and _has_index(y) else inputs.index
    runs = run_labels(codes, index, groups)
    known_std = read_known_std(y_std, responses, len(inputs))
    return Training(factors, codes, responses, measured, runs, np.ndim(y) == 1, known_std)


def read_responses(y: Any, rows: int, names: list[str] | None = None) -> tuple[list[str], Floats]:
    """The responses' names and values, (responses, rows). With `names`, a DataFrame is matched by them."""
    columns = columns_of(as_table(y, "y", "y"), names if isinstance(y, pd.DataFrame) else None)
    if not columns or len(columns) != len(names or columns):
        wanted = f"the responses {listed(names)}" if names else "a response"
        raise ValueError(f"y has {len(columns)} columns, but must hold {wanted}")
    if len(columns[0]) != rows:
        raise ValueError(f"X has {rows} rows, but y has {len(columns[0])}")
    return names or [str(column.name) for column in columns], np.array([numbers_of(one) for one in columns])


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


def _has_index(data: Any) -> bool:
    return isinstance(data, pd.DataFrame | pd.Series)
