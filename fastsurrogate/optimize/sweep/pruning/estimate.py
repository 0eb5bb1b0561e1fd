"""What a pruned sweep will cost, and its division into even tasks.

Nearly all the work is in the few boxes that the front passes through. Known points, as *markers*, tell which those are.
"""

from typing import NamedTuple

import numpy as np

from ...._arrays import Floats, Ints
from ...pareto.known_front import KnownFront, some_of
from .boxes import Boxes
from .branching import CHUNK, Pruner

# The costs of a leaf to choose from, in nanoseconds.
_LEAF_COSTS = 500.0 * np.sqrt(2.0) ** np.arange(24)
# The nanoseconds that a level of the tree takes however few boxes it has.
_LEVEL_COST = 300_000.0
# A task has at least about so many boxes, and so many with markers.
_ROOTS_PER_TASK, _MARKED_PER_TASK = 16, 8


class Estimate(NamedTuple):
    """All in nanoseconds: the whole sweep, the dearest leaf, and what it took to find that out."""

    cost: float
    leaf_cost: float
    spent: float


class _Markers:
    """About `count` known points, followed down the tree from the whole grid."""

    def __init__(self, pruner: Pruner, known: KnownFront, count: int) -> None:
        self._places = pruner.grid.single(pruner.scan.places(some_of(known.points, count).keys))[:, 0]
        self._owners = np.zeros(len(self._places), dtype=np.int64)

    def counts(self, boxes: Boxes) -> Ints:
        return np.bincount(self._owners, minlength=len(boxes))

    def follow(self, boxes: Boxes, chosen: Ints, halves: Boxes) -> None:
        """Into the halves of the chosen boxes. Those in the other boxes are dropped."""
        firsts = np.full(len(boxes), -1)
        firsts[chosen] = np.arange(0, len(halves), 2)
        kept = (owners := firsts[self._owners]) >= 0
        self._places, owners = self._places[kept], owners[kept]
        self._owners = owners + (self._places > halves[owners, 1]).any(axis=1)


def estimate(pruner: Pruner, known: KnownFront, beam: int) -> Estimate:
    """Go down the tree level by level with about `beam` boxes at most, each of which stands for its weight in boxes.

    This is Knuth's (1975) estimator with many paths at once. Half of the beam goes by the markers. It finds the cost
    for each size of leaf: a box is reached if its parent would have been too dear a leaf.
    """
    random, markers, totals = np.random.default_rng(0), _Markers(pruner, known, 2 * beam), np.zeros(len(_LEAF_COSTS))
    boxes, weights, parents, spent = pruner.grid.whole, np.ones(1), np.array([np.inf]), 0.0
    # Nothing is gained by halving a leaf that costs no more than the bounds on its halves.
    least = max(_LEAF_COSTS[0], min(2 * pruner.box_cost, _LEAF_COSTS[-1]))
    while len(boxes):
        left, sizes, costs, _, scores, own, _ = pruner.test(boxes, known)
        reached = (parents > _LEAF_COSTS[:, None]) * weights
        as_leaves = np.where((costs <= _LEAF_COSTS[:, None]) | (sizes == 1), costs, 0)
        totals += reached @ own + (reached[:, left] * as_leaves).sum(axis=1)
        spent += _LEVEL_COST + pruner.box_cost * len(boxes)
        large = (costs > least) & (sizes > 1)
        chosen, costs = left[large], costs[large]
        chances = _chances(weights[chosen], markers.counts(boxes)[chosen], beam // 2)
        drawn = np.diff(np.floor(np.cumsum(np.append(random.random(), chances)))) > 0
        halves = pruner.grid.halves(boxes, chosen := chosen[drawn], scores)
        markers.follow(boxes, chosen, halves)
        boxes, weights, parents = halves, (weights[chosen] / chances[drawn]).repeat(2), costs[drawn].repeat(2)
    best = len(totals) - 1 - int(np.where(least <= _LEAF_COSTS, totals, np.inf)[::-1].argmin())
    return Estimate(float(totals[best]), float(_LEAF_COSTS[best]), spent)


def _chances(weights: Floats, markers: Ints, room: int) -> Floats:
    """Of each box to be kept, which add up to about `room`."""
    if len(weights) <= room:
        return np.ones(len(weights))
    shares = weights / weights.sum() + weights * markers / max(float(weights @ markers), 1.0)
    chances = shares * (room / shares.sum())
    for _ in range(3):
        chances = np.minimum(chances, 1.0)
        chances *= room / chances.sum()
    return np.minimum(chances, 1.0)


def deal(pruner: Pruner, known: KnownFront, leaf_cost: float, tasks: int) -> tuple[list[Boxes], int]:
    """Halve the top of the tree into boxes that share out evenly. Returns each task's, and the points pruned so far."""
    boxes, markers = pruner.grid.whole, _Markers(pruner, known, 4 * _MARKED_PER_TASK * tasks)
    most, pruned = max(markers.counts(boxes)[0] // (_MARKED_PER_TASK * tasks), 1), 0
    roots, loads = [boxes[:0]], [np.zeros(0, dtype=np.int64)]
    while tasks > 1 and len(boxes):
        counts, plenty = markers.counts(boxes), sum(map(len, roots)) + len(boxes) >= _ROOTS_PER_TASK * tasks
        chosen, halves = [], []
        for start in range(0, len(boxes), CHUNK):
            left, sizes, costs, points, scores, _, dropped = pruner.test(some := boxes[start : start + CHUNK], known)
            large = (costs > leaf_cost) & (sizes > 1) & ((counts[start + left] > most) | (not plenty))
            roots += [some[left[~large]], points]
            loads += [counts[start + left[~large]], np.zeros(len(points), dtype=np.int64)]
            chosen.append(start + left[large])
            halves.append(pruner.grid.halves(some, left[large], scores))
            pruned += dropped
        markers.follow(boxes, np.concatenate(chosen), boxes := np.concatenate(halves))
    boxes, load = np.concatenate([*roots, boxes]), np.concatenate([*loads, np.zeros(len(boxes))])
    boxes = boxes[np.lexsort([np.random.default_rng(0).random(len(boxes)), load])]
    return [boxes[first::tasks].copy() for first in range(tasks)], pruned
