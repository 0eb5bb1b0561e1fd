"""An exported function's steps as formulas in the cells of a sheet."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np
from xlsxwriter.utility import xl_range_abs, xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from .._arrays import Floats
from ..io.sheet_writing import Exact
from .writer import RowWork, Writer

# Named steps stand in the first two columns, and tables to their right.
_FIRST_TABLE_COLUMN = 3


class Cells(Writer):
    """Names are cells' addresses, with the sheet's name."""

    calls: ClassVar = {
        "power": "POWER({}, {})",
        "log": "LN({})",
        "decay": "EXP(-({}))",
        "clip": "MIN(MAX({}, {}), {})",
        "minimum": "MIN({}, {})",
        "maximum": "MAX({}, {})",
        "equal": "IF({} = {}, 1, 0)",
    }

    def __init__(self, sheet: Worksheet, title: str) -> None:
        super().__init__()
        self._sheet, self._prefix = sheet, f"{sheet.name}!"
        self._row, self._column = 2, _FIRST_TABLE_COLUMN
        # The column of the kept vector, and its length.
        self._kept = (0, 0)
        sheet.write_string(0, 0, title)

    def _assign(self, word: str, expression: str) -> str:
        self._sheet.write_string(self._row, 0, word)
        self._formula(self._row, 1, expression)
        self._row += 1
        return self._prefix + xl_rowcol_to_cell(self._row - 1, 1, True, True)

    def sums(self, columns: Mapping[str, Floats], work: RowWork) -> tuple[list[str], str | None]:
        count = len(next(iter(columns.values())))

        def let(word: str, expression: str) -> str:
            return self._table_column(word, [expression.replace("#", str(row + 3)) for row in range(count)])

        summands = work(let, [self._table_column(word, values.tolist()) for word, values in columns.items()])
        ranges = [self._range(let("term", term), count) for term in summands.terms]
        if summands.kept:
            let("features", summands.kept)
            self._kept = self._column - 1, count
        return [self.let("sum", f"SUM({cells})") for cells in ranges], summands.kept

    def squares(self, matrix: Floats, signs: Floats, vector: str | None, scalars: Sequence[str]) -> str:
        if not vector:
            self._kept = self._column, 0
            self._table_column("features", [])
        column, count = self._kept
        for row, scalar in enumerate(scalars, count + 2):
            self._formula(row, column, scalar)
        dots = []
        for row in matrix:
            entries = np.trim_zeros(row, "b").tolist() or [0.0]
            cells = self._range(self._table_column("factor", entries), len(entries))
            dots.append(f"SUMPRODUCT({cells}, {xl_range_abs(2, column, len(entries) + 1, column)})")
        signed = self._range(self._table_column("sign", signs.tolist()), len(dots))
        dotted = self._range(self._table_column("dot", dots), len(dots))
        return self.let("squares", f"SUMPRODUCT({signed}, {dotted}, {dotted})")

    def _table_column(self, word: str, values: Sequence[float | str]) -> str:
        """The next column, of numbers or formulas. In the address that it returns, # stands for the row."""
        self._sheet.write_string(1, self._column, word)
        for row, value in enumerate(values, 2):
            if isinstance(value, str):
                self._formula(row, self._column, value)
            else:
                self._sheet.write_number(row, self._column, Exact(value))
        self._column += 1
        return xl_rowcol_to_cell(0, self._column - 1).removesuffix("1") + "#"

    def _range(self, column: str, count: int) -> str:
        return f"{column.replace('#', '3')}:{column.replace('#', str(count + 2))}"

    def _formula(self, row: int, column: int, expression: str) -> None:
        # With no stored value, LibreOffice works the formula out on opening, as Excel always does.
        self._sheet.write_formula(row, column, formula(expression.replace(self._prefix, "")), None, "")


def formula(expression: str) -> str:
    """For an expression that holds no text."""
    return "=" + expression.replace(" ", "").upper()
