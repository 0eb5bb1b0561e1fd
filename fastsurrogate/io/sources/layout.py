"""Where the table stands in a file's first lines, and how its cells are set apart."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise

from ..cells.spelling import evident_mark, is_number, may_be_thousands, tidy_text
from .header import Row, count_unit_rows, find_header, joined_header, usual

SAMPLE_ROWS = 100
MAX_COLUMNS = 16_384
# Columns aligned with spaces: any gap parts two cells, or only a gap too wide to stand inside a name.
ANY_GAP, WIDE_GAP = "spaces", "wide spaces"
# Of separators that fit equally well, the first is taken.
SEPARATORS = ("\t", ";", ",", "|", WIDE_GAP, ANY_GAP)
_ALIGNED_CELL = {ANY_GAP: re.compile(r'"([^"]*)"|(\S+)'), WIDE_GAP: re.compile(r'"([^"]*)"|(\S+(?: \S+)*)')}


@dataclass(frozen=True)
class Layout:
    """`names` has one entry per cell of a row, empty where the header is.

    The data start after `rows_above` rows, which take `lines_above` lines. `units` are the numbers, from 1, of
    the rows between header and data. `of_levels` are the columns of a long table that repeat a few words, and
    `doubtful` those in which the decimal mark may set off thousands instead.
    """

    separator: str
    decimal: str
    names: list[str]
    rows_above: int
    lines_above: int
    units: list[int]
    of_levels: list[int]
    doubtful: list[int]


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and how many lines have been read by its end."""
    if separator in _ALIGNED_CELL:
        cell = _ALIGNED_CELL[separator]
        for count, line in enumerate(lines, 1):
            plain = separator == ANY_GAP and '"' not in line
            yield line.split() if plain else [quoted or bare for quoted, bare in cell.findall(line)], count
    else:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for cells in reader:
            yield cells, reader.line_num


def find_layout(lines: Sequence[str]) -> Layout:
    """Try each separator, and keep the one under which the rows fit a header and hold the most numbers."""
    text = "".join(lines)
    if not text.strip():
        raise ValueError("the file is empty")
    readings = [
        (separator, _sample(lines, separator))
        for separator in SEPARATORS
        if separator in text or separator == SEPARATORS[0] or (separator in _ALIGNED_CELL and _has_gaps(text))
    ]
    headed = [(separator, rows, find_header(rows)) for separator, rows in readings if rows]
    if not headed:
        raise ValueError("the file holds no table")
    return _described(*max(headed, key=lambda reading: _merit(*reading)))


def layout_of_cells(cells: Sequence[Sequence[float | str | None]]) -> Layout:
    """For a workbook's sheet, whose numbers need no decimal mark unless they are stored as text."""
    texts = (["" if cell is None else "0" if isinstance(cell, float) else str(cell) for cell in row] for row in cells)
    filled = ((number, row) for number, row in enumerate(texts, 1) if any(row))
    rows = [_row(row, number, number, False) for number, row in islice(filled, SAMPLE_ROWS)]
    if not rows:
        raise ValueError("the sheet is empty")
    rows = _above_notes(rows)
    layout = _described("", rows, find_header(rows))
    header = cells[layout.rows_above - len(layout.units) - 1]
    numbered = [str(cell) if isinstance(cell, float) else name for cell, name in zip(header, layout.names, strict=True)]
    return replace(layout, names=numbered, doubtful=[])


def _described(separator: str, rows: list[Row], header: int | None) -> Layout:
    if header is None:
        first = next((row for row in rows if row.numeric), rows[0])
        raise ValueError(f"no header above row {first.number} names its {len(first.cells)} cells; add or correct it")
    cells, header = joined_header(rows, header)
    units = count_unit_rows(rows, header)
    above, body = rows[header + units], rows[header + units + 1 :]
    names = [tidy_text(" ".join(cell.split())) for cell in cells]
    if body and max(body[0].filled) < len(names):
        names += [""] * (_usual_length(body) - len(names))  # Every row may end in a separator that the header lacks.
    if len(names) > MAX_COLUMNS:
        raise ValueError(f"the table has {len(names):,} columns; the limit is {MAX_COLUMNS:,}")
    numbers = [row.cells[column] for row in body for column in row.numeric]
    evident = evident_mark(numbers)
    decimal = evident or ("," if separator == ";" else ".")
    by_column = ([row.cells[column] for row in body if column in row.numeric] for column in range(len(names)))
    doubtful = [] if evident else [c for c, texts in enumerate(by_column) if may_be_thousands(texts, decimal)]
    unit_rows = [row.number for row in rows[header + 1 : header + units + 1]]
    of_levels = _columns_of_levels(body, len(names)) if len(rows) == SAMPLE_ROWS else []
    return Layout(separator, decimal, names, above.number, above.last_line, unit_rows, of_levels, doubtful)


