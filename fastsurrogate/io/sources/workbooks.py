"""A workbook's sheet as rows of cells: numbers as numbers, and all else as text."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ..._settings import listed
from ...notices import Notice, announce
from ..escaping import escape

Cell = float | str | None
MAX_SHEET_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 2**30
# The address of a cell that holds something; one that has only a format closes at once.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]+)(\d+)"[^>/]*>')


def sheet_cells(path: Path, wanted: str | int | None) -> tuple[str, list[list[Cell]]]:
    """The wanted sheet's name and cells, from A1 on. By default it is the first visible one with a table of numbers."""
    try:
        _check_unpacked_size(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        if wanted is not None:
            name = _named(book.sheet_names, wanted)
            return name, _cells(book, name, path)
        return _first_table(book, path)
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError) as error:
        raise ValueError(f"this is not a workbook that can be read ({error})") from None


def _named(names: list[str], wanted: str | int) -> str:
    for position, name in enumerate(names):
        if wanted == position or (isinstance(wanted, str) and wanted.casefold() == name.casefold()):
            return name
    raise ValueError(f"no sheet named {wanted!r}; the sheets are {listed(names)}")


def _first_table(book: CalamineWorkbook, path: Path) -> tuple[str, list[list[Cell]]]:
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    names, chosen = [one.name for one in book.sheets_metadata if (one.typ, one.visible) == shown], None
    for name in names:
        cells = _cells(book, name, path)
        if sum(sum(isinstance(cell, int | float) for cell in row) > 1 for row in cells[:1000]) > 1:
            chosen = name, cells
            break
        chosen = chosen or ((name, cells) if cells else None)
    if chosen is None:
        raise ValueError(f"every visible sheet is empty; the sheets are {listed(book.sheet_names)}")
    if len(book.sheet_names) > 1:
        announce(Notice("chosen-sheet", f"Reading sheet {chosen[0]!r} of {listed(book.sheet_names)}."))
    return chosen


def _cells(book: CalamineWorkbook, name: str, path: Path) -> list[list[Cell]]:
    is_xml = path.suffix.lower() in (".xlsx", ".xlsm")
    if is_xml:
        _check_size(*_reach(path, name))
    sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    _check_size(*(last + 1 for last in sheet.end or (0, 0)))
    rows = [list(map(_plain, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if path.suffix.lower() != ".ods" else ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _plain(cell: object) -> Cell:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if type(cell) is int:
        return cell
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    text = cell.value if isinstance(cell, CellError) else str(cell).strip()
    return escape(text) if re.fullmatch(r"0\d+", text) else text or None  # A code such as 007 is no number.


def _check_size(height: int, width: int) -> None:
    if height * width > MAX_SHEET_CELLS:
        raise ValueError(
            f"the sheet reaches row {height:,} and column {width:,}, and the limit is {MAX_SHEET_CELLS:,} cells; "
            "delete stray cells, or save it as CSV"
        )


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist() if re.search(r"\.(xml|bin)$", part.filename))
        if size > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES >> 20
            raise ValueError(f"it unpacks to {size >> 20:,} MiB, and the limit is {limit:,}; save the sheet as CSV")


def _reach(path: Path, name: str) -> tuple[int, int]:
    """The last filled row and column. Loading a sheet makes room for every cell up to them, so this comes first."""
    height, last = 0, b""
    for addresses in map(_FILLED_CELL.findall, _sheet_xml(path, name)):
        height = max([height, *(int(row) for _, row in addresses[-1:])])
        last = max({last, *(column for column, _ in addresses)}, key=lambda letters: (len(letters), letters))
    return height, sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last)))


def _sheet_xml(path: Path, name: str) -> Iterator[bytes]:
    """In pieces that end between two tags."""
    with zipfile.ZipFile(path) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = {one.get("name"): value for one in sheets for key, value in one.items() if key.endswith("}id")}
        parts = {
            one.get("Id"): one.attrib["Target"]
            for one in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        }
        with archive.open(str(PurePosixPath("/xl", parts[links[name]]))[1:]) as file:
            rest = b""
            while piece := file.read(1 << 22):
                text, _, tail = (rest + piece).rpartition(b"<")
                rest = b"<" + tail[:1000]
                yield text
