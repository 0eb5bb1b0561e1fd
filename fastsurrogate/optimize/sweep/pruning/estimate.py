"""What a pruned sweep will cost, and with which size of leaf it costs least, from a random part of its tree."""

from typing import NamedTuple

import numpy as np

from ...pareto.known_front import KnownFront
from .branching import Pruner

# The costs of a leaf to choose from, in nanoseconds.
_LEAF_COSTS = 500.0 * np.sqrt(2.0) ** np.arange(24)
# The nanoseconds that a level of the tree takes however few boxes it has.
_LEVEL_COST = 150_000.0


class Estimate(NamedTuple):
    """All in nanoseconds: the whole sweep, the dearest leaf, and what it took to find that out."""

    cost: float
    leaf_cost: float
    spent: float


def estimate(pruner: Pruner, known: KnownFront, beam: int) -> Estimate:
    """Go down the tree level by level with at most `beam` boxes, each of which stands for `weight` of them.

    This is Knuth's (1975) estimator, with many paths at once. A box counts for a leaf cost below its parent's cost.
    """
    random, boxes, parents = np.random.default_rng(0), pruner.grid.whole, np.array([np.inf])
    totals, weight, spent = np.zeros(len(_LEAF_COSTS)), 1.0, 0.0
    while len(boxes):
        left, sides, costs, scores, _ = pruner.test(boxes, known)
        reached, single = parents > _LEAF_COSTS[:, None], sides[0] * sides[1] == 1
        leaves = reached[:, left] & ((costs <= _LEAF_COSTS[:, None]) | single)
        totals += weight * (pruner.box_cost * reached.sum(axis=1) + np.where(leaves, costs, 0.0).sum(axis=1))
        spent += _LEVEL_COST + pruner.box_cost * len(boxes)
        # Below a leaf that costs no more than the bounds on its halves, nothing is left to gain.
        chosen = np.flatnonzero((costs > max(_LEAF_COSTS[0], 2 * pruner.box_cost)) & ~single)
        if len(chosen) > beam // 2:
            weight *= len(chosen) / (beam // 2)
            chosen = chosen[
                ((np.arange(beam // 2) + random.random(beam // 2)) * (len(chosen) / (beam // 2))).astype(int)
            ]
        boxes, parents = pruner.grid.halves(boxes, left[chosen], scores), costs[chosen].repeat(2)
    best = int(np.where(2 * pruner.box_cost <= _LEAF_COSTS, totals, np.inf)[::-1].argmin())
    return Estimate(float(totals[::-1][best]), float(_LEAF_COSTS[::-1][best]), spent)
