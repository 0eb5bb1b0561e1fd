"""Where the table stands in a file's first lines, and how its cells are set apart."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from .cells import MISSING, evident_mark, is_number, tidy_text

SAMPLE_ROWS = 100
MAX_COLUMNS = 16_384
# Columns aligned with spaces: any gap parts two cells, or only a gap too wide to stand inside a name.
ANY_GAP, WIDE_GAP = "spaces", "wide spaces"
# Of separators that fit equally well, the first is taken.
SEPARATORS = ("\t", ";", ",", "|", WIDE_GAP, ANY_GAP)
_ALIGNED_CELL = {ANY_GAP: re.compile(r'"([^"]*)"|(\S+)'), WIDE_GAP: re.compile(r'"([^"]*)"|(\S+(?: \S+)*)')}
# A unit may start with a digit only as in 1/min.
_MEASUREMENT = re.compile(r"[<>≤≥~≈\s]*[-+−]?[.,]?\d(?!/|0\^)")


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


class _Row(NamedTuple):
    cells: list[str]
    numeric: set[int]
    filled: set[int]
    number: int
    last_line: int
    spaced: bool


def split_rows(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], int]]:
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
    headed = [(separator, rows, _header(rows)) for separator, rows in readings if rows]
    if not headed:
        raise ValueError("the file holds no table")
    separator, rows, header = max(headed, key=lambda reading: _merit(*reading))
    if header is None:
        first = next((row for row in rows if row.numeric), rows[0])
        raise ValueError(f"no header above row {first.number} names its {len(first.cells)} cells; add or correct it")
    units = _units(rows, header)
    above, body = rows[header + units], rows[header + units + 1 :]
    names = [tidy_text(" ".join(cell.split())) for cell in rows[header].cells]
    if body and all(max(row.filled) < len(names) for row in body[:1]):
        names += [""] * (_usual_length(body) - len(names))  # Every row may end in a separator that the header lacks.
    if len(names) > MAX_COLUMNS:
        raise ValueError(f"the table has {len(names):,} columns; the limit is {MAX_COLUMNS:,}")
    numbers = [row.cells[column] for row in body for column in row.numeric]
    decimal = evident_mark(numbers) or ("," if separator == ";" and "," in "".join(numbers) else ".")
    unit_rows = [row.number for row in rows[header + 1 : header + units + 1]]
    of_levels = _columns_of_levels(body, len(names)) if len(rows) == SAMPLE_ROWS else []
    return Layout(separator, decimal, names, above.number, above.last_line, unit_rows, of_levels)


def _columns_of_levels(body: list[_Row], width: int) -> list[int]:
    wordy = [column for column in _usual([row.filled - row.numeric for row in body]) if column < width]
    return [c for c in wordy if 2 * len({row.cells[c] for row in body if c in row.filled}) < len(body)]


def _has_gaps(text: str) -> bool:
    return " " in text or "\t" in text


def _sample(lines: Sequence[str], separator: str) -> list[_Row]:
    rows = []
    try:
        for number, (raw, last_line) in enumerate(split_rows(lines, separator), 1):
            cells = [cell.strip() for cell in raw[: MAX_COLUMNS + 1]]
            if filled := {column for column, cell in enumerate(cells) if cell}:
                numeric = {column for column in filled if is_number(cells[column])}
                rows.append(_Row(cells, numeric, filled, number, last_line, ", " in lines[last_line - 1]))
            if len(rows) == SAMPLE_ROWS:
                break
    except csv.Error:  # A quotation mark that never closes; the rows before it still show the layout.
        pass
    return rows


def _usual(column_sets: list[set[int]]) -> set[int]:
    """The columns that are in at least half of the later rows' sets, which no title reaches."""
    later = column_sets[len(column_sets) // 2 :]
    counts = Counter(chain.from_iterable(later))
    return {column for column, count in counts.items() if 2 * count >= len(later)}


def _usual_length(rows: list[_Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def _header(rows: list[_Row]) -> int | None:
    """Of the rows above the first row of numbers, the one that gives the most columns a name of their own."""
    if len(rows) == 1:
        return None if rows[0].numeric == rows[0].filled else 0
    numeric, used = _usual([row.numeric for row in rows]), _usual([row.filled for row in rows])
    if len(rows[0].cells) > 1 and rows[0].cells == [str(column) for column in range(len(rows[0].cells))]:
        return 0  # pandas numbers the columns of a table that has no names.
    candidates = []
    for position, row in enumerate(rows):
        if 2 * len(row.numeric & numeric) > len(numeric) and row.filled & numeric <= row.numeric:
            break
        if 2 * len(row.filled & used) > len(used) or row.filled >= used - {0} > set():
            candidates.append(position)
    if not numeric:  # Nothing tells names from levels, so the first full row is the header.
        return next((one for one in candidates if rows[one].filled >= used - {0}), next(iter(candidates), None))

    def merit(position: int) -> tuple[int, bool, int]:
        row = rows[position]
        names = {row.cells[column] for column in row.filled & used - row.numeric}
        # A title can have as many commas as the header, but it has spaces after them or an empty row below.
        return len(names), row.spaced <= rows[-1].spaced, row.number - position

    return max(candidates, key=merit, default=None)


def _merit(separator: str, rows: list[_Row], header: int | None) -> tuple[bool, int, float, bool]:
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


def _units(rows: list[_Row], header: int) -> int:
    """How many rows under the header hold units or types. A run whose numbers are missing is not one of them."""
    numeric = _usual([row.numeric for row in rows])
    for count, row in enumerate(islice(rows, header + 1, None)):
        dashes = {column for column in row.filled if not row.cells[column].strip("-–—")}
        words = [row.cells[column] for column in row.filled & numeric]
        below = rows[header + count + 2 :]
        levels = {c for one in below for c in row.filled & one.filled - numeric if one.cells[c] == row.cells[c]}
        if dashes == row.filled and words and not levels:  # No column has a unit.
            continue
        if all(map(MISSING.fullmatch, words)) or any(map(_MEASUREMENT.match, words)) or levels - dashes:
            return count
    return 0
