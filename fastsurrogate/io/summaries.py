"""Rows of totals, means and the like, which would pass for runs.

Such a row is known by two things. Its numbers are a statistic of the runs above it, and it does not look like a run:
it has a label where runs have none, or lacks what every run has. A row that looks like a run has to match so closely
that chance is ruled out, and a mean at the centre of a design never can.
"""

import math
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, SupportsFloat

import numpy as np
import pandas as pd

from .._arrays import Bools, Floats, Ints

_STATISTICS: dict[str, Callable[[Floats], SupportsFloat]] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "minimum": np.min,
    "maximum": np.max,
    "range": np.ptp,
    "count": len,
    "standard deviation": lambda values: np.std(values, ddof=1),
    "population standard deviation": np.std,
    "variance": lambda values: np.var(values, ddof=1),
    "standard error": lambda values: np.std(values, ddof=1) / len(values) ** 0.5,
}
_CENTRAL = ("mean", "median")
# Rows that could be runs are summaries if runs would match as well less often than this.
_UNLIKELY, _UNLIKELY_IF_LABELLED = 1e-4, 5e-3
# A block of summaries under the runs has at most so many rows.
_CLOSING_ROWS = 12
# Looking for unlabelled summaries takes a pass over every column, and nobody adds one to a longer table by hand.
_MOST_ROWS_SEARCHED = 20_000
# A summary that was not brought up to date has only its label to show for it.
_LABEL = re.compile(r"(totals?|sum|mean|average|avg|median|std|st\.? ?dev|standard deviation)\W*", re.I)


class Summaries(NamedTuple):
    """By position: what each summary row holds, and the runs that may be summaries instead."""

    rows: dict[int, str]
    doubtful: list[int]


class _Match(NamedTuple):
    """`chance` is that of a run matching as well. `central` says that the settings are those of a centre run."""

    statistic: str
    chance: float
    central: bool
    finer: bool


def find_summaries(table: pd.DataFrame) -> Summaries:
    """Raises `ValueError` for a closing row that is labelled as a summary, but whose numbers are not one."""
    if len(table) < 4:
        return Summaries({}, [])
    search = _Search(table)
    while (level := search.walk()) is not None:
        search.real_levels.add(level)
    found, last = search.found, len(table) - 1
    # A rare level may be a real one. Then only the numbers speak for a summary, and the last group must have one too.
    if search.certain or (last in found and math.prod(one.chance for one in found.values()) < _UNLIKELY_IF_LABELLED):
        return Summaries({row: match.statistic for row, match in found.items()}, search.doubtful)
    return Summaries({}, [last] if last in found else search.doubtful)


