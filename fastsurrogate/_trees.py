"""Expression trees: build one from leaves and operators, evaluate it over many points, or fold it into text.

>>> cost = apply("add", apply("multiply", constant(0.5), variable(0)), apply("sqrt", variable(1)))
>>> cost.evaluate(np.array([[2.0, 4.0], [9.0, 16.0]]))
array([4., 6.])
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from ._arrays import Floats
from ._compiled.trees import interpreter as machine

Folded = TypeVar("Folded")

# Undefined results are NaN or infinite, but for the protected plog, ln|x| with 0 at 0, and psqrt, √|x|.
BINARY = ("add", "subtract", "multiply", "divide", "power", "minimum", "maximum")
UNARY = ("square", "exp", "sin", "cos", "tanh", "plog", "psqrt", "log", "sqrt", "negate", "absolute")
LEAVES = ("constant", "variable", "level")
OPERATIONS: dict[str, int] = {name: getattr(machine, name.upper()) for name in LEAVES + BINARY + UNARY}
_NAMES = {operation: name for name, operation in OPERATIONS.items()}


class Node(NamedTuple):
    """A leaf is `factor` ("constant"), (row − `shift`) × `factor` ("variable"), or row == `shift` ("level")."""

    name: str
    row: int = 0
    shift: float = 0.0
    factor: float = 0.0

    @property
    def arity(self) -> int:
        return 0 if self.name in LEAVES else 2 if self.name in BINARY else 1


@dataclass(frozen=True)
class Tree:
    """Nodes in postfix order. It is immutable and pickles."""

    nodes: tuple[Node, ...]

    @classmethod
    def unpack(cls, packed: Floats) -> "Tree":
        """The inverse of `packed`."""
        nodes = [Node(_NAMES[int(code)], int(link), shift, factor) for code, link, shift, factor in packed.tolist()]
        return cls(tuple(Node(node.name) if node.arity else node for node in nodes))

    @cached_property
    def packed(self) -> Floats:
        """(nodes, NODE), for compiled code. Raises `ValueError` unless the nodes make exactly one tree."""
        roots: list[int] = []
        packed = []
        for position, node in enumerate(self.nodes):
            if node.name not in OPERATIONS or node.row < 0 or len(roots) < node.arity:
                raise ValueError(f"node {position} of a tree, {node.name!r}, is unknown or lacks operands")
            link = position - roots[-node.arity] if node.arity else node.row
            roots[len(roots) - node.arity :] = [position]
            packed.append((OPERATIONS[node.name], link, node.shift, node.factor))
        if len(roots) != 1:
            raise ValueError(f"the nodes make {len(roots)} trees instead of one")
        return np.array(packed, dtype=np.float64)

    @cached_property
    def rows(self) -> frozenset[int]:
        """The rows that the tree reads."""
        return frozenset(node.row for node in self.nodes if node.name in ("variable", "level"))

    @cached_property
    def _packed_sum(self) -> Floats:
        return pack_sum(-0.0, [(1.0, self)])

    def evaluate(self, rows: Floats, out: Floats | None = None) -> Floats:
        """The tree at each column of the (d, m) array `rows`. `out` may be one of those rows."""
        rows = np.require(rows, np.float64, ["C", "W"])
        out = np.empty(rows.shape[1]) if out is None else out
        if max(self.rows, default=-1) >= len(rows) or out.shape != rows.shape[1:]:
            raise ValueError(f"a tree over rows {sorted(self.rows)} cannot turn {rows.shape} into {out.shape}")
        machine.sum_means(self._packed_sum, len(self.nodes), rows, out)
        return out

    def gradient(self, rows: Floats) -> Floats:
        """(d, m): the slope of `evaluate` in each row."""
        rows, slopes = np.require(rows, np.float64, ["C", "W"]), np.zeros(rows.shape)
        if max(self.rows, default=-1) >= len(rows):
            raise ValueError(f"a tree over rows {sorted(self.rows)} cannot take {rows.shape}")
        machine.add_gradients(self._packed_sum, len(self.nodes), rows, slopes)
        return slopes

    def fold(self, visit: Callable[..., Folded]) -> Folded:
        """Call `visit(node, *results_of_its_operands)` from the leaves up, and return the root's result."""
        results: list[Folded] = []
        for node in self.nodes:
            first = len(results) - node.arity
            results[first:] = [visit(node, *results[first:])]
        return results[0]


def constant(value: float) -> Tree:
    return Tree((Node("constant", factor=float(value)),))


def variable(row: int, shift: float = 0.0, factor: float = 1.0) -> Tree:
    return Tree((Node("variable", int(row), float(shift), float(factor)),))


def level(row: int, code: int) -> Tree:
    """1 where the row equals `code`, and 0 elsewhere."""
    return Tree((Node("level", int(row), float(code)),))


def apply(name: str, *operands: Tree) -> Tree:
    """One of BINARY on two operands, or one of UNARY on one."""
    if name == "power" and operands[1] == constant(2):
        return apply("square", operands[0])
    return Tree((*(node for operand in operands for node in operand.nodes), Node(name)))


def pack_sum(intercept: float, terms: Iterable[tuple[float, Tree]]) -> Floats:
    """The `packed` of intercept + Σ weight × tree."""
    parts = (part for weight, tree in terms for part in ([weight, len(tree.nodes)], tree.packed.ravel()))
    return np.concatenate([[intercept], *parts], dtype=np.float64)
