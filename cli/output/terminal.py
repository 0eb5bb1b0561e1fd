"""Results on standard output and messages on standard error. Users' names are never read as markup or escapes."""

from __future__ import annotations

import io
import json
import math
import re
import shutil
import sys
import textwrap
from collections.abc import Mapping
from itertools import product
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from fastsurrogate.reporting.tables import Table

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_IN_ASCII = str.maketrans({"±": "+/-", "²": "^2", "×": "x", "−": "-", "–": "-", "≤": "<=", "≥": ">=", "…": "..."})
# Wider than any table, so that no cell is cut or wrapped.
_UNLIMITED = 1_000_000
_NARROW_CELL = 20


def printable(text: str, stream: TextIO) -> str:
    text = _CONTROL.sub(lambda control: repr(control[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    if encoding.lower().startswith("utf"):
        return text
    return text.translate(_IN_ASCII).encode(encoding, "backslashreplace").decode(encoding)


def say(*lines: str) -> None:
    print(printable("\n".join(lines), sys.stdout), flush=True)


def tell(message: str) -> None:
    print(printable(message, sys.stderr), file=sys.stderr, flush=True)


def data_stream() -> TextIO:
    """Standard output for CSV or code, which is UTF-8 whatever the locale once it goes to a file or a program."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    return sys.stdout


def show_table(table: Table | None) -> None:
    """In a terminal too narrow for it, cells take several lines, or the table is turned."""
    if table is None:
        return
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED
    drawings = []
    for layout, stacked in product([table, table.turned()] if table.turns else [table], (False, True)):
        drawings.append(_lines(layout, stacked))
        if _width(drawings[-1]) <= room:
            break
    say(table.title, *min(drawings, key=_width), *table.notes, "")


def _lines(table: Table, stacked: bool) -> list[str]:
    import rich.table
    from rich.console import Console
    from rich.text import Text

    def text(words: str, interval: str = "") -> Text:
        words = " ".join(words.split())
        if stacked:
            clauses = words.replace(", ", ",\n").splitlines()
            lines = [line for one in clauses for line in textwrap.wrap(one, _NARROW_CELL, break_long_words=False)]
            return Text(printable("\n".join(lines + [interval] * bool(interval)), sys.stdout))
        return Text(printable(f"{words} ({interval})" if interval else words, sys.stdout))

    drawn = rich.table.Table(box=None, padding=(0, 0, 0, 2))
    for column, heading in enumerate(table.header):
        drawn.add_column(text(heading), justify="left" if table.is_text(column) else "right", no_wrap=True)
    for row in table.rows:
        drawn.add_row(*(text(*cell) for cell in row))
    Console(file=(page := io.StringIO()), width=_UNLIMITED, color_system=None, force_jupyter=False).print(drawn)
    return [line.rstrip() for line in page.getvalue().splitlines()]


def _width(lines: list[str]) -> int:
    from rich.cells import cell_len

    return max(map(cell_len, lines))


def show_json(result: object) -> None:
    say(json.dumps(_plain(result), indent=2, allow_nan=False))


def _plain(value: object) -> object:
    """JSON has no NaN, and only text keys."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
