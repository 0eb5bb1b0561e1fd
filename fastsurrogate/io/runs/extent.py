"""Where the runs end, and which rows among them are headings or summaries."""

import numpy as np
import pandas as pd

from ..._arrays import Bools
from ..._settings import listed
from ...notices import Notice
from ..cells.columns import Cells
from ..cells.spelling import ERROR
from .oddities import numbers_in
from .summaries import find_summaries


def not_runs(columns: list[Cells], names: list[str], raw: pd.DataFrame, source: str) -> tuple[Bools, list[Notice]]:
    """A mask of the other rows, and notices that name them.

    `raw` is indexed by the file's rows. Its cells are not interpreted, so it still has the words for missing readings.
    """
    others, notices, rows = np.zeros(len(raw), dtype=bool), [], raw.index
    prose = _Prose(columns, names, raw)
    headings, end = prose.headings_and_end()
    others[end:] = others[headings] = True
    kept = np.flatnonzero(~others)
    summaries = (
        find_summaries([one[kept] for one in columns], rows[kept]) if others.any() else find_summaries(columns, rows)
    )
    found = kept[list(summaries.rows)].tolist()
    if summaries.remarks and not prose.is_error(first := int(kept[summaries.remarks[0]])):
        end = first
    others[end:] = others[found] = True
    if end < len(raw):
        last = rows[np.flatnonzero(~others).max(initial=0)]
        text = f"The runs of {source} end at row {last}. What stands from row {rows[end]} on is left out."
        notices.append(Notice("notes-below", text, warns=True))
    if headings:
        notices.append(Notice("heading-rows", f"{_rows(rows[headings], source)} left out as a heading or a note."))
    if found:
        kinds = ", ".join(dict.fromkeys(summaries.rows.values()))
        notices.append(Notice("summary-rows", f"{_rows(rows[found], source)} left out as a summary of runs ({kinds})."))
    for row in rows[kept[summaries.doubtful]]:
        text = f"Row {row} of {source} is taken as a run, but may be a summary of the runs above it."
        notices.append(Notice("possible-summary", f"{text} Delete it if it is no run.", warns=True))
    return others, notices


def _rows(rows: pd.Index, source: str) -> str:
    return f"Row {rows[0]} of {source} is" if len(rows) == 1 else f"Rows {listed(rows.tolist(), 10)} of {source} are"


class _Prose:
    """The rows that have no number. Only these can be headings, or start the notes or the table below."""

    def __init__(self, columns: list[Cells], names: list[str], raw: pd.DataFrame) -> None:
        self._columns, self._names, self._raw = columns, names, raw
        self._numeric, self._levels = list[Cells](), list[Cells]()
        for cells in columns:
            (self._levels if np.isnan(numbers_in(cells[:100])).all() else self._numeric).append(cells)
        wordy = np.arange(len(raw) if self._numeric and len(columns) > 1 else 0)
        for cells in sorted(self._numeric, key=lambda cells: cells.dtype == object):
            wordy = wordy[np.isnan(numbers_in(cells[wordy]))]
        self._wordy = dict.fromkeys(wordy.tolist())

    def headings_and_end(self) -> tuple[list[int], int]:
        """The positions of headings among the runs, and that of the first row past them."""
        headings = list[int]()
        for position in self._wordy:
            is_units = position - 1 in headings[-1:] and self._repeats_header(position - 1)
            is_heading = self._repeats_header(position) or self._is_remark(position) or is_units
            if self._starts_notes(position, is_heading):
                return headings, position
            if is_heading:
                headings.append(position)
        return headings, len(self._raw)

    def is_error(self, position: int) -> bool:
        """Whether the row starts with a spreadsheet's error, and so may be a run whose source is lost."""
        return bool(ERROR.fullmatch(self._typed(position)[0]))

    def _starts_notes(self, position: int, is_heading: bool) -> bool:
        if position == 0:
            return False
        if is_heading:
            return self._stands_apart(position) and not self._is_run(position + 1) and position + 1 not in self._wordy
        if not self._has_stray_text(position) or self._has_known_level(position):
            return False
        below = range(position + 1, len(self._raw))
        return self._stands_apart(position) or (bool(below) and not any(map(self._is_run, below)))

    def _has_known_level(self, position: int) -> bool:
        return any((cells[:position] == cells[position]).any() for cells in self._levels)

    def _typed(self, position: int) -> list[str]:
        return ["" if pd.isna(cell) else str(cell).strip() for cell in self._raw.iloc[position]]

    def _repeats_header(self, position: int) -> bool:
        return all(cell in ("", name) for cell, name in zip(self._typed(position), self._names, strict=True))

    def _is_remark(self, position: int) -> bool:
        """A level with nothing beside it is a run with little filled in, unless it is new and reads as a note."""
        if sum(map(bool, self._typed(position))) != 1:
            return False
        apart = self._stands_apart(position)
        return self._has_stray_text(position) or any(
            (apart or " " in str(cells[position])) and (cells == cells[position]).sum() == 1 for cells in self._columns
        )

    def _stands_apart(self, position: int) -> bool:
        """Whether an empty row lies between this one and the last with a number."""
        rows = self._raw.index
        while position > 0 and rows[position] == rows[position - 1] + 1:
            position -= 1
            if position not in self._wordy:
                return False
        return position > 0

    def _has_stray_text(self, position: int) -> bool:
        return any(isinstance(cells[position], str) for cells in self._numeric)

    def _is_run(self, position: int) -> bool:
        """Whether the row has numbers in most columns of numbers, and words in none."""
        if position == len(self._raw) or self._has_stray_text(position):
            return False
        return 2 * sum(not pd.isna(cells[position]) for cells in self._numeric) >= len(self._numeric)
