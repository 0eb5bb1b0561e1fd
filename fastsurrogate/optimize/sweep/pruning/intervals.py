"""Interval arithmetic on the formulas of a search.

*Ends* are a (2, m) array: the least and the most that a quantity can be in each of m boxes. They hold for the values
as the interpreter computes them, and say nothing of those that are NaN, which no search accepts.
"""

import math
from collections.abc import Callable

import numpy as np

from ...._arrays import Bools, Floats
from ...._trees import Node, Tree

EPSILON = np.finfo(np.float64).eps
_OUTWARDS = np.array([[-1.0], [1.0]])
ANYTHING = _OUTWARDS * np.inf


def settled(ends: Floats) -> Floats:
    """An end that came out as NaN is no bound."""
    return np.where(np.isnan(ends), ANYTHING, ends) if np.isnan(ends.sum()) else ends


def widened(ends: Floats, size: Floats | float = 1e-300) -> Floats:
    """With room for the rounding of a function that is not correctly rounded, on numbers of their size or of this."""
    return np.where(np.isinf(ends), ends, ends + _OUTWARDS * (16 * EPSILON) * (np.abs(ends) + size))


def tree_ends(tree: Tree, rows: Floats) -> Floats:
    """From the ends (2, rows, m) of the rows that the tree reads."""
    with np.errstate(all="ignore"):
        ends = tree.fold(lambda node, *operands: _node_ends(node, rows, *operands))
    return np.broadcast_to(ends, (2, rows.shape[2]))


def _node_ends(node: Node, rows: Floats, *operands: Floats) -> Floats:
    """Rounding never reverses an order, so the correctly rounded operations need no room for it."""
    if node.name == "constant":
        return np.full((2, 1), node.factor)
    if operands:
        return settled(_OPERATORS[node.name](*operands))
    low, high = ends = rows[:, node.row]
    if node.name == "level":
        return np.array([(low == node.shift) & (high == node.shift), (low <= node.shift) & (node.shift <= high)], float)
    return settled(((ends - node.shift) * node.factor)[:: -1 if node.factor < 0 else 1])


def _hull(first: Floats, second: Floats) -> Floats:
    return np.array([np.minimum(first, second).min(axis=0), np.maximum(first, second).max(axis=0)])


def _holds_zero(a: Floats) -> Bools:
    return (a[0] <= 0) & (a[1] >= 0)


def _multiply(a: Floats, b: Floats) -> Floats:
    return _hull(a * b[0], a * b[1])


def _divide(a: Floats, b: Floats) -> Floats:
    return np.where(_holds_zero(b), ANYTHING, _hull(a / b[0], a / b[1]))


def _absolute(a: Floats) -> Floats:
    return np.array([np.maximum(np.maximum(a[0], -a[1]), 0.0), np.maximum(-a[0], a[1])])


def _power(base: Floats, exponent: Floats) -> Floats:
    """A negative base has whole powers only, which have the size of those of its absolute value."""
    size = _absolute(base)
    sizes = np.maximum(widened(settled(_hull(size ** exponent[0], size ** exponent[1]))), 0.0)
    fixed = exponent[0] == exponent[1]
    odd = fixed & (exponent[0] % 2 == 1)
    positive = (base[0] > 0) | (fixed & ~odd) | ((base[0] == 0) & (exponent[0] >= 0))
    signed = np.where(odd & (base[1] < 0), -sizes[::-1], _OUTWARDS * sizes[1])
    return np.where(positive, sizes, signed)


def _wave(a: Floats, function: np.ufunc, crest: float) -> Floats:
    turns = widened((a - crest) / (2 * math.pi), 1.0)
    at_ends = widened(np.sort(function(a), axis=0), 1.0)
    passes = [~(np.floor(turns[1] + shift) < np.ceil(turns[0] + shift)) for shift in (0.5, 0.0)]
    return np.where(passes, widened(_OUTWARDS), at_ends)


_OPERATORS: dict[str, Callable[..., Floats]] = {
    "add": np.add,
    "subtract": lambda a, b: a - b[::-1],
    "multiply": _multiply,
    "divide": _divide,
    "power": _power,
    "minimum": np.minimum,
    "maximum": np.maximum,
    "square": lambda a: np.square(_absolute(a)),
    "exp": lambda a: np.maximum(widened(np.exp(a)), 0.0),
    "sin": lambda a: _wave(a, np.sin, math.pi / 2),
    "cos": lambda a: _wave(a, np.cos, 0.0),
    "tanh": lambda a: widened(np.tanh(a)),
    "log": lambda a: widened(np.log(np.maximum(a, 0.0))),
    "sqrt": lambda a: np.sqrt(np.maximum(a, 0.0)),
    "negate": lambda a: -a[::-1],
    "absolute": _absolute,
}
