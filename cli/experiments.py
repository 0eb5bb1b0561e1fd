"""From a file of runs and the options that describe it to a fitted model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import fastsurrogate as fs
from fastsurrogate.models.registry import BY_KEY

from .arguments import assignments, matching, names_in, one_name, setting_in
from .options import DECIMAL_MARKS
from .terminal import tell

if TYPE_CHECKING:
    import pandas as pd

_RUN_COLUMN = "source_run"


class Experiments:
    """A table of runs and its inputs. `others` are the columns that could be responses."""

    def __init__(self, path: Path, sheet: str | None, decimal: str | None, inputs: Sequence[str]) -> None:
        table = fs.read_table(path, sheet, decimal=DECIMAL_MARKS[decimal], file_rows=True)
        self.path, self.rows, self.columns = path, table.index, list(table.columns)
        self.table = table.set_index(_RUN_COLUMN, drop=False) if self.columns.count(_RUN_COLUMN) == 1 else table
        self.inputs = names_in("--inputs", inputs, self.columns)
        self.others = [name for name in self.columns if name not in self.inputs]
        if not self.inputs:
            raise ValueError("--inputs names no column")
        if len(table) < 2:
            raise ValueError(f"{path} has {'one row' if len(table) else 'no rows'} under its header; two are needed")

    def responses(self, typed: Sequence[str] | None) -> list[str]:
        return names_in("--responses", typed, self.columns)

    def text_levels(self) -> dict[str, list[Any]]:
        columns = self.table[self.inputs].items()
        return {name: list(map(str, column.unique())) for name, column in columns if column.dtype.kind in "Ob"}

    def groups(self, typed: str | None) -> pd.Series | str | None:
        if typed == "rows" and matching(typed, self.columns) is None:
            tell("Warning: with --groups rows, repeats and copies of a run test each other, which flatters any model.")
            return typed
        return None if typed is None else self.table[one_name("--groups", typed, self.columns)]

    def encodings(
        self, responses: list[str], categorical: list[str] | None, log: list[str] | None, no_log: list[str] | None
    ) -> dict[str, Any]:
        """The `categorical` and `transform` that every kind of model takes."""
        logged, plain = names_in("--log", log, responses), names_in("--no-log", no_log, responses)
        if both := [name for name in logged if name in plain]:
            raise ValueError(f"both --log and --no-log name {both[0]!r}")
        return {
            "categorical": names_in("--categorical", categorical, self.inputs) or None,
            "transform": (dict.fromkeys(logged, "log") | dict.fromkeys(plain)) or "auto",
        }

    def fitted(self, model: fs.Model, responses: list[str], groups: str | None) -> fs.Model:
        with self.locating():
            return model.fit(self.table[self.inputs], self.table[responses], self.groups(groups))

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Name a faulty cell's row as the file shows it."""
        try:
            yield
        except fs.CellError as error:
            raise located(error, self.path, self.rows) from None


def located(error: fs.CellError, path: Path, rows: pd.Index) -> ValueError:
    return ValueError(f"{path}: column {error.column!r}, row {rows[error.position]}: {error.problem}")


def new_model(family: str | None, method: str | None, settings: list[str] | None, **encodings: Any) -> fs.Model:
    model = BY_KEY[family or "gp"].model_class()(**encodings)
    if method is not None and "method" not in model.get_params():
        raise ValueError(f"--method is for a Gaussian process, not for --model {family}")
    known = [name for name in model.get_params() if name not in encodings]
    chosen = {name: setting_in(text) for name, text in assignments("--set", settings, known).items()}
    return model.set_params(**chosen | ({} if method is None else {"method": method}))
