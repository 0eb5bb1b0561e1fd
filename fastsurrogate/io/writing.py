"""Tables on their way out, with text that stays text."""

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np
import orjson
import pandas as pd

from ..data.columns import RUN_INDEX
from .atomic import atomic, opened_stream
from .cells.columns import factorized
from .escaping import escape, is_formula
from .sources.decoding import WORKBOOKS

# Few enough that the text of one block stays in the processor's cache.
_BLOCK_CELLS = 65_536
# Among cells on lines of their own: one that needs quotes, or may be a formula.
_NEEDS_CARE = re.compile(r'[,;\t"\r=+@]|\n\s*-(?![\d.]+(?:\n|$))')


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame],
    path: str | os.PathLike[str] | TextIO,
    index: bool = False,
    *,
    verbatim: Collection[str] = (),
) -> None:
    """Write a table that is safe to open in a spreadsheet. The file appears complete or not at all.

    Numbers keep every digit. In CSV, text that a spreadsheet would take for a formula, a number or a date gets
    an apostrophe in front, which `read_table` removes. A workbook holds text as text.

    Parameters
    ----------
    table : DataFrame, or an iterable of its pieces
    path : str, path or text stream
        A name that ends in ``.xlsx`` gives a workbook, ``.tsv`` tabs, and any other UTF-8 CSV.
    index : bool, default False
        Whether to write the index. One named ``source_run`` is always written.
    verbatim : list of str, optional
        Columns of text from another file, to be written as they stand unless they are formulas.

    Examples
    --------
    >>> import fastsurrogate as fs, pandas as pd, sys
    >>> fs.write_table(pd.DataFrame({"lot": ["007", "B"], "Ra": [4.2, None]}), sys.stdout)
    lot,Ra
    '007,4.2
    B,
    """
    pieces = _alike([pd.DataFrame(table)] if isinstance(table, pd.DataFrame | pd.Series) else table, index)
    if not isinstance(path, str | os.PathLike):
        for block in _blocks(pieces, b",", verbatim):
            path.write(block.decode())
        path.flush()
        return
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    blocks = _blocks(pieces, b"\t" if suffix == ".tsv" else b",", verbatim)
    if suffix == ".xlsx":
        from .sheet_writing import write_sheet

        with atomic(path) as temporary:
            write_sheet(pieces, temporary, verbatim)
    elif suffix in WORKBOOKS:
        raise ValueError(f"cannot write {path}: tables are written as .xlsx, .csv or .tsv")
    elif (stream := opened_stream(path)) is not None:
        with stream:
            stream.writelines(blocks)
    else:
        with atomic(path) as temporary, temporary.open("w+b") as file:
            _write_marked(blocks, file)


def _write_marked(blocks: Iterator[bytes], file: BinaryIO) -> None:
    """Excel takes a file for UTF-8 only if it starts with a byte-order mark, which plain ASCII can do without."""
    for block in blocks:
        if not block.isascii():
            with tempfile.TemporaryFile() as earlier:
                file.seek(0)
                shutil.copyfileobj(file, earlier)
                earlier.seek(0)
                file.seek(0)
                file.write(codecs.BOM_UTF8)
                shutil.copyfileobj(earlier, file)
            return file.writelines(chain([block], blocks))
        file.write(block)
    return None


def _alike(pieces: Iterable[pd.DataFrame], index: bool) -> Iterator[pd.DataFrame]:
    """The pieces, checked, and with the index as columns where it is to be written."""
    names = None
    for piece in pieces:
        if not isinstance(piece, pd.DataFrame):
            raise ValueError(f"table must be a DataFrame or several, not {type(piece).__name__}")
        if index or RUN_INDEX in piece.index.names:
            piece = piece.reset_index(None if index else RUN_INDEX, allow_duplicates=True)
        if (names := names or list(map(str, piece.columns))) != list(map(str, piece.columns)):
            raise ValueError("the pieces of a table must have the same columns")
        yield piece


def _blocks(pieces: Iterable[pd.DataFrame], separator: bytes, verbatim: Collection[str]) -> Iterator[bytes]:
    for number, piece in enumerate(pieces):
        if number == 0:
            yield separator.join(_cell(str(name)) for name in piece.columns) + b"\n"
        columns = [(_as_typed if name in verbatim else _numbers_or_cells)(column) for name, column in piece.items()]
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


def _as_typed(column: pd.Series) -> np.ndarray:
    texts = list(map(str, column.to_numpy(object, na_value="")))
    joined = "\n".join(texts)
    if joined.count("\n") == len(texts) - 1 and not _NEEDS_CARE.search(f"\n{joined}"):
        return np.array(joined.encode().split(b"\n"), dtype=object)
    return np.array([_quoted(escape(text) if is_formula(text) else text) for text in texts], dtype=object)


def _cell(value: object) -> bytes:
    return _quoted(str(value) if isinstance(value, int | float | np.number | np.bool_) else escape(str(value)))


def _quoted(text: str) -> bytes:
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
