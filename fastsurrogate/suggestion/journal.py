"""A campaign's finished runs: in memory, and in a CSV file from which it can resume."""

import csv
import io
import math
import os
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd

from .._settings import listed
from ..data.factors import Factors
from ..io.writing import write_table

FAILED, NOTE = "failed", "note"

Run = dict[str, object]


class Journal:
    """`runs` has each run by its number. Any thread may add one, and it is on the disk when `add` returns."""

    def __init__(self, factors: Factors, path: str | os.PathLike[str] | None) -> None:
        self.inputs, self.path = factors.names, None if path is None else Path(path).expanduser()
        if taken := [name for name in self.inputs if name in (FAILED, NOTE)]:
            raise ValueError(f"an input cannot be named {listed(taken)}, which is a column of a campaign's table")
        if self.path is not None and self.path.suffix.lower() in (".tsv", ".xlsx"):
            raise ValueError(f"path must be a CSV file, not {self.path}")
        self.runs: dict[int, Run] = dict(enumerate(_read(self.path, factors))) if self.path else {}
        self.responses = [name for name in self.runs.get(0, ()) if name not in (*self.inputs, FAILED, NOTE)]
        self._lock = threading.RLock()
        self.rewrite()  # A path that cannot be written is found out before any run is paid for.

    def add(self, number: int, run: Run) -> None:
        with self._lock:
            self.runs[number], columns = run, self._columns()
            if added := [name for name in run if name not in columns]:
                self.responses += added
                self.rewrite()
            elif self.path is not None:
                line = _text(self._written([run])).removeprefix(_text(self._written([])))
                self._append(line)

    def rewrite(self) -> None:
        """Replace the file, in one step."""
        with self._lock:
            if self.path is not None:
                write_table(self._written(self.ordered()), self.path)
                self._append("")

    def ordered(self) -> list[Run]:
        with self._lock:
            return [self.runs[number] for number in sorted(self.runs)]

    def table(self) -> pd.DataFrame:
        with self._lock:
            return pd.DataFrame(self.ordered(), columns=self._columns())

    def _written(self, runs: list[Run]) -> pd.DataFrame:
        """With a word where a failed run has no reading, since an empty cell stands for a run under way."""
        words = [{name: FAILED for name in self.responses if run[FAILED] and _is_gap(run.get(name))} for run in runs]
        return pd.DataFrame([run | own for run, own in zip(runs, words, strict=True)], columns=self._columns())

    def _columns(self) -> list[str]:
        return [*self.inputs, *self.responses, FAILED, NOTE]

    def _append(self, text: str) -> None:
        assert self.path is not None
        with self.path.open("ab") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())


def _is_gap(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _text(table: pd.DataFrame) -> str:
    write_table(table, text := io.StringIO())
    return text.getvalue()


def _read(path: Path, factors: Factors) -> list[Run]:
    """Every row as it was written. `read_table` would tidy them, and might take one for a summary."""
    text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
    header, *rows = [row for row in csv.reader(io.StringIO(text)) if row] or [[]]
    header = [name.removeprefix("'") for name in header]
    if header and (lacking := [name for name in factors.names if name not in header]):
        raise ValueError(f"{path} has no column {listed(lacking)}, so it is not this campaign's; choose another path")
    if rows and len(rows[-1]) < len(header) and not text.endswith("\n"):
        rows.pop()  # The machine stopped in the middle of this line.
    levels = {name: {str(level): level for level in levels} for name, levels in factors.levels.items()}
    runs = []
    for number, row in enumerate(rows, 2):
        if len(row) != len(header):
            raise ValueError(f"row {number} of {path} has {len(row)} cells, but there are {len(header)} columns")
        run = {name: _value(cell, levels.get(name)) for name, cell in zip(header, row, strict=True)}
        has_failed = run.get(FAILED) is True
        gaps = [name for name in header if has_failed and run[name] == FAILED and name not in factors.names]
        runs.append(run | dict.fromkeys(gaps, math.nan) | {FAILED: has_failed})
    return runs


def _value(cell: str, levels: Mapping[str, object] | None) -> object:
    """`write_table` puts an apostrophe before text that looks like anything else. 007 is a label too."""
    if levels is not None or re.match(r"'|0\d+$", cell):
        text = cell.removeprefix("'")
        return (levels or {}).get(text, text)
    for kind in (int, float):
        with suppress(ValueError):
            return kind(cell)
    return {"": math.nan, "true": True, "false": False}.get(cell.casefold(), cell)