class _Search:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table, self.count = table, len(table)
        self.numbers: list[Floats] = []
        # By row, the (column, text) of cells that no run would have, and of labels that a run might have.
        self.marks: dict[int, list[tuple[int, str]]] = {}
        self.labels: dict[int, list[tuple[int, str]]] = {}
        self.real_levels: set[tuple[int, str]] = set()
        self.counters: list[Floats] = []
        self.numeric_columns: set[int] = set()
        self.found: dict[int, _Match] = {}
        # Whether a summary was found in a row that cannot be a run.
        self.certain = False
        self.doubtful: list[int] = []
        for position, (_, column) in enumerate(table.items()):
            self._inspect(position, column)

    def _inspect(self, position: int, column: pd.Series) -> None:
        if column.dtype.kind in "iuf":
            numbers, words = np.asarray(column.values, dtype=np.float64), np.empty(0, dtype=np.intp)
        elif column.dtype == object:
            cells = column.tolist()
            numbers = np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], dtype=np.float64)
            words = np.flatnonzero([type(cell) is str and cell[0] not in "<>≤≥" for cell in cells])
        else:
            numbers = np.full(1, np.nan)
        gaps = np.isnan(numbers)
        if gaps.all():
            self._inspect_levels(position, column)
            return
        self.numbers.append(numbers)
        self.numeric_columns.add(position)
        counts_runs = gaps.any() and np.mean(np.diff(numbers[~gaps]) == 1) > 0.5 if (~gaps).sum() > 2 else False
        self.counters += [numbers] * bool(counts_runs)
        for row in (np.flatnonzero(gaps) if counts_runs else words).tolist():
            self.marks.setdefault(row, []).append((position, str(column.iloc[row])))

    def _inspect_levels(self, position: int, column: pd.Series) -> None:
        skipped = self.count - _CLOSING_ROWS if self.count > _MOST_ROWS_SEARCHED else 0
        sampled = column if not skipped else pd.concat([column.iloc[: 10 * _CLOSING_ROWS], column.iloc[skipped:]])
        codes, levels = pd.factorize(np.asarray(sampled.array))
        counts, rows = np.bincount(codes + 1), np.arange(self.count - len(codes), self.count)
        adjacent = codes[1:][(codes[1:] == codes[:-1]) & (codes[1:] >= 0)]
        rare = (3 * counts[codes + 1] <= len(codes)) & ~np.isin(codes, adjacent) & (rows >= skipped)
        # Only in a factor, with its few repeated levels, is a new level out of place.
        is_factor = np.count_nonzero(counts[1:] > 1) > 1 and 3 * counts[0] <= len(codes)
        if 2 * len(levels) > len(codes):
            rare &= rows >= self.count - _CLOSING_ROWS
        for row, code in zip(rows[rare].tolist(), codes[rare].tolist(), strict=True):
            if code >= 0 or is_factor:
                cell = (position, str(levels[code]) if code >= 0 else "")
                (self.marks if is_factor else self.labels).setdefault(row, []).append(cell)

    def walk(self) -> tuple[int, str] | None:
        """Judge the rows in order. If a level marks both a summary and a run, return it, since it marks neither."""
        self.found, self.doubtful, self.certain = {}, [], False
        of_summaries: set[tuple[int, str]] = set()
        last = [self.count - 1] if self.count <= _MOST_ROWS_SEARCHED else []
        for row in sorted({*self.marks, *self.labels, *last}):
            marks, labels = ({*one.get(row, ())} - self.real_levels for one in (self.marks, self.labels))
            if not (marks or labels or row in last):
                continue
            if match := self._judged(row, marks, labels):
                self.found[row] = match
                self.certain |= any(
                    column in self.numeric_columns or not text or _LABEL.fullmatch(text)
                    for column, text in marks | labels
                )
                of_summaries |= marks | labels
            elif both := (marks | labels) & of_summaries:
                return min(both)
            else:
                self.real_levels |= marks | labels
        return None

    def _judged(self, row: int, marks: set[tuple[int, str]], labels: set[tuple[int, str]]) -> _Match | None:
        closing, follows = row >= self.count - _CLOSING_ROWS, row - 1 in self.found
        named = [text for _, text in marks | labels if closing and _LABEL.fullmatch(text)]
        # Every reading is there, and only the run's number is not.
        gaps = [sum(bool(np.isnan(column[row])) for column in columns) for columns in (self.numbers, self.counters)]
        unnumbered, doubtful = gaps[0] == gaps[1] > 0, False
        for match in (match for runs in self._groups_above(row) for match in self._matches(row, runs)):
            if named or (unnumbered and not match.central) or (match.chance < 1 and (marks or (follows and labels))):
                return match
            if match.central and not (labels and match.finer):
                doubtful |= match.chance < 1 and (bool(labels) or match.finer)
            elif match.chance < (1 if labels else _UNLIKELY):
                return match
        if follows and closing and marks and all(one in self.marks for one in range(row, self.count)):
            return _Match("others", 1.0, False, False)
        if named and self.count > 5:
            raise ValueError(
                f"row {self.table.index[row]} is labelled {named[0]!r}, but does not match the runs above it; "
                "delete it if it is a summary, or else rename it"
            )
        self.doubtful += [row] * doubtful
        return None

    def _groups_above(self, row: int) -> Iterator[Ints]:
        """The runs since the last summary, and all the runs."""
        end = row
        while end - 1 in self.found:
            end -= 1
        start = max((one + 1 for one in self.found if one < end), default=0)
        if end - start > 1:
            yield np.arange(start, end)
        if start:
            yield np.delete(np.arange(end), [one for one in self.found if one < end])

    def _matches(self, row: int, runs: Ints) -> Iterator[_Match]:
        """Each statistic that every number in the row shows, to the digits that it has."""
        cells = [(float(column[row]), column[runs]) for column in self.numbers if np.isfinite(column[row])]
        cells = [(value, kept) for value, above in reversed(cells) if len(kept := above[np.isfinite(above)]) > 1]
        shown = [_statistics_shown(*cells[0])] if cells else []
        while shown and shown[-1] and len(shown) < len(cells):
            shown.append(_statistics_shown(*cells[len(shown)]))
        if not shown or not shown[-1]:
            return
        chances = [_chance(*cell) for cell in cells]
        central = all(chance == 1 for chance, (_, above) in zip(chances, cells, strict=True) if _is_designed(above))
        finer = any(_last_digit(value) < min(map(_last_digit, above[:200].tolist())) for value, above in cells)
        common = [name for name in shown[0] if all(name in names for names in shown)]
        for name in common:
            yield _Match(name, float(np.prod(chances)), central and name in _CENTRAL, finer)
        # A spreadsheet's total row lets each column choose its statistic, and so matches by chance far more often.
        mixed = math.prod(min(chance * len(_STATISTICS), 1) for chance in chances)
        if not common and row in self.marks and mixed < _UNLIKELY_IF_LABELLED:
            yield _Match("totals", mixed, False, finer)


def _statistics_shown(value: float, above: Floats) -> list[str]:
    slack = _last_digit(value) / 2 + 1e-12 * abs(value)
    with np.errstate(all="ignore"):
        return [name for name, statistic in _STATISTICS.items() if abs(float(statistic(above)) - value) <= slack]


def _last_digit(value: float) -> float:
    digits, _, exponent = f"{value:.12g}".partition("e")
    return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def _is_designed(values: Floats) -> bool:
    return 2 * len(np.unique(values)) <= len(values)


def _chance(value: float, above: Floats) -> float:
    """Roughly how often a further run would have this value. A design's levels and its centre are no coincidence."""
    low, high = above.min(), above.max()
    same: Bools = above == value
    if np.isclose(value, (low + high) / 2, rtol=1e-9, atol=0) or (same.any() and _is_designed(above)):
        return 1.0
    if same.any():
        return float(same.mean())
    beyond = max(low - value, value - high, 0.0) / ((high - low) or abs(high) or 1.0)
    return min(_last_digit(value) / ((high - low) or _last_digit(value)) / (1 + 10 * beyond) ** 2, 0.99)
