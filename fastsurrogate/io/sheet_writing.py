"""A table as a workbook of one sheet."""

import math
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_575, 16_384, 32_767
# Text that a number would be shown as again.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{0,14}[1-9])?")


class Exact(float):
    """XlsxWriter formats a number to 16 digits, which is one too few to get it back."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).upper().removesuffix(".0")


def write_sheet(pieces: Iterable[pd.DataFrame], path: Path, verbatim: Collection[str]) -> None:
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet, row = book.add_worksheet(), 0
        for number, piece in enumerate(pieces):
            if row + len(piece) > MAX_ROWS or piece.shape[1] > MAX_COLUMNS:
                raise ValueError(f"a sheet holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns; write a .csv file")
            if number == 0:
                bold = book.add_format({"bold": True})
                sheet.freeze_panes(1, 0)
                for column, name in enumerate(map(str, piece.columns)):
                    sheet.set_column(column, column, min(max(len(name) + 2, 10), 40))
                    sheet.write_string(0, column, name, bold)
            typed = [name in verbatim for name in piece.columns]
            for cells in piece.itertuples(index=False, name=None):
                row += 1
                for column, cell in enumerate(cells):
                    is_number = typed[column] and isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell)
                    _write_cell(sheet, row, column, float(cell) if is_number else cell)


def _write_cell(sheet: Worksheet, row: int, column: int, cell: object) -> None:
    if isinstance(cell, bool | np.bool_):
        sheet.write_boolean(row, column, bool(cell))
    elif isinstance(cell, int | float | np.integer | np.floating) and math.isfinite(cell):
        sheet.write_number(row, column, Exact(cell))
    elif pd.isna(cell) is not True:
        if len(text := str(cell)) > MAX_CHARACTERS:
            raise ValueError(f"row {row + 1} has a text of over {MAX_CHARACTERS:,} characters; write a .csv file")
        sheet.write_string(row, column, text)
