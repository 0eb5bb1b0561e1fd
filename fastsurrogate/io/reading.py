"""Tables as people save them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._settings import as_names, check_choice
from ..data.columns import RUN_INDEX, level_key
from ..notices import Notice, announce
from .cells.columns import Cells, Conventions, interpreted
from .cells.spelling import is_number
from .runs.extent import not_runs
from .sources.layout import Layout
from .sources.tabulating import Source, source_of

_MOST_FAULTS_NOTED = 20


class _Options(NamedTuple):
    """As in `read_table`."""

    decimal: str | None = None
    encoding: str | None = None
    missing: str | Iterable[str] | None = None
    categorical: str | Iterable[str] | None = None
    merge_levels: bool = True


class _Interpreted(NamedTuple):
    """By column, the positions of the first cells that no model would accept, and of those that say "failed"."""

    table: pd.DataFrame
    columns: list[Cells]
    faults: dict[str, list[int]]
    failed: dict[str, list[int]]
    notices: list[Notice]


def read_table(
    path: str | os.PathLike[str],
    sheet: str | int | None = None,
    *,
    file_rows: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: str | Iterable[str] | None = None,
    categorical: str | Iterable[str] | None = None,
    merge_levels: bool = True,
) -> pd.DataFrame:
    """Read the runs in a text file or a workbook.

    The separator, decimal mark, encoding and header are found from the file. Titles, units, summary rows and notes
    are left out, each with a `Notice`. A stray cell is no error here, but is refused by whatever uses its column.

    Parameters
    ----------
    path : str or path
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 0. By default, the first visible one with a table of numbers.
    file_rows : bool, default False
        Number the rows as a spreadsheet shows the file. Otherwise they are numbered from 0, or by a column named
        ``source_run``.
    decimal : {".", ","}, optional
    encoding : str, optional
        Any name that Python knows, such as ``"gbk"``.
    missing : str or list of str, optional
        Further words for a missing value, beside ``n/a``, ``-``, ``pending``, ``failed`` and the like.
    categorical : str or list of str, optional
        Columns whose spelling matters, so that ``1.1`` and ``1.10`` are two levels, and ``12%`` stays text.
    merge_levels : bool, default True
        Whether levels that differ only by case, spaces or a closing full stop are one.

    Returns
    -------
    DataFrame of shape (runs, columns)
        A missing reading is NaN, and a bound such as ``>1500`` stays text. Where cells say that a run failed,
        ``attrs["failed"]`` has the rows for each column.

    Examples
    --------
    >>> import fastsurrogate as fs, pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "runs.csv"
    >>> _ = path.write_text("Trials of May\\n\\nspeed;Ra\\n100;4,2\\n150;n/a\\n")
    >>> fs.read_table(path).to_dict("list")
    {'speed': [100, 150], 'Ra': [4.2, nan]}
    """
    with _reading(path, sheet, _Options(decimal, encoding, missing, categorical, merge_levels)) as (
        source,
        conventions,
    ):
        raw = source.whole(_spelled(source.layout, conventions))
        read = _interpreted(raw, source.layout, conventions)
        others, notices = not_runs(read.columns, _names(source.layout), raw, Path(path).name)
        if others.any():
            read = _interpreted(_whole_again(raw[~others]), source.layout, conventions)
    announce(*notices, *read.notices)
    table = read.table if all(source.layout.names) else read.table.iloc[:, _worth_keeping(read.table, source.layout)]
    in_file = table.index
    if not file_rows:
        by_run = list(table.columns).count(RUN_INDEX) == 1
        table = table.set_index(RUN_INDEX) if by_run else table.reset_index(drop=True)
        if faults := {
            k: dict(zip(at, in_file[at].tolist(), strict=True)) for k, at in read.faults.items() if k in table
        }:
            table.attrs["faults"] = faults
    if read.failed:
        table.attrs["failed"] = {name: table.index[at].tolist() for name, at in read.failed.items()}
    return table


def read_pieces(
    path: str | os.PathLike[str],
    sheet: str | int | None = None,
    *,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: str | Iterable[str] | None = None,
    categorical: str | Iterable[str] | None = None,
    merge_levels: bool = True,
) -> Iterator[pd.DataFrame]:
    """Read a long table of settings, a few megabytes at a time.

    The arguments are those of `read_table`. Every row under the header and its units is kept.

    Yields
    ------
    DataFrame
        At least one, indexed by the file's row numbers.
    """
    options = _Options(decimal, encoding, missing, categorical, merge_levels)
    return (piece for piece, *_ in _pieces(path, sheet, options, False))


def pieces_as_typed(
    path: str | os.PathLike[str], sheet: str | int | None = None, **options: Any
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Each of `read_pieces`, and its cells as they were typed, but for a decimal comma, which becomes a point."""
    return ((piece, typed) for piece, typed in _pieces(path, sheet, _Options(**options), True))


