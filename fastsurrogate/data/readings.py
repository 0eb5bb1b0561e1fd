"""The cells of `y`: numbers, gaps, bounds such as ">1500", and outcomes such as "pass"."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._arrays import NO_ROWS, Bools, Floats, Ints
from .._settings import listed
from .columns import as_table, cell_error, columns_of, is_empty, numbers_of, plain_numbers, reads_as_number, row_labels
from .frames import Data, as_pandas

# What `censoring` says of a reading: the true value is under it, is it, or is over it.
BELOW, EXACT, ABOVE = -1, 0, 1

OUTCOMES = {
    **dict.fromkeys(("true", "pass", "passed", "yes", "y", "ok", "good", "go", "success"), 1.0),
    **dict.fromkeys(("false", "fail", "failed", "no", "n", "ng", "nok", "not ok", "bad", "no-go", "failure"), 0.0),
}
# Among numbers, these say that the run gave no reading and never will.
FAILURES = frozenset(("fail", "failed", "failure", "crash", "crashed", "error", "aborted", "broke", "broken"))
_BOUND = re.compile(r"(?:([>≥])|[<≤])=?(.+)")


class Readings(NamedTuple):
    """`values` is (responses, rows), with NaN for a gap. The other fields are as in `Training`."""

    names: list[str]
    values: Floats
    censoring: Ints | None
    pass_fail: dict[str, str]
    failed: Ints


def read_responses(y: Data, rows: int, names: list[str] | None = None, outcomes: Collection[str] = ()) -> Readings:
    """`names` are a fitted model's, of which those in `outcomes` are pass/fail and the others numbers.

    A table is matched by them, and anything else is taken in their order. Without them, the cells decide.
    """
    if y is None:
        raise ValueError("a model requires y to be passed, but the target y is None")
    plain = None if outcomes else plain_numbers(y, "y")
    columns = [] if plain else _columns(as_pandas(y, names), names)
    given = plain[0] if plain else [str(column.name) for column in columns]
    if not given or len(given) != len(names or given):
        wanted = f"the responses {listed(names)}" if names else "a response"
        raise ValueError(f"y has {len(given)} columns, but must hold {wanted}")
    if (count := plain[1].shape[1] if plain else len(columns[0])) != rows:
        raise ValueError(f"X has {rows} rows, but y has {count}")
    kinds = [name in outcomes for name in names] if names else [None] * len(given)
    names = names or given
    if plain:
        return Readings(names, plain[1], None, {}, NO_ROWS)
    values, censoring = np.empty((len(names), rows)), np.zeros((len(names), rows), dtype=np.int64)
    failed = np.zeros(rows, dtype=bool)
    words = {name: _read(columns[k], kinds[k], values[k], censoring[k], failed) for k, name in enumerate(names)}
    pass_fail = {name: word for name, word in words.items() if word}
    return Readings(names, values, censoring if censoring.any() else None, pass_fail, np.flatnonzero(failed))


def _columns(y: Data, names: list[str] | None) -> list[pd.Series]:
    if isinstance(y, pd.Series):
        return [y.rename("y") if y.name is None else y]
    return columns_of(as_table(y, "y", "y"), names if isinstance(y, pd.DataFrame) else None)


def _read(column: pd.Series, is_pass_fail: bool | None, values: Floats, censoring: Ints, failed: Bools) -> str:
    """Fill in one response, and if it is pass/fail, give its word for a pass. With None, the cells decide that."""
    # `read_table` leaves the cell of a failed run empty, and notes its row.
    if labels := column.attrs.get("failed", {}).get(str(column.name)):
        failed |= row_labels(column.index).isin(labels) & column.isna().to_numpy()
    if column.dtype.kind != "O" and not is_pass_fail:
        values[:] = numbers_of(column, gaps=True)
        return "true" if column.dtype.kind == "b" else ""
    cells = [None if is_empty(cell) else cell for cell in column.tolist()]
    words = {row: str(cell).strip().casefold() for row, cell in enumerate(cells) if cell is not None}
    if is_pass_fail is None:
        is_pass_fail = not OUTCOMES.keys().isdisjoint(words.values()) and not any(map(_is_measured, words.values()))
    if is_pass_fail:
        values[:] = np.nan
        for row, word in words.items():
            values[row] = float(word) if reads_as_number(word) else OUTCOMES.get(word, np.nan)
            if values[row] not in (0, 1):
                raise cell_error(column, row, f"{str(cells[row])!r} is neither a pass nor a fail")
        return next((str(cells[row]).strip() for row in words if values[row]), "pass")
    for row, word in words.items():
        if word in FAILURES:
            cells[row], failed[row] = None, True
        elif (bound := _BOUND.fullmatch(word)) and reads_as_number(bound[2]):
            cells[row], censoring[row] = float(bound[2]), ABOVE if bound[1] else BELOW
    bare = pd.Series(cells, column.index, object, column.name)
    bare.attrs = column.attrs
    values[:] = numbers_of(bare, gaps=True)
    return ""


def _is_measured(word: str) -> bool:
    """Whether it is a number or a bound."""
    return reads_as_number(bound[2] if (bound := _BOUND.fullmatch(word)) else word)
