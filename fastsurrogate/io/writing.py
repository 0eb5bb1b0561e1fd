"""Files on their way out: complete or not at all, with text that stays text."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import orjson
import pandas as pd

from ..data.columns import RUN_INDEX
from .cells import factorized
from .escaping import escape
from .sources import WORKBOOKS

# Few enough that the text of one block stays in the processor's cache.
_BLOCK_CELLS = 65_536


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds, and is removed if it does not."""
    given = Path(path).expanduser()
    if given.is_dir():
        raise ValueError(f"cannot write {given}: it is a folder")
    if given.exists() and not given.is_file():
        yield given  # A pipe or a device holds nothing to lose, and must not be replaced.
        return
    target = given.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise ValueError(f"cannot write {given}: it is read-only")
    temporary = target.with_name(f".{os.urandom(8).hex()}{target.suffix}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        reason = error.strerror if target.parent.is_dir() else f"there is no folder {given.parent}"
        raise ValueError(f"cannot write {given}: {reason}") from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str] | TextIO, index: bool = False
) -> None:
    """Write a table, or its pieces one after another, to a text stream or as a UTF-8 CSV file (tabs for `.tsv`).

    Numbers keep every digit. Text that a spreadsheet would take for a formula, number or date gets an apostrophe
    in front, which `read_table` removes. An index named `source_run` is always written, any other with `index`.
    """
    pieces = [pd.DataFrame(table)] if isinstance(table, pd.DataFrame | pd.Series) else table
    if not isinstance(path, str | os.PathLike):
        for block in _blocks(pieces, index, b","):
            path.write(block.decode())
        path.flush()
        return
    suffix = Path(path).suffix.lower()
    if suffix in WORKBOOKS:
        raise ValueError(f"cannot write {path}: tables are written as .csv or .tsv, which spreadsheets open")
    with atomic(path) as temporary, temporary.open("wb") as file:
        file.writelines(_blocks(pieces, index, b"\t" if suffix == ".tsv" else b","))


def _blocks(pieces: Iterable[pd.DataFrame], index: bool, separator: bytes) -> Iterator[bytes]:
    header = None
    for piece in pieces:
        if not isinstance(piece, pd.DataFrame):
            raise ValueError(f"table must be a DataFrame or several, not {type(piece).__name__}")
        if index or RUN_INDEX in piece.index.names:
            piece = piece.reset_index(None if index else RUN_INDEX, allow_duplicates=True)
        names = separator.join(_cell(str(name)) for name in piece.columns) + b"\n"
        if header is None:
            yield (header := names)
        elif names != header:
            raise ValueError("the pieces of a table must have the same columns")
        columns = [_numbers_or_cells(column) for _, column in piece.items()]
        step = _BLOCK_CELLS // max(len(columns), 1) + 1
        for start in range(0, len(piece), step):
            yield _lines([column[start : start + step] for column in columns], separator)


def _numbers_or_cells(column: pd.Series) -> np.ndarray:
    """Numbers that JSON can spell, or else each cell's finished bytes."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf" and not np.isinf(column.values).any():
        return column.to_numpy(f"{column.dtype.kind}8")
    if column.dtype == object:  # Factorising would merge 1, 1.0 and True.
        cells = [b"" if empty else _cell(cell) for cell, empty in zip(column, column.isna(), strict=True)]
        return np.array(cells, dtype=object)
    which, distinct = factorized(column)
    return np.array([*map(_cell, distinct), b""], dtype=object)[which]  # An empty cell is numbered −1.


def _cell(value: Any) -> bytes:
    text = str(value) if isinstance(value, int | float | np.number | np.bool_) else escape(str(value))
    if any(mark in text for mark in ',;\t"\r\n'):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


def _lines(columns: list[np.ndarray], separator: bytes) -> bytes:
    parts = []
    for kind, neighbours in groupby(columns, lambda column: column.dtype.kind):
        if kind == "O":
            parts += [column.tolist() for column in neighbours]
        else:
            parts.append(_number_rows(np.column_stack(list(neighbours)), separator))
    return b"\n".join(parts[0] if len(parts) == 1 else map(separator.join, zip(*parts, strict=True))) + b"\n"


def _number_rows(numbers: np.ndarray, separator: bytes) -> list[bytes]:
    # orjson finds the shortest exact digits many times faster than Python or pandas.
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    if np.isnan(numbers).any():
        text = text.replace(b"null", b"")
    if separator != b",":
        text = text.replace(b",", separator)
    return text.split(b"]" + separator + b"[")
