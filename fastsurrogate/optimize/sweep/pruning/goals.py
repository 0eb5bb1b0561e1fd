"""What bounds on its quantities say about a box: whether it can hold a point of the front, and where to cut it."""

import itertools
from typing import NamedTuple

import numpy as np

from ...._arrays import Bools, Floats, Ints
from ...._compiled.bounds.images import ERROR, SLOPES, cover, flatten
from ...pareto.dominance_filter import DominanceFilter, Screening
from .quantities import Quantities, Sources

# The nanoseconds that one slope of one source takes for one box.
_SLOPE_COST = 4.0
# Into how many parts each direction of a box's image is cut, for up to two sources, for three, and for more.
_CUTS = ((32,), (8, 4), (4, 4, 4))
# How many values of pieces are judged at once, so that they stay in the processor's cache.
_PIECE_VALUES = 2**16


class Image(NamedTuple):
    """What the goals make of m boxes.

    `best` (k, m) is the least that each minimised objective can be, and `possible` says where the limits may hold.
    `scores` (inputs, m) is how much of the doubt is due to each input. `bounds` and `slabs` are those of the sources.
    """

    best: Floats
    possible: Bools
    scores: Floats
    bounds: Floats
    slabs: Floats


class GoalBounds:
    """`layout` has the limits. `cost` is roughly the nanoseconds that one box takes. It pickles."""

    def __init__(self, quantities: Quantities, layout: Screening) -> None:
        self.quantities, self.problem = quantities, (problem := quantities.problem)
        height, sources = quantities.height, len(quantities.sources)
        self._steered = problem.sources(problem.objectives)
        limits = zip(layout.limited.tolist(), layout.ranges.tolist(), strict=True)
        self._limits = [(row, a, b, problem.sources([row])) for row, (a, b) in limits if row != problem.distance]
        # Ends, seen as a batch of twice the height, pass this where some value between them might.
        sides = [((row, -np.inf, most), (row + height, least, np.inf)) for row, least, most, _ in self._limits]
        rows, *ranges = zip(*itertools.chain(*sides), strict=True)
        objectives = layout.objectives + height * (layout.signs < 0)
        self._layout = Screening(np.array(rows), np.array(ranges).T.copy(), objectives, layout.signs)
        # Pieces tell nothing new of a single source, and a mean over a scatter has no plane.
        self._in_pieces = sources > 1 and problem.scatter is None and problem.margin is None
        self._cuts = np.array(_CUTS[min(sources - 2, 2)] if self._in_pieces else (), dtype=float)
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
        return Image(best, possible, scores, sources.bounds, slabs)

    def uncovered(self, image: Image, chosen: Ints, dominance_filter: DominanceFilter) -> Ints:
        """Those of the chosen boxes whose image has a piece that may be feasible and that passes the filter."""
        if not self._in_pieces:
            return chosen
        quantities, pieces = self.quantities, self._centres.shape[1]
        size = max(_PIECE_VALUES // (pieces * len(self.problem.needed)), 64)
        uncovered = np.zeros(len(chosen), dtype=bool)
        for start in range(0, len(chosen), size):
            some = chosen[start : start + size]
            ends = np.empty((2, quantities.height, len(some) * pieces))
            cover(image.slabs, image.bounds, some, self._cuts, self._centres, np.array(quantities.sources), ends)
            with np.errstate(all="ignore"):
                quantities.derive(ends)
            passing = dominance_filter.screen(ends.reshape(2 * quantities.height, -1), self._layout)[1]
            uncovered[start + passing // pieces] = True
        return chosen[uncovered]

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
