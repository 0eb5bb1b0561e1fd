"""The user's columns as checked arrays, with errors that name the cell at fault."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._settings import listed
from ..exceptions import CellError
from .frames import Data, as_pandas

RUN_INDEX, ROW_INDEX = "source_run", "row"


def row_labels(index: pd.Index) -> pd.Index:
    """What messages call each row: its label, or in a level named `row` if there is one."""
    if ROW_INDEX in index.names:
        return index.get_level_values(ROW_INDEX)
    # Copies of one run share a label, which would not tell them apart.
    return pd.RangeIndex(len(index)) if index.name == RUN_INDEX else index


def cell_error(column: pd.Series, position: int, problem: str) -> CellError:
    row = row_labels(column.index)[position]
    # `read_table` notes where faulty cells stood in the file, and a cell with two readings knows its own problem.
    problem = getattr(column.iloc[position], "problem", problem)
    if in_file := column.attrs.get("faults", {}).get(str(column.name), {}).get(row):
        row, problem = in_file, f"{problem} (counting rows as the file does)"
    return CellError(str(column.name), int(position), row, problem)


def level_key(text: str) -> str:
    """Equal for levels that differ only by case or spaces."""
    return "".join(text.split()).casefold()


def as_table(data: Data, argument: str, prefix: str) -> pd.DataFrame:
    """A DataFrame, Series or array as a DataFrame. Unnamed columns are `prefix`, or `prefix` and a number."""
    if isinstance(data := as_pandas(data), pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame(prefix if data.name is None else data.name)
    array = as_array(data, argument)
    if array.ndim not in (1, 2):
        raise ValueError(f"{argument} must have one or two dimensions, not shape {array.shape}")
    return pd.DataFrame(array, columns=_names_for(array, prefix), copy=False)


def as_array(data: Data, argument: str) -> np.ndarray:
    """An array in which numbers stay numbers beside text, and masked cells are empty."""
    if isinstance(data, np.ma.MaskedArray):
        return np.ma.filled(data.astype(np.float64), np.nan)
    try:
        array = np.asarray(data)
    except ValueError:
        raise ValueError(f"the rows of {argument} differ in length") from None
    return np.asarray(data, dtype=object) if array.dtype.kind in "US" else array


def columns_of(table: pd.DataFrame, names: Sequence[str] | None = None) -> list[pd.Series]:
    """The named columns, or all of them. Labels are compared as text."""
    labels = table.columns.tolist()
    present = dict(zip(map(str, labels), labels, strict=True))
    wanted = list(present) if names is None else names
    if missing := [name for name in wanted if name not in present]:
        raise ValueError(f"no column named {listed(missing)}; the columns are {listed(present)}")
    if len(present) < len(labels):
        counts = Counter(map(str, labels))
        if repeated := [name for name in wanted if counts[name] > 1]:
            raise ValueError(f"more than one column is named {listed(repeated)}")
    return [table[present[name]] for name in wanted]


def counted_cells(column: pd.Series) -> Counter[Any]:
    """How often each value occurs. An empty cell is an error."""
    cells = np.asarray(column.array).tolist() if column.dtype.kind in "Obiuf" else column.tolist()
    try:
        counts = Counter(cells)
    except TypeError:
        raise ValueError(f"column {str(column.name)!r} holds values that are neither numbers nor text") from None
    if any(map(is_empty, counts)):
        raise cell_error(column, list(map(is_empty, cells)).index(True), "the cell is empty")
    return counts


def is_empty(cell: object) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def numbers_of(column: pd.Series, gaps: bool = False) -> Floats:
    """The column as finite float64 numbers, and with `gaps` NaN for an empty cell; possibly a read-only view."""
    kind = column.dtype.kind
    if kind in "mMc":
        raise ValueError(f"column {str(column.name)!r} holds {column.dtype}; convert it to real numbers")
    numeric = column if kind in "biuf" else pd.to_numeric(column.astype(object), errors="coerce")
    if isinstance(numeric.dtype, np.dtype):
        numbers = np.asarray(numeric.values, dtype=np.float64)
    else:
        numbers = numeric.to_numpy(dtype=np.float64, na_value=np.nan)
    good = np.isfinite(numbers)
    if not good.all() and not (good := good | (gaps & column.isna().to_numpy())).all():
        position = int(good.argmin())
        cell = column.iloc[position]
        empty = pd.isna(cell) is True or not str(cell).strip()
        problem = "the cell is empty (NaN)" if empty else f"{str(cell)!r} is not a finite number"
        if empty and (others := row_labels(column.index)[column.isna().to_numpy()][1:].tolist()):
            problem += f", as in row{'s' * (len(others) > 1)} {listed(others, 10)}; fill them in or remove those rows"
        raise cell_error(column, position, problem)
    return numbers


def is_categorical(column: pd.Series) -> bool:
    """True for text, category and boolean columns. Numbers with stray text among them are an error."""
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return True
    if column.dtype.kind != "O":
        return False
    counts = counted_cells(column)
    if not any(isinstance(cell, str | bool | np.bool_) for cell in counts):
        return False
    strays = [cell for cell in counts if not reads_as_number(str(cell))]
    words = sum(counts[cell] for cell in strays if not reads_as_number(str(cell).replace(",", ".")))
    if strays and 2 * words <= len(column):
        remedy = "correct it, or name the column as categorical"
        raise cell_error(column, column.tolist().index(strays[0]), f"{str(strays[0])!r} is not a number; {remedy}")
    return bool(strays) or all(isinstance(cell, str) for cell in counts)


def plain_numbers(data: Data, prefix: str) -> tuple[list[str], Floats] | None:
    """The names and a (columns, rows) copy of an array of finite numbers, which needs no detour through pandas."""
    if type(data) is not np.ndarray or data.dtype.kind not in "iuf" or data.ndim not in (1, 2):
        return None
    values = np.array(data.T, dtype=np.float64, order="C", ndmin=2)
    return (_names_for(data, prefix), values) if np.isfinite(values).all() else None


def _names_for(array: np.ndarray, prefix: str) -> list[str]:
    return [prefix] if array.ndim == 1 else [f"{prefix}{number}" for number in range(array.shape[1])]


def reads_as_number(text: str) -> bool:
    try:
        return "_" not in text and bool(np.isfinite(float(text)))
    except ValueError:
        return False
