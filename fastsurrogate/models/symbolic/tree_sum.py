"""The fitted function of MGGP and of a response surface."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from ..._arrays import Floats
from ..._compiled.trees.interpreter import MAX_NODES, add_gradients, sum_means
from ..._trees import Node, Tree, pack_sum
from ...data.factors import Factors
from ...data.training import Training
from ..fitted import Fitted

# The operators that a sum may hold, each with its cost in nanoseconds.
OPERATOR_COSTS = {
    **dict.fromkeys(("add", "subtract", "multiply", "square"), 0.06),
    **dict.fromkeys(("divide", "psqrt"), 0.3),
    **dict.fromkeys(("exp", "sin", "cos", "tanh", "plog"), 0.6),
}
_LEAF_COST = 0.08


class TreeSum(Fitted):
    """`intercept` + Σ weight × tree over `terms`. Row j of a tree is input j's code."""

    is_formula = True

    def __init__(self, intercept: float, terms: Iterable[tuple[float, Tree]]) -> None:
        self.intercept = float(intercept)
        self.terms = [(float(weight), tree) for weight, tree in terms]
        self._packed = pack_sum(self.intercept, self.terms)
        self._largest = max((len(tree.nodes) for _, tree in self.terms), default=0)
        self._cost = 1 + sum(OPERATOR_COSTS.get(node.name, _LEAF_COST) for _, tree in self.terms for node in tree.nodes)

    @property
    def cost(self) -> float:
        return self._cost

    @property
    def packed(self) -> Floats:
        return self._packed

    def mean(self, codes: Floats, out: Floats) -> None:
        sum_means(self._packed, self._largest, codes, out)

    def gradient(self, codes: Floats) -> Floats:
        slopes = np.zeros(codes.shape)
        add_gradients(self._packed, self._largest, codes, slopes)
        return slopes

    def state(self) -> dict[str, Any]:
        terms = [{"weight": weight, "nodes": [list(node) for node in tree.nodes]} for weight, tree in self.terms]
        return {"intercept": self.intercept, "terms": terms}

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        terms = [(_finite(one["weight"]), _read_tree(one["nodes"], training.factors)) for one in state["terms"]]
        return cls(_finite(state["intercept"]), terms)


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise ValueError(f"a formula holds the number {number}")
    return float(number)


def _read_tree(saved: list[Any], factors: Factors) -> Tree:
    if len(saved) > MAX_NODES:
        raise ValueError(f"a tree has {len(saved):,} nodes; the limit is {MAX_NODES}")
    nodes = tuple(Node(name, row, _finite(shift), _finite(factor)) for name, row, shift, factor in saved)
    for name, row, shift, _ in nodes:
        levels = factors.level_counts[row] if type(row) is int and 0 <= row < len(factors.names) else -1
        leaves = {"constant": levels >= 0, "variable": levels == 0, "level": shift in range(levels)}
        if not leaves.get(name, name in OPERATOR_COSTS and row == 0):
            raise ValueError(f"a tree holds {name!r} of input {row!r}, which this model cannot have")
    return Tree(nodes)


def decimal_places(size: float) -> int:
    """The place after the decimal point of the first digit of a positive number; 0 for the units."""
    return -math.floor(math.log10(size))


def round_centres(factors: Factors) -> list[float]:
    """A short number near the middle of each input, to subtract from it."""
    pairs = zip(factors.centre.tolist(), factors.scale.tolist(), strict=True)
    return [round(centre, decimal_places(scale / 2)) + 0.0 for centre, scale in pairs]
