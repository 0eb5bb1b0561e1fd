"""Which of a file's first rows is the header, and which under it hold units."""

import re
from collections import Counter
from itertools import chain, zip_longest
from typing import NamedTuple

from ..cells.spelling import MISSING, UNIT

_MOST_UNIT_ROWS = 2
# A unit may start with a digit only as in 1/min.
_MEASUREMENT = re.compile(r"[<>≤≥~≈\s]*[-+−]?[.,]?\d(?!/|0\^)")
# These only settle doubts; a row of other units is skipped all the same.
_UNIT = re.compile(
    rf"[(\[].*[)\]]|[-–—%]+|L|{UNIT.pattern}"
    r"|(?i:units?|type|text|str(ing)?|name|levels?|none|n/?a|object|factor|categor\w+)"
)


class Row(NamedTuple):
    """A row that is not empty: its cells, which of them are `numeric` and `filled`, and its `number` from 1."""

    cells: list[str]
    numeric: set[int]
    filled: set[int]
    number: int
    last_line: int
    spaced: bool


def usual(column_sets: list[set[int]]) -> set[int]:
    """The columns that are in at least half of the later rows' sets, which no title reaches."""
    later = column_sets[len(column_sets) // 2 :]
    counts = Counter(chain.from_iterable(later))
    return {column for column, count in counts.items() if 2 * count >= len(later)}


def find_header(rows: list[Row]) -> int | None:
    """Of the rows above the first row of numbers, the one that gives the most columns a name of their own."""
    if len(rows) == 1:
        return None if rows[0].numeric == rows[0].filled else 0
    numeric, used = usual([row.numeric for row in rows]), usual([row.filled for row in rows])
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

    def merit(position: int) -> tuple[bool, int, bool, int]:
        row = rows[position]
        names = {row.cells[column] for column in row.filled & used - row.numeric}
        under_names = position - 1 in candidates and rows[position - 1].number == row.number - 1
        units = under_names and all(map(_UNIT.fullmatch, names))
        # A title can have as many commas as the header, but it has spaces after them or an empty row below.
        title = row.spaced > rows[-1].spaced or row.cells[0].endswith(":")
        return not units, len(names), not title, row.number - position

    return max(candidates, key=merit, default=None)


def joined_header(rows: list[Row], header: int) -> tuple[list[str], int]:
    """The names, and the header's last row. Under a group's name, a second row may hold names that the first lacks."""
    used, names = usual([row.filled for row in rows]), rows[header].cells
    for upper in (header - 1, header):
        if not used - rows[header].filled - {0} or not 0 <= upper < len(rows) - 2:
            continue
        top, bottom = rows[upper : upper + 2]
        # Numbers may count replicates under a response's name. Then the first column has none.
        are_names = not bottom.numeric or (min(used) not in bottom.numeric and bottom.cells[min(bottom.numeric)] == "1")
        if are_names and bottom.number == top.number + 1 and used <= top.filled | bottom.filled:
            return _joined(top.cells, bottom.cells), upper + 1
    return names, header


def _joined(top: list[str], bottom: list[str]) -> list[str]:
    """The lower name, after its group's where it says too little alone."""
    names, group, counts = [], "", Counter(bottom)
    for above, below in zip_longest(top, bottom, fillvalue=""):
        group = above or group
        if not below or above == below or (above and _UNIT.fullmatch(below)):
            names.append(above)
        else:
            names.append(f"{group} {below}" if counts[below] > 1 or below.isdecimal() else below)
    return names


def count_unit_rows(rows: list[Row], header: int) -> int:
    """How many rows under the header hold units or types. A run whose numbers are missing is not one of them."""
    numeric = usual([row.numeric for row in rows])
    under = rows[header + 1 : header + 1 + _MOST_UNIT_ROWS]
    for count, row in enumerate(under):
        # A name that was merged down over the units stands in both rows.
        own = {
            column for column in row.filled if row.cells[column : column + 1] != rows[header].cells[column : column + 1]
        }
        words = [row.cells[column] for column in own & numeric]
        if not words or any(map(_MEASUREMENT.match, words)):
            return count
        labels = {column: row.cells[column] for column in own - numeric}
        below = rows[header + count + 2 :]
        levels = [text for c, text in labels.items() if any(one.cells[c : c + 1] == [text] for one in below)]
        if all(map(MISSING.fullmatch, words)):
            is_units = not levels and not "".join(row.cells).strip("-–—")  # No column has a unit.
        else:
            labelled = any(text not in words and not _UNIT.fullmatch(text) for text in labels.values())
            is_units = not labelled and not "".join(levels).strip("-–—")
        if not is_units:
            return count
    return len(under)
