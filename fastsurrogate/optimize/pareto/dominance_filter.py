"""A quick test that drops most of what some known points dominate. `_compiled.pareto.screening` says how."""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.backend.lanes import WIDTH
from ..._compiled.pareto.screening import fill_table, screen

_CELLS_PER_POINT, _MOST_CELLS = 32, 2**16
# With more than three objectives the table is coarse, and strong points have to do its work.
_STRONG_POINTS = {1: 1, 2: 4, 3: 8, 4: 64}
_MOST_STRONG_POINTS = 192
# With up to three objectives and more known points than this, no few of them drop much that the table would not.
_LARGE_FRONT = 512


class Screening(NamedTuple):
    """How to read a batch: the rows that must lie in `ranges`, and the rows and signs of the objectives."""

    limited: Ints
    ranges: Floats
    objectives: Ints
    signs: Floats


class DominanceFilter:
    """Made from any feasible points (k, m), possibly none, and best from a front. Never changed once made."""

    def __init__(self, known: Floats, most_cells: int = _MOST_CELLS) -> None:
        objectives, count = known.shape
        self.strong, self.cuts = np.empty((0, objectives)), np.zeros((2, objectives))
        self.side, self.table = 1, np.empty(0)
        if not count:
            return
        # Overflow and infinite values only make the dominance filter weaker.
        with np.errstate(all="ignore"):
            low, high = known.min(axis=1), known.max(axis=1)
            self.strong = _strong_points(known, low, high)
            if objectives > 1 and count > len(self.strong):
                self.side = int(min(_CELLS_PER_POINT * count, most_cells) ** (1 / (objectives - 1)))
                cuts = np.array([low, (self.side - 1) / (high - low)])
                self.cuts = np.where(np.isfinite(cuts), cuts, 0.0)
                self.table = np.full(self.side ** (objectives - 1), np.inf)
                fill_table(np.ascontiguousarray(known), self.cuts, self.side, self.table)

    def survivors(self, values: Floats) -> Ints:
        """The positions of the columns of `values`, whose first k rows are objectives, that are not dropped."""
        rows, count = np.arange(self.strong.shape[1]), values.shape[1]
        layout = Screening(rows, np.tile([-np.inf, np.inf], (len(rows), 1)), rows, np.ones(len(rows)))
        comparable, kept = self.screen(values, layout)
        if comparable < count:
            raise FloatingPointError
        return kept

    def screen(self, batch: Floats, layout: Screening) -> tuple[int, Ints]:
        """How many of the columns are feasible, and the positions of those that survive."""
        chunk, kept = np.empty(len(layout.signs) * WIDTH), np.empty(batch.shape[1], dtype=np.int64)
        feasible, survivors = screen(batch, *layout, self.strong, self.cuts, self.side, self.table, chunk, kept)
        return feasible, kept[:survivors]


def _strong_points(known: Floats, low: Floats, high: Floats) -> Floats:
    """Those that dominate the largest volume, then an even spread of the others."""
    wanted = _STRONG_POINTS.get(len(known), _MOST_STRONG_POINTS)
    if len(known) <= 3 and known.shape[1] > _LARGE_FRONT:
        wanted = 1
    some = known[:, :: max(known.shape[1] // (32 * wanted), 1)]
    shares = np.fmax((some - low[:, None]) / (high - low)[:, None], 0.0)
    order = np.argsort(-np.log(1.05 - shares).sum(axis=0))
    if len(order) > wanted:
        growth = (len(order) - 1 + wanted) / wanted
        order = order[(wanted * growth ** (np.arange(wanted) / max(wanted - 1, 1))).astype(np.intp) - wanted]
    strong = some.T[order]
    strong[:, -1] = np.where(strong[:, -1] < np.inf, np.nextafter(strong[:, -1], np.inf), np.nan)
    return np.ascontiguousarray(strong)
