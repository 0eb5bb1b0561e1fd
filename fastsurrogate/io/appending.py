"""More rows in the user's own file, which keeps all that it has."""

import codecs
import csv
import io
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..notices import collecting
from .atomic import atomic
from .escaping import escape
from .reading import naming, read_table
from .sources.decoding import WORKBOOKS
from .sources.layout import ANY_GAP, WIDE_GAP
from .sources.tabulating import Sheet, TextFile, source_of

Rows = list[list[object]]


def append_rows(
    table: pd.DataFrame,
    path: str | os.PathLike[str],
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> None:
    """Add rows at the end, in the file's own separator, decimal mark and encoding.

    Columns are matched by name. Those that the file lacks are left out, and those that the table lacks stay empty.
    """
    path = Path(path).expanduser()
    if path.suffix.lower() in set(WORKBOOKS) - {".xlsx"}:
        raise ValueError(f"cannot add rows to {path}; save it as .xlsx or .csv, or write to a new file")
    with collecting():
        runs = read_table(path, sheet, file_rows=True, decimal=decimal, encoding=encoding).index
        with naming(path):
            source = source_of(path, sheet, decimal, encoding)
            rows = source.whole(()).index
    if len(runs) and rows[-1] != runs[-1]:
        raise ValueError(f"cannot add rows to {path}: row {rows[-1]}, under the runs, is no run; write to a new file")
    cells = table.astype(object).where(table.notna(), None).reindex(columns=source.layout.names).to_numpy().tolist()
    cells = [
        [None if cell != cell else cell.item() if isinstance(cell, np.generic) else cell for cell in row]
        for row in cells
    ]
    with atomic(path) as temporary:
        if isinstance(source, Sheet):
            _append_cells(
                cells, path, source.name, (rows[-1] if len(rows) else source.layout.rows_above) + 1, temporary
            )
        else:
            temporary.write_bytes(_with_lines(cells, path, source))


def _with_lines(rows: Rows, path: Path, source: TextFile) -> bytes:
    layout, raw = source.layout, path.read_bytes()
    if layout.separator in (ANY_GAP, WIDE_GAP):
        raise ValueError(f"cannot add rows to {path}: among spaces, no cell can be left empty; save it as .csv")
    old = raw.decode(source.encoding)
    line_end = re.search(r"\r\n|\r|\n|$", old)[0] or "\n"  # type: ignore[index]

    def spelled(cell: object) -> object:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", layout.decimal)
        return escape(cell) if isinstance(cell, str) else cell

    added = io.StringIO()
    added.write("" if old.endswith(("\r", "\n")) else line_end)
    csv.writer(added, delimiter=layout.separator, lineterminator=line_end).writerows(
        [map(spelled, row) for row in rows]
    )
    # The encoder has to be past the byte-order mark, which may also have been for the other order of bytes.
    encoder = codecs.getincrementalencoder("utf-16-be" if raw.startswith(codecs.BOM_UTF16_BE) else source.encoding)()
    encoder.encode("")
    try:
        return raw + encoder.encode(added.getvalue())
    except UnicodeError:
        raise ValueError(f"cannot add rows to {path}: {source.encoding} lacks some of their letters") from None


def _append_cells(rows: Rows, path: Path, name: str, first: int, out: Path) -> None:
    import openpyxl

    book = openpyxl.load_workbook(path, rich_text=True)
    # Saving drops the stored results of formulas, which may be the readings, and what openpyxl does not model.
    if any(cell.data_type == "f" for sheet in book for row in sheet.iter_rows() for cell in row) or _has_drawings(path):
        raise ValueError(f"cannot add rows to {path} without harming its formulas or charts; write to a new file")
    for number, row in enumerate(rows, first):
        for column, value in enumerate(row, 1):
            if value is not None:
                cell = book[name].cell(number, column, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(out)


def _has_drawings(path: Path) -> bool:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        return any(re.match(r"xl/(drawings/drawing|pivot|slicer)", name) for name in archive.namelist())
