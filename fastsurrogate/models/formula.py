"""A weighted sum of trees as a SymPy expression."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy
from sympy.core.parameters import distribute
from sympy.printing.str import StrPrinter

from ..data.factors import Factors
from .tree_sum import TreeSum
from .trees import Node

# Functions stay unevaluated: SymPy would split exp(a + b) into factors that can overflow, and treat |x| as complex.
_OPERATORS: dict[str, Callable[..., sympy.Expr]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
    "square": lambda a: a**2,
    "exp": lambda a: sympy.exp(a, evaluate=False),
    "sin": lambda a: sympy.sin(a, evaluate=False),
    "cos": lambda a: sympy.cos(a, evaluate=False),
    "tanh": lambda a: sympy.tanh(a, evaluate=False),
    "plog": lambda a: sympy.log(sympy.Abs(a, evaluate=False), evaluate=False),
    "psqrt": lambda a: sympy.Pow(sympy.Abs(a, evaluate=False), sympy.S.Half, evaluate=False),
}


def expression(
    function: TreeSum, factors: Factors, logged: bool, symbols: Sequence[sympy.Symbol] | None = None
) -> sympy.Expr:
    """The prediction in terms of one symbol per input, by default named after it."""
    inputs = symbols or [sympy.Symbol(name) for name in factors.names]

    def visit(node: Node, *operands: sympy.Expr) -> sympy.Expr:
        if operands:
            return _OPERATORS[node.name](*operands)
        if node.name == "constant":
            return _number(node.factor)
        if node.name == "level":
            return _indicator(inputs[node.row], factors.level_values[node.row].tolist(), int(node.shift))
        if node.shift == 0:
            return _number(node.factor) * inputs[node.row]
        # Even a factor of 1.0 stays, to keep the shift from merging with other constants.
        return _decimal(node.factor) * (inputs[node.row] - _number(node.shift))

    with distribute(False):  # Multiplying out a (x − c) would lose the digits of an x near a large c.
        terms = [_number(weight) * tree.fold(visit) for weight, tree in function.terms]
        total = sympy.Add(_number(function.intercept), *terms)
        return sympy.exp(total, evaluate=False) if logged else total


def readable(formula: sympy.Expr, factors: Factors) -> str:
    """The formula as text for people, with a level's indicator written [input = level]."""

    class Printer(StrPrinter):
        def _print_Piecewise(self, indicator: Any) -> str:
            symbol, value = indicator.args[0].cond.args
            code = abs(factors.level_values[factors.position(symbol.name)] - float(value)).argmin()
            return f"[{symbol.name} = {factors.levels[symbol.name][code]}]"

    return Printer({"full_prec": False}).doprint(formula)


def _decimal(value: float) -> sympy.Float:
    # From text, SymPy keeps and prints every digit. From a float it prints only 15.
    return sympy.Float(repr(value))


def _number(value: float) -> sympy.Expr:
    return sympy.Integer(int(value)) if value.is_integer() and abs(value) < 1e6 else _decimal(value)


def _indicator(symbol: sympy.Symbol, values: list[float], code: int) -> sympy.Expr:
    is_level = sympy.Eq(symbol, _number(values[code]), evaluate=False)
    return sympy.Piecewise((1, is_level), (0, True), evaluate=False)
