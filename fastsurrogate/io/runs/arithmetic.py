"""Whether a row's numbers are a statistic of some runs, and how often a further run's would be."""

import math
from typing import NamedTuple

import numpy as np

from ..._arrays import Floats

MIXED = "totals"
_STATISTICS = (
    *("sum", "mean", "median", "minimum", "maximum", "range", "count", "variance"),
    *("standard deviation", "population standard deviation", "standard error"),
)


class Match(NamedTuple):
    """`chance` is roughly that of a run matching as well.

    `central` says that the row could be a centre run, and `finer` that a reading has more digits than any run's.
    """

    statistic: str
    chance: float
    central: bool = False
    finer: bool = False


class _Cell(NamedTuple):
    """A number, and those of the runs in its column, in order of size."""

    value: float
    runs: Floats

    @property
    def statistics(self) -> list[str]:
        """Those that the number shows, to the digits that it has."""
        runs, count = self.runs, len(self.runs)
        with np.errstate(all="ignore"):
            total = float(runs.sum())
            variance = float(np.square(runs - total / count).sum()) / (count - 1)
        low, high, median = float(runs[0]), float(runs[-1]), float(runs[count // 2] / 2 + runs[(count - 1) // 2] / 2)
        spreads = (math.sqrt(variance * share) for share in (1, 1 - 1 / count, 1 / count))
        values = (total, total / count, median, low, high, high - low, count, variance, *spreads)
        slack = _last_digit(self.value) / 2 + 1e-12 * abs(self.value)
        return [name for name, value in zip(_STATISTICS, values, strict=True) if abs(value - self.value) <= slack]

    @property
    def run_digit(self) -> float:
        return min(map(_last_digit, self.runs[:200].tolist()))

    @property
    def is_designed(self) -> bool:
        return 2 * len(np.unique(self.runs)) <= len(self.runs)

    @property
    def is_chosen(self) -> bool:
        """A design's levels and its centre are no coincidence. A round centre need not be the runs' exact middle."""
        digit, off_centre = _last_digit(self.value), abs(self.runs[0] / 2 + self.runs[-1] / 2 - self.value)
        if off_centre <= 1e-9 * abs(self.value) or (off_centre <= digit / 2 and digit > self.run_digit):
            return True
        return self.value in self.runs and self.is_designed

    @property
    def chance(self) -> float:
        """Roughly how often a further run would have this number."""
        if self.is_chosen:
            return 1.0
        if self.value in self.runs:
            return float(np.mean(self.runs == self.value))
        low, high, digit = float(self.runs[0]), float(self.runs[-1]), _last_digit(self.value)
        spans_beyond = max(low - self.value, self.value - high, 0.0) / ((high - low) or abs(high) or 1.0)
        rarity = 1 / (1 + 10 * spans_beyond)
        return min(digit / ((high - low) or digit) * rarity * rarity, 0.99)


def match(row: Floats, runs: Floats) -> Match | None:
    """The statistic of `runs`, which is (columns, runs), that every number in the row shows."""
    cells, shown = list[_Cell](), list[list[str]]()
    for column in np.flatnonzero(np.isfinite(row))[::-1]:  # A reading tells a run from a summary soonest.
        if len(numbers := np.sort(runs[column][np.isfinite(runs[column])])) > 1:
            cells.append(_Cell(float(row[column]), numbers))
            shown.append(cells[-1].statistics)
            if not shown[-1]:
                return None
    if not cells:
        return None
    chances = [cell.chance for cell in cells]
    finer = any(not cell.is_chosen and _last_digit(cell.value) < cell.run_digit for cell in cells)
    common = [name for name in shown[0] if all(name in names for names in shown)]
    if not common:
        # A spreadsheet's total row lets each column choose its statistic, and so matches by chance far more often.
        chance = math.prod(min(one * len(_STATISTICS), 1) for one in chances)
        return Match(MIXED, chance) if chance < 1 else None
    # A run that was repeated to the last digit matches in all its columns for one reason.
    repeats = ((row == runs.T) | np.isnan(row)).all(axis=1).mean()
    could_be_set = 1 in chances and all(cell.is_chosen for cell in cells[1:] if cell.is_designed)
    central = could_be_set and not {"mean", "median"}.isdisjoint(common)
    return Match(common[0], max(math.prod(chances), float(repeats)), central, finer)


def _last_digit(value: float) -> float:
    digits, _, exponent = f"{value:.12g}".partition("e")
    return float(f"1e{int(exponent or 0) - len(digits.partition('.')[2])}")
