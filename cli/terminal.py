"""Results on standard output and messages on standard error. Users' names are never read as markup or escapes."""

from __future__ import annotations

import io
import json
import math
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_IN_ASCII = str.maketrans({"±": "+/-", "²": "^2", "×": "x", "−": "-", "–": "-", "≤": "<=", "≥": ">=", "…": "..."})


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


def show_table(title: str, columns: Sequence[tuple[str, Sequence[str]]], labels: int = 1, turn: bool = False) -> None:
    """The first `labels` columns are set flush left. With `turn`, a table too wide for the terminal is transposed."""
    from rich.cells import cell_len

    def lines(grid: Sequence[Sequence[str]], left: int) -> list[str]:
        padded = []
        for place, cells in enumerate(grid):
            width = max(map(cell_len, cells))
            gaps = [(cell, " " * (width - cell_len(cell))) for cell in cells]
            padded.append([cell + gap if place < left else gap + cell for cell, gap in gaps])
        return [("  " + "  ".join(row)).rstrip() for row in zip(*padded, strict=True)]

    grid = [[printable(" ".join(cell.split()), sys.stdout) for cell in (name, *cells)] for name, cells in columns]
    shown = lines(grid, labels)
    if turn and sys.stdout.isatty() and cell_len(shown[0]) > shutil.get_terminal_size().columns:
        shown = min(shown, lines(list(zip(*grid, strict=True)), 1), key=lambda table: cell_len(table[0]))
    say(title, *shown, "")


def figures(values: Iterable[Any], spec: str = ".4g") -> list[str]:
    """Numbers in the format `spec`, without an exponent where that is no longer; empty cells for NaN."""

    def figure(value: Any) -> str:
        if not isinstance(value, float):
            return str(value)
        text = "" if math.isnan(value) else format(value, spec).removesuffix(".")
        return f"{float(text):.0f}" if "e+0" in text else text

    return [figure(value) for value in values]


def telling_digits(column: pd.Series, digits: int = 4) -> str:
    """A format with more than `digits` digits where the values share their first ones, as under a large offset."""
    if column.dtype.kind != "f" or not (spread := column.max() - column.min()) > 0:
        return ".7g"
    shared = int(math.log10(column.abs().max() / spread))
    return f"#.{min(digits + max(shared, 0), 15)}g"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show_json(result: Any) -> None:
    say(json.dumps(_plain(result), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    """JSON has no NaN, and only text keys."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