def _columns_of_levels(body: list[Row], width: int) -> list[int]:
    wordy = [column for column in usual([row.filled - row.numeric for row in body]) if column < width]
    return [c for c in wordy if 2 * len({row.cells[c] for row in body if c in row.filled}) < len(body)]


def _has_gaps(text: str) -> bool:
    return " " in text or "\t" in text


def _sample(lines: Sequence[str], separator: str) -> list[Row]:
    rows = []
    try:
        for number, (raw, last_line) in enumerate(split_rows(lines, separator), 1):
            cells = [cell.strip() for cell in raw[: MAX_COLUMNS + 1]]
            if any(cells):
                rows.append(_row(cells, number, last_line, ", " in lines[last_line - 1]))
            if len(rows) == SAMPLE_ROWS:
                break
    except csv.Error:  # A quotation mark that never closes; the rows before it still show the layout.
        pass
    rows = _above_notes(rows)
    if separator == ANY_GAP and rows:
        rows = [_recut(row, rows[-1], lines) for row in rows]
    return rows


def _row(cells: list[str], number: int, last_line: int, spaced: bool) -> Row:
    filled = {column for column, cell in enumerate(cells) if cell}
    return Row(cells, {column for column in filled if is_number(cells[column])}, filled, number, last_line, spaced)


def _above_notes(rows: list[Row]) -> list[Row]:
    """Of the stretches between empty rows, those up to the one with the most numbers, unless more like it follow."""
    stretches = [list(group) for _, group in groupby(enumerate(rows), lambda one: one[1].number - one[0])]
    if len(stretches) < 2:
        return rows
    largest = max(stretches, key=lambda stretch: sum(len(row.numeric) for _, row in stretch))
    last, numeric = largest[-1][0], largest[-1][1].numeric
    return rows[: max(position for position, row in enumerate(rows) if position == last or row.numeric >= numeric) + 1]


def _recut(row: Row, data: Row, lines: Sequence[str]) -> Row:
    """Names that hold spaces, cut as wide gaps or the edges of the data's cells suggest."""
    if row.numeric or len(row.cells) <= len(data.cells):
        return row
    line = re.sub(r"^#(?=\s)", " ", lines[row.last_line - 1])  # As NumPy writes a header.
    words, cells = (list(re.finditer(r"\S+", text)) for text in (line, lines[data.last_line - 1]))
    readings = [line.split(), re.split(r"\s{2,}", line.strip())]
    if {cell.end() for cell in cells} <= {word.end() for word in words} and cells[-1].end() == words[-1].end():
        readings.append([line[a:b].strip() for a, b in pairwise([0, *(cell.end() for cell in cells)])])
    elif {cell.start() for cell in cells} <= {word.start() for word in words}:
        readings.append([line[a:b].strip() for a, b in pairwise([*(cell.start() for cell in cells), len(line)])])
    names = next((names for names in readings if len(names) == len(data.cells)), row.cells)
    return row._replace(cells=names, filled=set(range(len(names))))


def _usual_length(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def _merit(separator: str, rows: list[Row], header: int | None) -> tuple[bool, int, float, bool]:
    body = rows if header is None else rows[header + 1 :]
    numbers = sum(len(row.numeric) for row in body)
    if header is None:
        return False, numbers, False, False
    width = len(rows[header].cells)
    exact = _share([len(row.cells) == width for row in body])
    fits = (exact if separator in _ALIGNED_CELL else _share([max(row.filled) < width for row in body])) >= 0.5
    # Any text fits a single column, which therefore has to hold numbers to count for more than a misfit.
    if width == 1 and not numbers:
        return False, 0, fits, False
    return fits, numbers, exact, width > 1


def _share(truths: list[bool]) -> float:
    return sum(truths) / len(truths) if truths else 1.0
