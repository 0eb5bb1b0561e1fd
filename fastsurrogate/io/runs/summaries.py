"""Rows of totals, means and the like, which would pass for runs.

Such a row is known by two things. Its numbers are a statistic of the runs beside it, and it is odd: it has a label
where runs have none, or lacks what every run has. The less odd it is, the more closely it has to match, and a row that
is a centre run in every other way never can.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._arrays import Bools
from ..cells.columns import Cells
from .arithmetic import MIXED, Match, match
from .oddities import BLOCK_ROWS, TOTAL, Oddities

# Rows that could be runs are summaries if runs would match as well less often than this.
_UNLIKELY, _UNLIKELY_IF_ODD, _UNLIKELY_IN_A_BLOCK = 1e-4, 5e-3, 0.03
# Each row that is tried takes a pass over the runs. After so many in vain, only the last ones are.
_MOST_MISSES = 50
# In a longer table, summaries are looked for only if one of its last rows is odd.
_LONG = 2000
_PLAIN_BLOCK_ROWS = 4


class Summaries(NamedTuple):
    """By position: what each summary row holds, the runs that may be summaries instead, and other closing rows.

    Those `remarks`, such as targets or the operator's name, lack half of a run's numbers and are odd in several ways.
    """

    rows: dict[int, str]
    doubtful: list[int]
    remarks: list[int]


def find_summaries(columns: list[Cells], file_rows: pd.Index) -> Summaries:
    """Raises `ValueError` for a closing row that is labelled as a summary, but whose numbers are not one."""
    count = len(file_rows)
    if count < 4 or (count > _LONG and not _ends_oddly(columns)):
        return Summaries({}, [], [])
    search = _Search(Oddities(columns))
    found, doubtful = search.under_runs()
    if count - 1 not in search.odd and not found:
        found, doubtful = search.plain_block()
    found |= search.above_runs(found)
    rows = {row: found[row].statistic for row in found}
    # Among summaries there may be a statistic that is not known here, such as a confidence interval.
    for row in (row for row in search.closing if row not in found):
        oddity = search.odd[row]
        if (row - 1 in rows and oddity.weight > 1) or (oddity.is_named and {row - 1, row + 1} & set(rows)):
            rows[row] = "others"
        elif row - 1 in rows:
            doubtful.append(row)
        elif count > 5 and (label := search.total_label(row)):
            raise ValueError(
                f"row {file_rows[row]} is labelled {label!r}, but does not match the runs above it; "
                "delete it if it is a summary, or else rename it"
            )
    remarks = list(takewhile(search.is_remark, (row for row in reversed(search.closing) if row not in rows)))[::-1]
    return Summaries(dict(sorted(rows.items())), sorted(set(doubtful) - {*rows, *remarks}), remarks)


def _ends_oddly(columns: list[Cells]) -> bool:
    sample = [cells[-1000:] for cells in columns]
    return len(sample[0]) - 1 in Oddities(sample).rows


class _Search:
    """`closing` has the positions of the unbroken block of odd rows at the end."""

    def __init__(self, oddities: Oddities) -> None:
        self._oddities, self.odd, self._count = oddities, oddities.rows, oddities.numbers.shape[1]
        self.closing = list(takewhile(self.odd.__contains__, range(self._count - 1, 1, -1)[:BLOCK_ROWS]))[::-1]
        self._named = [row for row in self.closing if self.odd[row].is_named]

    def under_runs(self) -> tuple[dict[int, Match], list[int]]:
        """The odd rows that summarise the runs above them, and the last row if it only may."""
        last = self._count - 1
        matching = self._walk(alone=False) if last in self.odd else {}
        if last in matching and self._convince_together(matching):
            return matching, []
        has_reading = last in matching and not np.isnan(self._oddities.numbers[-1, last])
        return self._walk(alone=True), [last] if has_reading else []

    def _walk(self, alone: bool) -> dict[int, Match]:
        """The odd rows that match, each against the rows above that do not. With `alone`, each has to convince."""
        found, of_runs, misses = dict[int, Match](), set[str](), 0
        for row, oddity in sorted(self.odd.items()):
            may_be_level = oddity.weight == 1
            if may_be_level and oddity.labels & of_runs:
                continue
            worth_trying = misses < _MOST_MISSES and not (alone and may_be_level and not oddity.is_named)
            if worth_trying or row in self.closing:
                best = min(self._matches(row, found), key=lambda one: one.chance, default=None)
                if best and (self._convinces(row, best) or (not alone and best.chance < 1 and best.statistic != MIXED)):
                    found[row] = best
                    continue
                misses += 1
            of_runs |= oddity.labels
        # A label that runs have too is a level.
        return {k: one for k, one in found.items() if self.odd[k].weight > 1 or not self.odd[k].labels & of_runs}

    def _convince_together(self, matching: dict[int, Match]) -> bool:
        """Summaries come as a closing block of several statistics, or one under each group and so under the last."""
        weak = [row for row, one in matching.items() if not self._convinces(row, one)]
        if not weak:
            return True
        block = [matching.get(row) for row in range(weak[0], self._count)]
        chance = math.prod(one.chance for one in matching.values())
        if all(block):
            statistics = {one.statistic for row, one in matching.items() if row in self.closing}
            return len(statistics) > 1 and chance < _UNLIKELY_IN_A_BLOCK and len(self._oddities.numbers) > 1
        recurring = min(Counter(matching[row].statistic for row in weak).values()) > 1
        return recurring and self._count - 1 in weak and chance < _UNLIKELY_IF_ODD

    def plain_block(self) -> tuple[dict[int, Match], list[int]]:
        """Closing summaries with nothing odd about them, or else the rows that may be such."""
        for start in range(self._count - 1, max(self._count - 1 - _PLAIN_BLOCK_ROWS, 2), -1):
            runs, block = np.arange(self._count) < start, dict[int, Match]()
            for row in range(self._count - 1, start - 1, -1):
                one = self._match(row, runs)
                if not one or one.chance == 1 or one.statistic in (MIXED, *(o.statistic for o in block.values())):
                    break
                block[row] = one
            else:
                if math.prod(one.chance for one in block.values() if not one.central) < _UNLIKELY:
                    return block, []
                if any(one.finer for one in block.values()) or sum(not one.central for one in block.values()) > 1:
                    return {}, list(block)
        return {}, []

    def above_runs(self, others: dict[int, Match]) -> dict[int, Match]:
        """Summaries that stand right under the header."""
        opening = list(takewhile(self.odd.__contains__, range(min(self._count - 3, BLOCK_ROWS))))
        for size in range(1, len(opening) + 1):
            runs = self._rows_but([*others, *opening[:size]])
            block = dict[int, Match]()
            for row in opening[:size]:
                if not (one := self._match(row, runs)) or not self._convinces(row, one):
                    break
                block[row] = one
            else:
                if size == len(opening) or not self.odd[size].is_named:
                    return block
        return {}

    def is_remark(self, row: int) -> bool:
        gaps = np.isnan(self._oddities.numbers[:, row])
        return self.odd[row].weight > 2 and 2 * gaps.sum() >= len(gaps)

    def total_label(self, row: int) -> str | None:
        """A label that says the row is a total or a mean, and that no other row has."""
        shared = {label for other, oddity in self.odd.items() if other != row for label in oddity.labels}
        return next(filter(TOTAL.fullmatch, self.odd[row].labels - shared), None)

    def _convinces(self, row: int, one: Match) -> bool:
        oddity, gaps = self.odd[row], np.isnan(self._oddities.numbers[:, row])
        closes = row in self.closing
        if oddity.weight > 1 or oddity.is_named:
            # A run that has no reading yet matches in its settings alone.
            return one.chance < 1 or (not gaps[-1] and (oddity.is_named or gaps[:-1].all()))
        if one.statistic == MIXED:
            return False
        if one.finer and closes:
            return True
        return one.chance < (_UNLIKELY_IF_ODD if closes and not one.central else _UNLIKELY)

    def _matches(self, row: int, found: dict[int, Match]) -> Iterator[Match]:
        """With all the runs above, those since the last summary, and at the table's end those of each level."""
        above = self._rows_but(list(found))
        above[row:] = False
        groups = [above, above & self._rows_but(self._named)] if self._named and self._named[0] < row else [above]
        last_run = np.flatnonzero(above).max(initial=0)
        if earlier := [one for one in found if one < last_run]:
            groups.append(above & (np.arange(self._count) > max(earlier)))
        yield from filter(None, (self._match(row, runs) for runs in groups))
        oddity = self.odd[row]
        if row in self.closing and (oddity.weight > 1 or oddity.is_named):
            levels = [above & (codes == code) for codes in self._oddities.factors for code in range(BLOCK_ROWS)]
            yield from filter(None, (self._match(row, runs) for runs in levels))

    def _rows_but(self, rows: list[int]) -> Bools:
        kept = np.ones(self._count, dtype=bool)
        kept[rows] = False
        return kept

    def _match(self, row: int, runs: Bools) -> Match | None:
        numbers = self._oddities.numbers
        own = numbers[:, row].copy()
        if row in self.odd and self.odd[row].is_named:  # The numbering of the runs may have been dragged down too far.
            own[self._oddities.counts_runs & (own - 1 == np.fmax.reduce(numbers[:, :row], axis=1, initial=0))] = np.nan
        return match(own, numbers[:, runs]) if runs.sum() > 1 else None
