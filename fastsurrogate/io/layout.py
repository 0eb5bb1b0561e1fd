"""Where the table stands in a file's first lines, and how its cells are set apart."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .cells import evident_mark, is_number, tidy_text
from .header import Row, count_unit_rows, find_header, usual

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
    the rows between header and data. `of_levels` are the columns of a long table that repeat a few words.
    """

    separator: str
    decimal: str
    names: list[str]
    rows_above: int
    lines_above: int
    units: list[int]
    of_levels: list[int]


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


def find_layout(lines: Sequence[str], separators: Sequence[str] = SEPARATORS) -> Layout:
    """Try each separator, and keep the one under which the rows fit a header and hold the most numbers."""
    text = "".join(lines)
    if not text.strip():
        raise ValueError("the file is empty")
    readings = [
        (separator, _sample(lines, separator))
        for separator in separators
        if separator in text or separator == separators[0] or (separator in _ALIGNED_CELL and _has_gaps(text))
    ]
    headed = [(separator, rows, find_header(rows)) for separator, rows in readings if rows]
    if not headed:
        raise ValueError("the file holds no table")
    separator, rows, header = max(headed, key=lambda reading: _merit(*reading))
    if header is None:
        first = next((row for row in rows if row.numeric), rows[0])
        raise ValueError(f"no header above row {first.number} names its {len(first.cells)} cells; add or correct it")
    units = count_unit_rows(rows, header)
    above, body = rows[header + units], rows[header + units + 1 :]
    names = [tidy_text(" ".join(cell.split())) for cell in rows[header].cells]
    if body and max(body[0].filled) < len(names):
        names += [""] * (_usual_length(body) - len(names))  # Every row may end in a separator that the header lacks.
    if len(names) > MAX_COLUMNS:
        raise ValueError(f"the table has {len(names):,} columns; the limit is {MAX_COLUMNS:,}")
    numbers = [row.cells[column] for row in body for column in row.numeric]
    decimal = evident_mark(numbers) or ("," if separator == ";" else ".")
    unit_rows = [row.number for row in rows[header + 1 : header + units + 1]]
    of_levels = _columns_of_levels(body, len(names)) if len(rows) == SAMPLE_ROWS else []
    return Layout(separator, decimal, names, above.number, above.last_line, unit_rows, of_levels)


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
            if filled := {column for column, cell in enumerate(cells) if cell}:
                numeric = {column for column in filled if is_number(cells[column])}
                rows.append(Row(cells, numeric, filled, number, last_line, ", " in lines[last_line - 1]))
            if len(rows) == SAMPLE_ROWS:
                break
    except csv.Error:  # A quotation mark that never closes; the rows before it still show the layout.
        pass
    if separator == ANY_GAP and rows:
        rows = [_recut(row, rows[-1], lines) for row in rows]
    return rows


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
