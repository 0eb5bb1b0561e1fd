"""A text file or a workbook's sheet as a stream of text."""

import csv
import io
import logging
from pathlib import Path
from typing import Any, TextIO

from .._settings import listed

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Tables are not prose: judged by how it reads, a lone µ or € passes for a letter of some other script.
_DECODING: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "utf_32", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": 10.0,
    "preemptive_behaviour": False,
}
MAX_SHEET_CELLS = 20_000_000


def opened(path: Path, sheet: str | int | None) -> TextIO:
    """The text, with every line end as "\\n"."""
    if path.suffix.lower() in WORKBOOKS:
        return _sheet_text(path, sheet)
    if sheet is not None:
        raise ValueError(f"sheet {sheet!r} was asked for, but only a workbook has sheets")
    import charset_normalizer

    match = charset_normalizer.from_path(path, **_DECODING).best()
    if match is None:
        raise ValueError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8 or as .xlsx")
    return io.TextIOWrapper(io.BytesIO(match.raw), match.encoding)


def _sheet_text(path: Path, sheet: str | int | None) -> TextIO:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        cells = _chosen_sheet(book, sheet)
    except CalamineError as error:
        raise ValueError(f"this is not a workbook that can be read ({error})") from None
    height, width = (last + 1 for last in cells.end or (0, 0))
    if height * width > MAX_SHEET_CELLS:
        raise ValueError(
            f"the sheet reaches row {height:,} and column {width:,}, and the limit is {MAX_SHEET_CELLS:,} cells; "
            "delete stray cells, or save it as CSV"
        )
    text = io.StringIO(newline=None)
    csv.writer(text).writerows(
        [int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell for cell in row]
        for row in cells.to_python(skip_empty_area=False)
    )
    text.seek(0)
    return text


def _chosen_sheet(book: Any, wanted: str | int | None) -> Any:
    """The wanted sheet, or the first that is not empty."""
    names = book.sheet_names
    for position, name in enumerate(names):
        if wanted in (None, position) or (isinstance(wanted, str) and wanted.casefold() == name.casefold()):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if wanted is None and sheet.height and len(names) > 1:
                logging.getLogger("fastsurrogate").info("Reading sheet %r of %s.", name, listed(names))
            if wanted is not None or sheet.height:
                return sheet
    if wanted is None:
        raise ValueError("every sheet is empty")
    raise ValueError(f"no sheet named {wanted!r}; the sheets are {listed(names)}")
