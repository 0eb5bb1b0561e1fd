"""Bounds on the rows that a problem's goals read, over boxes of its inputs.

The *sources* are the inputs among those rows, and the responses on their modelled scale. The other rows follow from
them by interval arithmetic.
"""

import itertools
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ...._arrays import Floats
from ...._compiled.bounds.images import ERROR, MIDDLE, SLOPES
from ....models.transforms import Transform
from ...problem import Problem
from .functions import enclosure_of
from .intervals import EPSILON, settled, tree_ends, widened

_ANY_LEVEL = np.array([[0.0], [np.finfo(np.float64).max]])
# The nanoseconds that one node of a formula takes for one box.
_NODE_COST = 4.0


class Sources(NamedTuple):
    """`bounds` (sources, 2, m) and `planes` (sources, 2 + inputs, m), as in `_compiled.bounds.images`.

    `shares` has, by a response's position, each of its own inputs' share of its plane's error, where that is known.
    `hull` (sources, 2) has the least and the most of all the bounds.
    """

    bounds: Floats
    planes: Floats
    shares: dict[int, Floats | None]
    hull: Floats


class QuantityBounds:
    """Ends are (2, `height`, m). `sample` is a batch of settings on the grid. It pickles.

    `spreads` says how much each input and source varies. `cost` and `deriving_cost` are in nanoseconds for one box.
    """

    def __init__(self, problem: Problem, sample: Floats) -> None:
        self.problem, self.height = problem, problem.distance
        responses = {row: one for row, one in problem.responses.items() if row in problem.needed}
        self._enclosures = {row: enclosure_of(response.fitted) for row, response in responses.items()}
        self._trees = {row: tree for row, tree in problem.trees.items() if row in problem.needed}
        self._early = problem.sources(problem.followers)
        self.sources = sorted(row for row in problem.needed if row < problem.inputs or row in responses)
        self.spreads = np.ones(self.height)
        self.spreads[: problem.inputs] = [_spread(row) for row in sample[: problem.inputs]]
        self._recoded: dict[int, set[int]] = {}
        for row, response in responses.items():
            self.spreads[row] = _spread(response.location(sample))
            changed = [(response.recoded(own, sample[own]) != sample[own]).any() for own in response.inputs]
            self._recoded[row] = set(itertools.compress(response.inputs, changed))
        self.deriving_cost = _NODE_COST * sum(len(tree.nodes) for tree in self._trees.values()) + len(self.sources)
        self.deriving_cost += _NODE_COST * sum(not one.transform.bare.is_identity for one in responses.values())
        self.cost = self.deriving_cost + sum(one.cost for one in self._enclosures.values())

    def fill(self, ends: Floats) -> Sources:
        """Given the ends of the free inputs, fill in those of the needed rows.

        Under `tolerance` those are means over the scatter, and the sources are then only a guide to where to cut.
        """
        problem = self.problem
        self._follow(ends, snapping=True)
        if problem.margin is not None:
            ends[:, problem.margin] = [[-np.inf], [np.inf]]
        if problem.scatter is None:
            return self._fill_at(ends)
        outputs = [row for row in (*self._enclosures, *self._trees) if row >= problem.inputs]
        sums, sizes = np.zeros((2, 2, len(outputs), ends.shape[2]))
        for offset in problem.scatter.offsets.T[:, :, None]:
            moved = ends.copy()
            moved[:, problem.free] += offset[problem.free]
            self._follow(moved, snapping=False)
            moved[:, problem.followers] += offset[problem.followers]
            sources = self._fill_at(moved)
            sums, sizes = sums + moved[:, outputs], sizes + np.abs(moved[:, outputs])
        for row, total, size in zip(outputs, sums.swapaxes(0, 1), sizes.max(axis=0), strict=True):
            ends[:, row] = settled(widened(total / problem.scatter.offsets.shape[1], size))
        return sources

    def derive(self, ends: Floats, hull: Floats, as_modelled: Collection[int] = ()) -> None:
        """From the ends of the sources, which lie within their `hull`, to those of every needed row.

        The responses in `as_modelled`, which no formula may read, stay as they are.
        """
        for row in self._enclosures.keys() - set(as_modelled):
            transform, own = self.problem.responses[row].transform, ends[:, row]
            (start, end), (least, most) = transform.straight, hull[self.sources.index(row)]
            if not (transform.bare.is_identity and start <= least and most <= end):
                # Only where the inverse changes a value can it round, and ties must stay ties.
                plain = (own >= start) & (own <= end) & transform.bare.is_identity
                np.copyto(own, inverse_ends(transform, own), where=~plain)
        for row, tree in self._trees.items():
            if row >= self.problem.inputs:
                ends[:, row] = tree_ends(tree, ends)

    def even_codes(self, row: int, codes: Floats) -> Floats:
        """An input's codes, as the planes' s runs evenly with them."""
        users = [self.problem.responses[user] for user, rows in self._recoded.items() if row in rows]
        return users[0].recoded(row, codes) if users else codes

    def _fill_at(self, ends: Floats) -> Sources:
        problem, count = self.problem, ends.shape[2]
        shape = len(self.sources), SLOPES + problem.inputs, count
        bounds, planes, shares = np.empty((shape[0], 2, count)), np.zeros(shape), {}
        for position, (row, plane) in enumerate(zip(self.sources, planes, strict=True)):
            if row < problem.inputs:
                low, high = bounds[position] = ends[:, row]
                plane[MIDDLE], plane[SLOPES + row] = (low + high) / 2, (high - low) / 2
                plane[ERROR] = EPSILON * (np.abs(low) + np.abs(high))
            else:
                shares[position] = self._enclose(row, ends, bounds[position], plane)
                ends[:, row] = bounds[position]
            # Planes share an input's s only if it means the same to each. Where some take its logarithm, it is theirs.
            for source in sorted(set().union(*self._recoded.values()) - self._recoded.get(row, set())):
                plane[ERROR] += np.abs(plane[SLOPES + source])
                plane[SLOPES + source] = 0.0
        self.derive(ends, hull := np.array([bounds[:, 0].min(axis=1), bounds[:, 1].max(axis=1)]).T)
        return Sources(bounds, planes, shares, hull)

    def _enclose(self, row: int, ends: Floats, bounds: Floats, plane: Floats) -> Floats | None:
        problem, response, count = self.problem, self.problem.responses[row], ends.shape[2]
        codes = np.empty((2, len(response.inputs), count))
        for position, source in enumerate(response.inputs):
            codes[:, position] = response.recoded(source, ends[:, source])
            if problem.factors.categorical[source]:
                np.copyto(codes[:, position], _ANY_LEVEL, where=ends[0, source] < ends[1, source])
        in_order = response.inputs == list(range(problem.inputs))
        own_plane = plane if in_order else np.empty((SLOPES + len(response.inputs), count))
        shares = self._enclosures[row].fill(codes, bounds, own_plane)
        bounds[:] = settled(bounds)
        if not in_order:
            plane[[MIDDLE, ERROR, *(SLOPES + source for source in response.inputs)]] = own_plane
        return shares

    def _follow(self, ends: Floats, snapping: bool) -> None:
        """As `Space.follow`. Only the part of a defined input that is within its range can be feasible."""
        space = self.problem.space
        for row, tree in self._trees.items():
            if row in self._early:
                ends[:, row] = tree_ends(tree, ends)
            if snapping and row < self.problem.inputs:
                low, high = own = ends[:, row] + 2 * space.slack[row] * np.array([[-1.0], [1.0]])
                overlaps = (low <= space.upper[row]) & (high >= space.lower[row])
                ends[:, row] = np.where(overlaps, own.clip(space.lower[row], space.upper[row]), own)


def inverse_ends(transform: Transform, ends: Floats) -> Floats:
    """In the user's units. An inverse that rises between two ends may round by their size."""
    return settled(widened(transform.inverse(ends), _range_size(transform) + 1e-300)).clip(*transform.range)


def surely_beyond(transform: Transform, values: Floats, sign: float) -> Floats:
    """Modelled values close to these, from which on every prediction is above them, or below for a `sign` of −1.

    They are infinite where there are none.
    """
    with np.errstate(all="ignore"):
        modelled = transform.forward(values + sign * (1e-12 * (np.abs(values) + _range_size(transform)) + 1e-290))
        nearest = inverse_ends(transform, np.array([modelled, modelled]))[int(sign < 0)]
        return np.where(sign * nearest > sign * values, modelled, sign * np.inf)


def _range_size(transform: Transform) -> float:
    return max((abs(end) for end in transform.bare.range if np.isfinite(end)), default=0.0)


def _spread(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return (float(np.ptp(np.percentile(finite, (16, 84)))) / 2 or float(np.ptp(finite)) if len(finite) else 0.0) or 1.0