def _pieces(
    path: str | os.PathLike[str], sheet: str | int | None, options: _Options, as_typed: bool
) -> Iterator[list[pd.DataFrame]]:
    with _reading(path, sheet, options) as (source, conventions):
        layout, kept, told = source.layout, None, set[Notice]()
        for raw, *typed in source.pieces(_spelled(layout, conventions), *[range(len(layout.names))] * as_typed):
            read = _interpreted(raw, layout, conventions)
            announce(*(notice for notice in read.notices if notice not in told))
            told.update(read.notices)
            kept = kept or _worth_keeping(read.table, layout)
            if layout.decimal == ",":
                typed = [one.map(_with_point) for one in typed]
            yield [one.set_axis(read.table.columns, axis=1).iloc[:, kept] for one in (read.table, *typed)]


def _with_point(cell: object) -> object:
    return (
        cell.replace(".", "").replace(",", ".") if isinstance(cell, str) and "," in cell and is_number(cell) else cell
    )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Errors inside the block are given the file's name."""
    try:
        yield
    except OSError as error:
        raise _Unreadable(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError as error:
        remedy = "use encoding= or --encoding, or save it as CSV UTF-8"
        raise ValueError(f"{path} is not text in that encoding ({error}); {remedy}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


class _Unreadable(ValueError, OSError):
    """Both bad input and a failure of the system, so that either way of catching it works."""


@contextmanager
def _reading(
    given: str | os.PathLike[str], sheet: str | int | None, options: _Options
) -> Iterator[tuple[Source, Conventions]]:
    decimal, path = options.decimal, Path(given).expanduser()
    check_choice("decimal", decimal, (None, ".", ","))
    missing = {word.strip().casefold() for word in as_names(options.missing)}
    categorical = set(map(level_key, as_names(options.categorical)))
    with naming(path):
        source = source_of(path, sheet, decimal, options.encoding)
        layout = source.layout
        announce(
            *(Notice("units-row", f"Row {row} of {path.name} is taken as units, not as a run.") for row in layout.units)
        )
        doubtful = [_names(layout)[column] for column in layout.doubtful]
        yield source, Conventions(layout.decimal, bool(decimal), missing, categorical, options.merge_levels, doubtful)


def _names(layout: Layout) -> list[str]:
    return [name or f"column {number}" for number, name in enumerate(layout.names, 1)]


def _spelled(layout: Layout, conventions: Conventions) -> list[int]:
    """The columns whose numbers have to be seen as they were typed."""
    every = any(map(is_number, conventions.missing))
    return [
        column
        for column, name in enumerate(_names(layout))
        if every or name in conventions.doubtful or level_key(name) in conventions.categorical
    ]


def _interpreted(raw: pd.DataFrame, layout: Layout, conventions: Conventions) -> _Interpreted:
    read, names = _Interpreted(raw.copy(deep=False), [], {}, {}, []), _names(layout)
    for name, (position, column) in zip(names, raw.items(), strict=True):
        cells = column.values
        if cells.dtype.kind == "O":
            cells, faulty, failed, notices = interpreted(column, name, conventions)
            read.notices.extend(notices)
            if cells is not column.values:
                read.table[position] = pd.Series(cells, raw.index, cells.dtype, copy=False)
            if failed.any():
                read.failed[name] = np.flatnonzero(failed).tolist()
        else:
            faulty = ~np.isfinite(cells)
        if faulty.any():
            read.faults[name] = np.flatnonzero(faulty)[:_MOST_FAULTS_NOTED].tolist()
        read.columns.append(cells)
    read.table.columns = pd.Index(names)
    return read


def _whole_again(raw: pd.DataFrame) -> pd.DataFrame:
    """The rows that were left out may have made floats of whole numbers."""
    whole = [k for k, column in raw.items() if column.dtype.kind == "f" and column.map(float.is_integer).all()]
    return raw.astype({column: np.int64 for column in whole if raw[column].abs().max() < 2**53})


def _worth_keeping(table: pd.DataFrame, layout: Layout) -> list[int]:
    return [position for position, name in enumerate(layout.names) if name or table.iloc[:, position].notna().any()]
