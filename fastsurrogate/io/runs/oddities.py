"""What sets a row apart from the runs, its arithmetic aside: a label where they have none, or a gap."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..._arrays import Bools, Floats
from ..cells.columns import Cells

# A block of summaries has at most so many rows.
BLOCK_ROWS = 12
# Words only settle what arithmetic cannot, such as whether a row at a design's centre is a mean or a run.
_TOTAL = (
    r"(grand |sub-?)?totals?|sum|mean|average|avg|median|std|st\.? ?dev|standard deviation|summe|gesamt|mittelwert"
    r"|durchschnitt|moyenne|somme|promedio|итого|всего|сумма|среднее|合计|总计|合計|平均[值値]?|합계|평균"
)
_SUMMARY = re.compile(
    rf"(?<![^\W\d])({_TOTAL}|min(i|im\w+)?|max(i|im\w+)?|sd|cv|rsd|mittel|mw|m[eé]dian?[aeo]?|s[uo]mm?a|totale|totaal"
    r"|gemiddeld\w*|medel\w*|keskiarvo|[sś]redni\w+|průměr|átlag|ortalama|toplam|мин\w*|макс\w*|最[大小][值値]?|中位数|中央値"
    r"|[ØΣ∑]|x̄)(?![^\W\d])",
    re.I,
)
_RUN = re.compile(
    r"cent(er|re|ro|ral)|zentr|центр|中心|^cp$|mid|mitte$|check|confirm|verif|valid|rep(eat|l)|contr", re.I
)
TOTAL = re.compile(rf"({_TOTAL})\W*", re.I)
_DIGITS = re.compile(r"\d+")


@dataclass
class Oddity:
    """`labels` are a row's rare levels and stray words. `faults` weighs its gaps, and words in place of a number."""

    faults: int = 0
    labels: set[str] = field(default_factory=set)

    @property
    def weight(self) -> int:
        """1 for what a run might have, such as new levels, and more for what no run would."""
        return self.faults + bool(self.labels)

    @property
    def is_named(self) -> bool:
        return any(map(_names_summary, self.labels))


class Oddities:
    """`rows` has the odd ones by position. `numbers` is (columns, rows), and `counts_runs` marks run numbers in it.

    `factors` has the codes of each column that repeats a few levels.
    """

    def __init__(self, columns: list[Cells]) -> None:
        self.rows: dict[int, Oddity] = defaultdict(Oddity)
        self.factors: list[np.ndarray] = []
        numeric: list[tuple[Floats, Cells]] = []
        for cells in reversed(columns):
            if np.isnan(numbers := numbers_in(cells)).all():
                self._inspect_levels(np.asarray(cells), before_readings=bool(numeric))
            else:
                numeric.insert(0, (numbers, cells))
        self.numbers = np.array([numbers for numbers, _ in numeric]).reshape(len(numeric), len(columns[0]))
        self.counts_runs: Bools = 2 * (np.diff(self.numbers) == 1).sum(axis=1) >= len(columns[0])
        for position, (_, cells) in enumerate(numeric):
            self._inspect_numbers(position, cells)
        self.rows = dict(self.rows)

    def _add(self, row: int, faults: int, cell: object) -> None:
        if isinstance(cell, str):
            if _RUN.search(cell) and not _names_summary(cell):
                return
            self.rows[row].labels.add(cell)
        self.rows[row].faults += faults

    def _inspect_numbers(self, position: int, cells: Cells) -> None:
        gaps = np.flatnonzero(np.isnan(self.numbers[position])).tolist()
        # Readings may be missing, or replaced by a remark. The first number after the run's own is a setting.
        is_first = self.counts_runs[:position].all() and position < len(self.numbers) - 1
        is_setting = is_first and 2 * len(gaps) <= len(cells)
        for row in gaps:
            cell = cells[row]
            if isinstance(cell, str):
                if _names_summary(cell) or not _DIGITS.search(cell):  # 8b numbers a run, and >1500 is a reading.
                    self._add(row, int(is_first or np.isfinite(self.numbers[position:, row]).any()), cell)
            elif self.counts_runs[position]:
                self._add(row, 1, None)
            elif is_setting:
                self._add(row, 2, None)

    def _inspect_levels(self, cells: np.ndarray, before_readings: bool) -> None:
        codes, levels = pd.factorize(cells)
        count, counts = len(codes), np.bincount(codes + 1)
        mostly_filled = 3 * counts[0] <= count
        is_factor = mostly_filled and np.count_nonzero(counts[1:] > 1) > 1
        self.factors += [codes] * bool(is_factor)
        for row in np.flatnonzero(codes < 0).tolist() if mostly_filled else ():
            self._add(row, 2 if is_factor and before_readings else 1, None)
        is_rare = 3 * counts <= count
        is_rare[0] = is_rare[codes[1:][codes[1:] == codes[:-1]] + 1] = False
        if 2 * counts[is_rare].sum() > count:  # Levels that take turns.
            is_rare &= counts == 1
        rare = np.flatnonzero(is_rare[codes + 1]).tolist()
        if 2 * len(rare) <= count:
            for row in rare:
                self._add(row, 0, cells[row])
            return
        # Most rows have a name of their own. If those are numbered, as S1 and S2 are, a word stands out.
        forms = Counter(_DIGITS.sub("0", str(level)) for level in levels)
        is_numbering = 2 * max(forms.values()) > count
        for row in rare:
            label = str(cells[row])
            if _names_summary(label) or (is_numbering and not _DIGITS.search(label)):
                self._add(row, int(is_numbering), label)
            elif row >= count - BLOCK_ROWS and row - 1 in self.rows and self.rows[row - 1].is_named:
                self._add(row, 0, label)


def _names_summary(label: str) -> bool:
    """Beside a digit only the plainest words do, as in "Mean (n=3)": "30 min" and "Ø10" are levels."""
    return bool(re.match(rf"({_TOTAL})\b", label, re.I) if _DIGITS.search(label) else _SUMMARY.search(label))


def numbers_in(cells: Cells) -> Floats:
    """NaN for each cell that is no number."""
    if cells.dtype.kind in "iuf":
        return np.asarray(cells, dtype=np.float64)
    if cells.dtype != object:
        return np.full(len(cells), np.nan)
    return np.array([cell if type(cell) in (int, float) else np.nan for cell in cells.tolist()], dtype=np.float64)
