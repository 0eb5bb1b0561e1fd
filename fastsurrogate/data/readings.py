"""The cells of `y`: numbers, gaps, bounds such as ">1500", and outcomes such as "pass"."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from .._settings import listed
from .columns import Data, as_table, cell_error, columns_of, is_empty, numbers_of, plain_numbers

# What `censoring` says of a reading: the true value is under it, is it, or is over it.
BELOW, EXACT, ABOVE = -1, 0, 1

OUTCOMES = {
    **dict.fromkeys(("true", "pass", "passed", "yes", "y", "ok", "good", "go", "success"), 1.0),
    **dict.fromkeys(("false", "fail", "failed", "no", "n", "ng", "nok", "not ok", "bad", "no-go", "failure"), 0.0),
}
_BOUND = re.compile(r"\s*(?:([>≥])|[<≤])=?(.+)")


class Readings(NamedTuple):
    """`values` is (responses, rows), with NaN for a gap. The other fields are as in `Training`."""

    names: list[str]
    values: Floats
    censoring: Ints | None
    pass_fail: dict[str, str]


def read_responses(y: Data, rows: int, names: list[str] | None = None) -> Readings:
    """With `names`, a table is matched by them, and anything else is taken in their order."""
    plain = plain_numbers(y, "y")
    columns = [] if plain else _columns(y, names)
    given = plain[0] if plain else [str(column.name) for column in columns]
    if not given or len(given) != len(names or given):
        wanted = f"the responses {listed(names)}" if names else "a response"
        raise ValueError(f"y has {len(given)} columns, but must hold {wanted}")
    if (count := plain[1].shape[1] if plain else len(columns[0])) != rows:
        raise ValueError(f"X has {rows} rows, but y has {count}")
    names = names or given
    if plain:
        return Readings(names, plain[1], None, {})
    values, censoring = np.empty((len(names), rows)), np.zeros((len(names), rows), dtype=np.int64)
    words = dict(zip(names, map(_read, columns, values, censoring), strict=True))
    return Readings(names, values, censoring if censoring.any() else None, {k: v for k, v in words.items() if v})


def _columns(y: Data, names: list[str] | None) -> list[pd.Series]:
    if isinstance(y, pd.Series):
        return [y.rename("y") if y.name is None else y]
    return columns_of(as_table(y, "y", "y"), names if isinstance(y, pd.DataFrame) else None)


def _read(column: pd.Series, values: Floats, censoring: Ints) -> str:
    """Fill in one response, and if it is pass/fail, give its word for a pass."""
    if column.dtype.kind != "O":
        values[:] = numbers_of(column, gaps=True)
        return "true" if column.dtype.kind == "b" else ""
    cells = [None if is_empty(cell) else cell for cell in column.tolist()]
    outcomes = [OUTCOMES.get(str(cell).strip().casefold(), np.nan) for cell in cells]
    filled = np.array([cell is not None for cell in cells])
    if 2 * np.isfinite(outcomes).sum() > filled.sum():
        if (strays := np.flatnonzero(filled & np.isnan(outcomes))).size:
            raise cell_error(column, strays[0], f"{str(cells[strays[0]])!r} is neither a pass nor a fail")
        values[:] = outcomes
        return str(cells[outcomes.index(1.0)]).strip() if 1.0 in outcomes else "pass"
    for row, cell in enumerate(cells):
        if isinstance(cell, str) and (bound := _BOUND.fullmatch(cell)) and _is_number(bound[2]):
            cells[row], censoring[row] = bound[2].strip(), ABOVE if bound[1] else BELOW
    bare = pd.Series(cells, column.index, object, column.name)
    bare.attrs = column.attrs
    values[:] = numbers_of(bare, gaps=True)
    return ""


def _is_number(text: str) -> bool:
    return bool(np.isfinite(pd.to_numeric(text.strip(), errors="coerce")))
