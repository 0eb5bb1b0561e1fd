"""The rows under the header, a block of text at a time."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TextIO

import numpy as np
import pandas as pd

from ..._arrays import Ints
from ..cells.spelling import is_number
from .layout import ANY_GAP, WIDE_GAP, Layout, split_rows

BLOCK_CHARACTERS = 1 << 21
MAX_LINE_CHARACTERS = 1 << 22
_MOST_LINES_IN_A_CELL = 1000
# Before 3.1, pandas gets the last digit wrong unless asked not to. Since then it objects to being asked.
_EVERY_DIGIT: dict[str, Any] = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}
# Fixed-width exports fill up the end of a cell with NULs.
_PADDING = re.compile(r'(?<!\0)\0++(?![^\s,;|"])')


class RowError(Exception):
    """A fault in the row at `position`, from 0, of a block."""

    def __init__(self, position: int, problem: str) -> None:
        self.position, self.problem = position, problem


class Block(NamedTuple):
    """`table` has numbered columns and no empty rows. `positions` are its rows among the `length` in the text."""

    table: pd.DataFrame
    positions: Ints
    length: int


def blocks_of(file: TextIO) -> Iterator[str]:
    """The text in blocks of whole rows."""
    while text := file.read(BLOCK_CHARACTERS):
        rest = [file.readline(MAX_LINE_CHARACTERS)]
        if len(rest[0]) == MAX_LINE_CHARACTERS:
            raise ValueError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        quotes = rest[0].count('"') + (text.count('"') if '"' in text else 0)
        while quotes % 2 and len(rest) < _MOST_LINES_IN_A_CELL:
            rest.append(file.readline(MAX_LINE_CHARACTERS))
            quotes += rest[-1].count('"')
        text = "".join([text, *rest]).replace("\ufeff", "")
        if "\0" in text and "\0" in (text := _PADDING.sub("", text)):
            raise ValueError("it holds NUL characters, so it is damaged or not plain text; save it as CSV UTF-8")
        yield text


def parse(text: str, layout: Layout, as_text: Collection[int] = ()) -> Block:
    """Columns of plain numbers become numbers. The others, and those in `as_text`, stay text."""
    separator = layout.separator
    if separator in (ANY_GAP, WIDE_GAP) or _first_row_is_long(text, layout):
        text, separator = _checked(text, layout), "\t"

    def read(skipped: Collection[int] = ()) -> pd.DataFrame:
        return _read(text, separator, layout, as_text, skipped)

    try:
        table = read()
    except pd.errors.ParserError:
        text, separator = _checked(text, layout), "\t"
        table = read()
    if '"' in text and len(table) < text.count("\n"):
        _check_quotes(table, layout)
    length, empty = len(table), _empty_rows(table, layout)
    if len(empty):
        table = read(empty.tolist())  # Empty rows would turn whole numbers into floats.
    return Block(table, np.delete(np.arange(length), empty), length)


def _first_row_is_long(text: str, layout: Layout) -> bool:
    """pandas objects to extra cells in any row but the first, where it takes them for an index."""
    lines = (line[0] for line in re.finditer(r".*\n?", text))
    try:
        return len(next(split_rows(lines, layout.separator))[0]) > len(layout.names)
    except csv.Error:
        return True


def _read(
    text: str, separator: str, layout: Layout, as_text: Collection[int], skipped: Collection[int]
) -> pd.DataFrame:
    width = len(layout.names)
    # Without a header, pandas would take the table's width from its first row.
    header = separator.join(map(str, range(width))) + "\n"
    return pd.read_csv(
        io.BytesIO((header + text).encode()),
        sep=separator,
        decimal="." if layout.decimal == separator else layout.decimal,
        names=range(width),
        header=0,
        dtype={**dict.fromkeys(layout.of_levels, "category"), **dict.fromkeys(as_text, object)} or None,
        skiprows=[position + 1 for position in skipped] or None,
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
        skip_blank_lines=False,
        low_memory=False,
        **_EVERY_DIGIT,
    )


def _checked(text: str, layout: Layout) -> str:
    """The same rows, set apart by tabs, once each is known to fit the header."""
    width, aligned = len(layout.names), layout.separator in (ANY_GAP, WIDE_GAP)
    rows: list[list[str]] = []
    try:
        for cells, _ in split_rows([*io.StringIO(text), "\n"], layout.separator):
            if len(cells) != width and "".join(cells).strip():
                # Under commas, even an empty extra cell may mean that a decimal comma has shifted the others.
                extra = len(cells) > width and (layout.separator == "," or "".join(cells[width:]).strip())
                if aligned or extra:
                    hint = "" if aligned else "; look for a decimal comma, or a separator inside a cell"
                    raise RowError(len(rows), f"it has {len(cells)} cells, but the header has {width}{hint}")
            rows.append(cells[:width])
    except csv.Error:
        raise RowError(len(rows), "a quotation mark is never closed") from None
    if rows.pop():  # The empty line that was added has vanished into a cell.
        raise RowError(len(rows), "a quotation mark is never closed")
    tidy = io.StringIO()
    csv.writer(tidy, delimiter="\t", lineterminator="\n").writerows(rows)
    return tidy.getvalue()


def _check_quotes(table: pd.DataFrame, layout: Layout) -> None:
    """Two ditto marks read as one quoted cell, which would hide the rows between them."""
    for _, column in table.select_dtypes(exclude="number").items():
        for position, cell in enumerate(column.tolist()):
            if isinstance(cell, str) and "\n" in cell and cell.count(layout.separator) >= len(layout.names) - 1 > 0:
                parts = cell.replace("\n", layout.separator).split(layout.separator)
                if any(map(is_number, parts)):
                    raise RowError(position, "a quotation mark opens a cell that takes in the next row; remove it")


def _empty_rows(table: pd.DataFrame, layout: Layout) -> Ints:
    rows = np.arange(len(table))
    # A column of numbers usually shows at once that there are none.
    for position in sorted(table.columns, key=layout.of_levels.__contains__):
        cells = np.asarray(table[position].values[rows])
        empty = pd.isna(cells)
        if cells.dtype.kind == "O":
            empty |= np.array([str(cell).isspace() for cell in cells], dtype=bool)
        if not len(rows := rows[empty]):
            break
    return rows
