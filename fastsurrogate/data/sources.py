"""A text file or a workbook's sheet as a stream of text."""

import csv
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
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
_SAMPLE_BYTES = 1 << 22


@contextmanager
def opened(path: Path, sheet: str | int | None, whole: bool) -> Iterator[TextIO]:
    """The text, with every line end as "\\n". Unless it is read `whole`, its start decides the encoding."""
    if path.suffix.lower() in WORKBOOKS:
        yield _sheet_text(path, sheet)
        return
    if sheet is not None:
        raise ValueError(f"sheet {sheet!r} was asked for, but only a workbook has sheets")
    import charset_normalizer

    with path.open("rb") as file:
        source = io.BytesIO(file.read()) if whole or not file.seekable() else file
        sample = source.getvalue() if isinstance(source, io.BytesIO) else _start_of(source)
        match = charset_normalizer.from_bytes(sample, **_DECODING).best()
        if match is None:
            raise ValueError("this is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8 or as .xlsx")
        with io.TextIOWrapper(source, match.encoding) as text:
            yield text


def _start_of(file: io.BufferedReader) -> bytes:
    start = file.read(_SAMPLE_BYTES)
    file.seek(0)
    end = len(start)
    if end == _SAMPLE_BYTES:  # Do not cut a character in two.
        end = next((end for end in range(end - 4, 0, -4) if start[end] < 128), end)
    return start[:end]


def _sheet_text(path: Path, sheet: str | int | None) -> TextIO:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        rows = _chosen_sheet(book, sheet).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(f"this is not a workbook that can be read ({error})") from None
    text = io.StringIO(newline=None)
    csv.writer(text).writerows(
        [int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell for cell in row]
        for row in rows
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
