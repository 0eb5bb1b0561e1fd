"""Which of a file's first rows is the header, and which under it hold units."""

import re
from collections import Counter
from itertools import chain
from typing import NamedTuple

from .cells import MISSING

_MOST_UNIT_ROWS = 2
# A unit may start with a digit only as in 1/min.
_MEASUREMENT = re.compile(r"[<>≤≥~≈\s]*[-+−]?[.,]?\d(?!/|0\^)")
_NO_RESULT = re.compile(rf"{MISSING.pattern}|fail(ed)?|broken?|missing|error|none", re.I)
# These only settle doubts; a row of other units is skipped all the same.
_UNIT = re.compile(
    r"[(\[].*[)\]]|[-–—%]+|\S+/\S+|°\S*|[kcmµμunMG]?(m|s|g|N|Pa|Hz|A|V|W|J|[lL]|mol)[²³]?|min|h|rpm|deg|bar|K"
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


def count_unit_rows(rows: list[Row], header: int) -> int:
    """How many rows under the header hold units or types. A run whose numbers are missing is not one of them."""
    numeric = usual([row.numeric for row in rows])
    under = rows[header + 1 : header + 1 + _MOST_UNIT_ROWS]
    for count, row in enumerate(under):
        words = [row.cells[column] for column in row.filled & numeric]
        if not words or any(map(_MEASUREMENT.match, words)):
            return count
        labels = {column: row.cells[column] for column in row.filled - numeric}
        below = rows[header + count + 2 :]
        levels = [text for c, text in labels.items() if any(one.cells[c : c + 1] == [text] for one in below)]
        if all(map(_NO_RESULT.fullmatch, words)):
            is_units = not levels and not "".join(row.cells).strip("-–—")  # No column has a unit.
        else:
            labelled = any(text not in words and not _UNIT.fullmatch(text) for text in labels.values())
            is_units = not labelled and not "".join(levels).strip("-–—")
        if not is_units:
            return count
    return len(under)
