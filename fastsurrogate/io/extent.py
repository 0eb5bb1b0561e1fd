"""Which rows under the header are runs: not summaries, headings, notes or another table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._arrays import Bools
from .._settings import listed
from ..notices import Notice
from .summaries import find_summaries


def not_runs(table: pd.DataFrame, raw: pd.DataFrame, source: str) -> tuple[Bools, list[Notice]]:
    """A mask of the other rows, and notices that name them. Both tables are indexed by the file's rows.

    `raw` has the cells before they were interpreted, and so still has the words for missing readings.
    """
    others, notices, rows = np.zeros(len(table), dtype=bool), [], table.index
    prose, end = _prose(table, raw)
    if end < len(table):
        others[end:] = True
        text = f"The runs of {source} end at row {rows[end - 1]}. What stands from row {rows[end]} on is left out."
        notices.append(Notice("notes-below", text, warns=True))
    if prose:
        others[prose] = True
        notices.append(Notice("heading-rows", f"{_rows(rows[prose], source)} left out as a heading or a note."))
    kept = np.flatnonzero(~others)
    summaries = find_summaries(table.iloc[kept] if others.any() else table)
    if found := kept[list(summaries.rows)].tolist():
        others[found], kinds = True, ", ".join(dict.fromkeys(summaries.rows.values()))
        notices.append(Notice("summary-rows", f"{_rows(rows[found], source)} left out as a summary of runs ({kinds})."))
    for row in rows[kept[summaries.doubtful]]:
        text = f"Row {row} of {source} is taken as a run, but its numbers also summarise the runs above it."
        notices.append(Notice("possible-summary", f"{text} Delete it if it is no run.", warns=True))
    return others, notices


def _rows(rows: pd.Index, source: str) -> str:
    return f"Row {rows[0]} of {source} is" if len(rows) == 1 else f"Rows {listed(rows.tolist(), 10)} of {source} are"


def _prose(table: pd.DataFrame, raw: pd.DataFrame) -> tuple[list[int], int]:
    """The positions of headings among the runs, and where the runs end. Only a row with no number can be either."""
    wordy = np.arange(len(table))
    columns = sorted((column for _, column in table.items()), key=lambda column: column.dtype.kind not in "iuf")
    numeric = [column for column in columns if _is_numeric(column)]
    for column in numeric:
        wordy = wordy[~_holds_number(np.asarray(column.array)[wordy])]
    names, rows, headings = [str(name) for name in table.columns], table.index.to_numpy(), list[int]()
    for position in wordy.tolist() if numeric and table.shape[1] > 1 else ():
        cells = ["" if pd.isna(cell) else str(cell).strip() for cell in raw.iloc[position]]
        stray = any(isinstance(column.iloc[position], str) for column in numeric)
        apart = position > 0 and rows[position] > rows[position - 1] + 1
        lone = sum(map(bool, cells)) == 1 and (stray or _is_phrase(table, position, apart))
        if all(cell in ("", name) for cell, name in zip(cells, names, strict=True)) or lone:
            if apart and not _runs_follow(numeric, position, wordy.tolist()):
                return headings, position
            headings.append(position)
        elif apart and stray:
            return headings, position
    return headings, len(table)


def _is_numeric(column: pd.Series) -> bool:
    if column.dtype == object:
        return bool(_holds_number(column.to_numpy()[:100]).any())
    return column.dtype.kind in "iuf" and not pd.isna(column.values).all()


def _holds_number(cells: np.ndarray) -> Bools:
    if cells.dtype == object:
        return np.array([type(cell) in (int, float) and cell == cell for cell in cells], dtype=bool)
    return ~np.isnan(cells)


def _is_phrase(table: pd.DataFrame, position: int, apart: bool) -> bool:
    """A level with nothing beside it is a run of which little was filled in, unless it is new and reads as a note."""
    return any(
        (apart or " " in str(column.iloc[position])) and (column == column.iloc[position]).sum() == 1
        for _, column in table.items()
    )


def _runs_follow(numeric: Sequence[pd.Series], position: int, wordy: list[int]) -> bool:
    """Whether the row under a heading has numbers in most columns of numbers, and words in none."""
    below = position + 1
    if below == len(numeric[0]) or below in wordy:
        return below < len(numeric[0])  # The next row without a number is judged in its turn.
    cells = np.array([column.iloc[below] for column in numeric], dtype=object)
    numbers = _holds_number(np.array([cell.item() if isinstance(cell, np.generic) else cell for cell in cells], object))
    return 2 * numbers.sum() >= len(cells) and not any(isinstance(cell, str) for cell in cells)
