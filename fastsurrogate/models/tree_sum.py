"""The fitted function of MGGP and of a response surface, and what those two models share."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from .._arrays import Floats
from .._compiled.trees import MAX_NODES, add_gradients, sum_means
from ..data.factors import Factors
from ..data.training import Training
from .fitted import Fitted
from .model import Model
from .trees import Node, Tree, pack_sum

if TYPE_CHECKING:
    import sympy

# The operators that a sum may hold, since compiled code knows their slopes, each with its cost in nanoseconds.
OPERATOR_COSTS = {
    **dict.fromkeys(("add", "subtract", "multiply", "square"), 0.06),
    **dict.fromkeys(("divide", "psqrt"), 0.3),
    **dict.fromkeys(("exp", "sin", "cos", "tanh", "plog"), 0.6),
}
_LEAF_COST = 0.08
_MOST_SHOWN_TERMS = 100


class TreeSum(Fitted):
    """`intercept` + Σ weight × tree over `terms`. Row j of a tree is input j's code."""

    is_formula = True

    def __init__(self, intercept: float, terms: Iterable[tuple[float, Tree]]) -> None:
        self.intercept = float(intercept)
        self.terms = [(float(weight), tree) for weight, tree in terms]
        self._body = pack_sum(self.intercept, self.terms)
        self._largest = max((len(tree.nodes) for _, tree in self.terms), default=0)
        self._cost = 1 + sum(OPERATOR_COSTS.get(node.name, _LEAF_COST) for _, tree in self.terms for node in tree.nodes)

    @property
    def cost(self) -> float:
        return self._cost

    @property
    def body(self) -> Floats:
        return self._body

    def mean(self, codes: Floats, out: Floats) -> None:
        sum_means(self._body, self._largest, codes, out)

    def gradient(self, codes: Floats) -> Floats:
        slopes = np.zeros(codes.shape)
        add_gradients(self._body, self._largest, codes, slopes)
        return slopes

    def state(self) -> dict[str, Any]:
        terms = [{"weight": weight, "nodes": [list(node) for node in tree.nodes]} for weight, tree in self.terms]
        return {"intercept": self.intercept, "terms": terms}

    @classmethod
    def restore(cls, state: dict[str, Any], training: Training, target: Floats) -> Self:
        terms = [(_finite(one["weight"]), _read_tree(one["nodes"], training.factors)) for one in state["terms"]]
        return cls(_finite(state["intercept"]), terms)


def _finite(number: Any) -> float:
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


Sum = TypeVar("Sum", bound=TreeSum)

# Kept apart from the functions, because unpickling makes SymPy rearrange an expression.
_expressions: WeakKeyDictionary[TreeSum, "sympy.Expr"] = WeakKeyDictionary()


class FormulaModel(Model[Sum]):
    """A model that can be written down."""

    def formula(self, response: str | None = None) -> "sympy.Expr":
        """One response's prediction as a SymPy expression, in the user's names and units.

        A categorical input's symbol takes the number that stands for its level in arrays.
        """
        position = self.response_position(response)
        return self._expression(position, self.fitted_[position])

    def _expression(self, response: int, function: TreeSum) -> "sympy.Expr":
        from .formula import expression

        if function not in _expressions:
            _expressions[function] = expression(function, self.training_.factors, self.logged_[response])
        return _expressions[function]

    def _describe(self, response: int) -> list[str]:
        if (terms := len(self.fitted_[response].terms)) > _MOST_SHOWN_TERMS:
            return [f"A sum of {terms:,} terms; formula() gives them"]
        from .formula import readable

        name, factors = self.responses_[response], self.training_.factors
        return [f"{name} = {readable(self._expression(response, self.fitted_[response]), factors)}"]


def decimal_places(size: float) -> int:
    """The place after the decimal point of the first digit of a positive number; 0 for the units."""
    return -math.floor(math.log10(size))


def round_centres(factors: Factors) -> list[float]:
    """A short number near the middle of each input, to subtract from it."""
    pairs = zip(factors.centre.tolist(), factors.scale.tolist(), strict=True)
    return [round(centre, decimal_places(scale / 2)) + 0.0 for centre, scale in pairs]
