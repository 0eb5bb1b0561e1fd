"""Tables whose numbers are already text, so that every medium shows the same figures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

# The headings and formats of an analysis of variance.
ANOVA = {
    "df": ("df", ".0f"),
    "sum_sq": ("sum of squares", ".4g"),
    "mean_sq": ("mean square", ".4g"),
    "F": ("F", ".2f"),
    "p": ("p", ".3f"),
    "contribution": ("contribution, %", ".1f"),
}


class Cell(NamedTuple):
    """A value, and the 95% interval that goes with it if there is one."""

    text: str
    interval: str = ""


@dataclass(frozen=True)
class Table:
    """The first `labels` columns name the rows, and the last `remarks` hold sentences. `notes` explain the table.

    A table that `turns` reads as well with its rows as columns, should it be too wide.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 1
    remarks: int = 0
    notes: Sequence[str] = ()
    turns: bool = False

    def turned(self) -> "Table":
        header, *rows = zip(map(Cell, self.header), *self.rows, strict=True)
        return replace(self, header=[cell.text for cell in header], rows=rows, labels=1, remarks=0)

    def is_text(self, column: int) -> bool:
        return not self.labels <= column < len(self.header) - self.remarks


Columns = Sequence[tuple[str, Sequence[str | Cell]]]


def table_of(
    title: str, columns: Columns, labels: int = 1, remarks: int = 0, notes: Sequence[str] = (), turns: bool = False
) -> Table:
    """From each column's heading and cells."""
    cells = [[Cell(cell) if isinstance(cell, str) else cell for cell in column] for _, column in columns]
    return Table(title, [name for name, _ in columns], list(zip(*cells, strict=True)), labels, remarks, notes, turns)


def figures(values: Iterable[object], spec: str = ".10g") -> list[str]:
    """Numbers in the format `spec`, without an exponent where that is no longer; empty cells for NaN."""

    def figure(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        text = "" if math.isnan(value) else format(value, spec).removesuffix(".")
        return f"{float(text):.0f}" if "e+0" in text else text

    return [figure(value) for value in values]


def formatted(frame: Mapping[str, Iterable[object]], shown: Mapping[str, tuple[str, str]]) -> Columns:
    """Those of a frame's columns that are `shown`, each with a heading and a format, and that hold anything."""
    columns = [(heading, figures(frame[name], spec)) for name, (heading, spec) in shown.items() if name in frame]
    return [(heading, cells) for heading, cells in columns if any(cells)]
