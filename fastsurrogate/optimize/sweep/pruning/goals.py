"""What bounds on its quantities say about a box: whether it can hold a point of the front, and where to cut it."""

import itertools
import sys
import threading
from typing import NamedTuple

import numpy as np

from ...._arrays import Bools, Floats, Ints
from ...._compiled.bounds.images import ERROR, SLOPES, cover, flatten
from ...pareto.dominance_filter import DominanceFilter, Screening
from .quantities import QuantityBounds, Sources, surely_beyond

# The nanoseconds that one slope of one source takes for one box.
_SLOPE_COST = 4.0
# Into how many parts each direction of a box's image is cut, for up to two sources, for three, and for more.
_CUTS = ((32,), (8, 4), (4, 4, 4))
# How many values of pieces are judged at once, so that they stay in the processor's cache.
_PIECE_VALUES = 2**17
_LARGEST = sys.float_info.max


class Image(NamedTuple):
    """What the goals make of m boxes.

    `best` (k, m) is the least that each minimised objective can be, and `possible` says where the limits may hold.
    `scores` (inputs, m) is how much of the doubt is due to each input. `slabs` are those of the `sources`.
    """

    best: Floats
    possible: Bools
    scores: Floats
    sources: Sources
    slabs: Floats


class GoalBounds:
    """`layout` has the limits. `cost` is roughly the nanoseconds that one box takes.

    `in_pieces` says whether the boxes' planes are of use, and `capacity` how many pieces to judge at once.
    """

    def __init__(self, quantities: QuantityBounds, layout: Screening) -> None:
        self.quantities, self.problem = quantities, (problem := quantities.problem)
        height, sources = quantities.height, len(quantities.sources)
        self.capacity = max(_PIECE_VALUES // len(problem.needed), 4096)
        self._room: dict[int, Floats] = {}
        self._steered = problem.sources(problem.objectives)
        limits = zip(layout.limited.tolist(), layout.ranges.tolist(), strict=True)
        self._limits = [(row, a, b, problem.sources([row])) for row, (a, b) in limits if row != problem.distance]
        # Pieces are judged on the modelled scale where they can be. That saves the inverse, and where a range flattens
        # the predictions, their order would be lost in one cell of the filter's table.
        read = {row for own, tree in problem.trees.items() if own in problem.needed for row in tree.rows}
        plain = {row for row, response in problem.responses.items() if response.transform.is_identity}
        self._modelled = (problem.responses.keys() & problem.needed) - read - plain
        # Ends, seen as a batch of twice the height, pass this where some value between them might.
        tests = []
        for row, least, most, _ in self._limits:
            tests += [(row, -np.inf, self._beyond(row, np.array([most]), 1.0)[0])] * (most < _LARGEST)
            tests += [(row + height, self._beyond(row, np.array([least]), -1.0)[0], np.inf)] * (least > -_LARGEST)
        rows, ranges = np.array([row for row, _, _ in tests], np.int64), np.array([ends for _, *ends in tests])
        objectives = layout.objectives + height * (layout.signs < 0)
        self._layout = Screening(rows, ranges.reshape(-1, 2), objectives, layout.signs)
        # Pieces tell nothing new of a single source, and a mean over a scatter has no plane.
        self.in_pieces = sources > 1 and problem.scatter is None and problem.margin is None
        self._cuts = np.array(_CUTS[min(sources - 2, 2)] if self.in_pieces else (), dtype=float)
        centres = itertools.product(*((2 * np.arange(parts) + 1) / parts - 1 for parts in self._cuts))
        self._centres = np.array(list(centres)).T.copy()
        self.cost = quantities.cost * (problem.scatter.offsets.shape[1] if problem.scatter else 1)
        self.cost += _SLOPE_COST * sources * problem.inputs + quantities.deriving_cost * self._centres.shape[1] / 2

    def image(self, ends: Floats) -> Image:
        """`ends` has those of the free inputs, and gets those of the other needed rows."""
        quantities, count = self.quantities, ends.shape[2]
        with np.errstate(all="ignore"):
            sources = quantities.fill(ends)
            possible, weights = np.ones(count, dtype=bool), np.zeros((quantities.height, count))
            weights[list(self._steered)] = 1.0
            for row, least, most, read in self._limits:
                low, high = ends[:, row]
                possible &= (high >= least) & (low <= most)
                # A limit that holds throughout a box has no say in where that is cut.
                for source in read - self._steered:
                    np.copyto(weights[source], 1.0, where=(low < least) | (high > most))
            weights = (weights / quantities.spreads[:, None])[quantities.sources]
            slabs = np.empty((len(weights), SLOPES + len(self._cuts), count))
            scores = self._scores(ends, sources, weights, slabs)
        best = ends.reshape(-1, count)[self._layout.objectives] * self._layout.signs[:, None]
        return Image(best, possible, scores, sources, slabs)

    def for_pieces(self, known: Floats) -> Floats:
        """Known points' minimised objectives (k, m), as the filter of `uncovered` and `passing` must have them."""
        rows = zip(self.problem.objectives, known, self._layout.signs.tolist(), strict=True)
        values = np.array([sign * self._beyond(row, sign * own, sign) for row, own, sign in rows])
        return values.compress(np.isfinite(values).all(axis=0), axis=1)

    def _beyond(self, row: int, values: Floats, sign: float) -> Floats:
        return surely_beyond(self.problem.responses[row].transform, values, sign) if row in self._modelled else values

    def uncovered(self, image: Image, chosen: Ints, dominance_filter: DominanceFilter) -> Ints:
        """Those of the chosen boxes whose image has a piece that may be feasible and that passes the filter."""
        if not self.in_pieces:
            return chosen
        quantities, pieces = self.quantities, self._centres.shape[1]
        size, bounds, rows = max(self.capacity // pieces, 1), image.sources.bounds, np.array(quantities.sources)
        uncovered = np.zeros(len(chosen), dtype=bool)
        for start in range(0, len(chosen), size):
            some = chosen[start : start + size]
            ends = self.room_for(len(some) * pieces)
            cover(image.slabs, bounds, some, self._cuts, self._centres, rows, ends)
            uncovered[start + self.passing(ends, image, dominance_filter) // pieces] = True
        return chosen[uncovered]

    def room_for(self, pieces: int) -> Floats:
        """For their ends, until this thread's next call. Fresh memory would take as long to fault in as to fill."""
        size, thread = 2 * self.quantities.height * pieces, threading.get_ident()
        if len(self._room.get(thread, ())) < size:
            self._room[thread] = np.empty(size + size // 4)
        return self._room[thread][:size].reshape(2, -1, pieces)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_room": {}}

    def passing(self, ends: Floats, image: Image, dominance_filter: DominanceFilter) -> Ints:
        """Which pieces of the image, whose sources have these `ends`, may be feasible and pass the filter."""
        with np.errstate(all="ignore"):
            self.quantities.derive(ends, image.sources.hull, self._modelled)
        return dominance_filter.screen(ends.reshape(2 * self.quantities.height, -1), self._layout)[1]

    def widths(self, ends: Floats) -> Floats:
        """(inputs, m): the boxes' half-widths, in units of each input's spread."""
        inputs = self.problem.inputs
        return (ends[1, :inputs] - ends[0, :inputs]) * (0.5 / self.quantities.spreads[:inputs, None])

    def _scores(self, ends: Floats, sources: Sources, weights: Floats, slabs: Floats) -> Floats:
        """Fills in the `slabs` too."""
        problem, widths = self.problem, self.widths(ends)
        # Where nothing else tells the inputs apart, the widest is cut.
        scores = widths * 1e-3
        for position, shares in sources.shares.items():
            if shares is None:
                doubt = np.fmin(sources.planes[position, ERROR] * weights[position], 2.0)
                scores += widths * (1.5 * doubt / (widths.sum(axis=0) + 1e-300))
            else:
                inputs = problem.responses[self.quantities.sources[position]].inputs
                scores[inputs] += np.fmin(shares, 1e200, out=shares) * weights[position]
        flatten(sources.planes, weights, self._cuts, slabs, scores)
        return scores

    def on_axes(self, ends: Floats, scores: Floats) -> Floats:
        """Hand the score of each defined input on to the axes that it follows."""
        problem = self.problem
        for row in problem.followers:
            axes = sorted(problem.sources([row]) & set(problem.free))
            widths = self.widths(ends)[axes]
            with np.errstate(all="ignore"):
                scores[axes] += widths * np.nan_to_num(scores[row] / widths.sum(axis=0), posinf=0.0)
        return scores
