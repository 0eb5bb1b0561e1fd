"""A weighted sum of trees as a SymPy expression."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy
from sympy.core.parameters import distribute
from sympy.printing.str import StrPrinter

from ..._trees import Node, Tree
from ...data.factors import Factors
from ..transforms import Transform
from .tree_sum import TreeSum

# A shift of more standard deviations than this would cost digits if SymPy multiplied it out.
_FAR = 100


class Bracket(sympy.UnevaluatedExpr):
    """A part of a formula that SymPy leaves whole until it is a number. `doit()` opens it."""

    is_commutative = True

    def __new__(cls, inside: sympy.Expr) -> Any:
        return inside if inside.is_number else super().__new__(cls, inside)

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        return self.args[0].diff(symbol)

    def _eval_evalf(self, bits: int) -> sympy.Expr:
        return Bracket(self.args[0]._evalf(bits))


def _exp(power: sympy.Expr) -> sympy.Expr:
    """SymPy would split exp(a + b) into factors, which can overflow."""
    return sympy.exp(Bracket(power) if power.has(sympy.Add) else power, evaluate=False)


def _symmetric(function: Any, parity: int) -> Callable[[sympy.Expr], sympy.Expr]:
    """An even (1) or odd (−1) function, written without a leading minus sign in its argument."""
    return lambda a: parity * function(-a, evaluate=False) if a.as_coeff_Mul()[0] < 0 else function(a, evaluate=False)


# Functions stay unevaluated, which is quicker and keeps SymPy from treating |x| as complex.
_OPERATORS: dict[str, Callable[..., sympy.Expr]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "square": lambda a: a**2,
    "exp": _exp,
    "sin": _symmetric(sympy.sin, -1),
    "cos": _symmetric(sympy.cos, 1),
    "tanh": _symmetric(sympy.tanh, -1),
    "plog": lambda a: sympy.log(sympy.Abs(a, evaluate=False), evaluate=False),
    "psqrt": lambda a: sympy.Pow(sympy.Abs(a, evaluate=False), sympy.S.Half, evaluate=False),
    "power": lambda a, b: a**b,
    "minimum": lambda a, b: sympy.Min(a, b, evaluate=False),
    "maximum": lambda a, b: sympy.Max(a, b, evaluate=False),
    "log": lambda a: sympy.log(a, evaluate=False),
    "sqrt": lambda a: sympy.Pow(a, sympy.S.Half, evaluate=False),
    "negate": lambda a: -a,
    "absolute": lambda a: sympy.Abs(a, evaluate=False),
}


def expression(
    function: TreeSum, factors: Factors, transform: Transform, symbols: Sequence[sympy.Symbol] | None = None
) -> sympy.Expr:
    """The prediction in terms of one symbol per input, by default named after it."""
    inputs = list(symbols or map(sympy.Symbol, factors.names))
    for row, floor in factors.log_inputs.floors.items():
        positive = inputs[row] if factors.lower[row] > 0 else _OPERATORS["maximum"](inputs[row], _number(floor))
        inputs[row] = _OPERATORS["log"](positive)

    def visit(node: Node, *operands: sympy.Expr) -> sympy.Expr:
        if operands:
            return _OPERATORS[node.name](*operands)
        if node.name == "constant":
            return _number(node.factor)
        if node.name == "level":
            return _indicator(inputs[node.row], factors.level_values[node.row].tolist(), int(node.shift))
        centred = inputs[node.row] - _number(node.shift)
        is_far = abs(node.shift) > _FAR * factors.scale[node.row] and node.row not in factors.log_inputs
        return _number(node.factor) * (Bracket(centred) if is_far else centred)

    def term(weight: float, tree: Tree) -> sympy.Expr:
        factor, rest = tree.fold(visit).as_coeff_Mul()
        return _number(float(f"{weight * float(factor):.15g}")) * rest

    with distribute(False):  # Keeps a (x − c) as it is written.
        terms = [term(weight, tree) for weight, tree in function.terms]
        total = sympy.Add(_number(function.intercept), *terms)
        return in_units(total, transform)


def in_units(modelled: sympy.Expr, transform: Transform) -> sympy.Expr:
    """The inverse transform of an expression."""

    def visit(node: Node, *operands: sympy.Expr) -> sympy.Expr:
        if operands:
            return _OPERATORS[node.name](*operands)
        return _number(node.factor) if node.name == "constant" else modelled

    return transform.inverse_tree.fold(visit)


def readable(formula: sympy.Expr, factors: Factors) -> str:
    """The formula as text for people, with a level's indicator written [input = level]."""

    class Printer(StrPrinter):
        def _print_Piecewise(self, indicator: Any) -> str:
            symbol, value = indicator.args[0].cond.args
            code = abs(factors.level_values[factors.position(symbol.name)] - float(value)).argmin()
            return f"[{symbol.name} = {factors.levels[symbol.name][code]}]"

    return Printer({"full_prec": False}).doprint(formula)


def _number(value: float) -> sympy.Expr:
    if value.is_integer() and abs(value) < 1e6:
        return sympy.Integer(int(value))
    # SymPy prints only 15 digits unless it is told to keep more.
    return sympy.Float(repr(value), 15 if float(f"{value:.15g}") == value else 17)


def _indicator(symbol: sympy.Symbol, values: list[float], code: int) -> sympy.Expr:
    is_level = sympy.Eq(symbol, _number(values[code]), evaluate=False)
    return sympy.Piecewise((1, is_level), (0, True), evaluate=False)
