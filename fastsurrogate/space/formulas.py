"""Formulas as expression trees. Python's parser reads them, and nothing is ever executed."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping
from functools import reduce
from graphlib import CycleError, TopologicalSorter

import numpy as np

from .._settings import listed
from .._trees import Tree, apply, constant, level, variable
from ..data.factors import Factors
from .bounds import axis_codes

MAX_FORMULA_LENGTH = 10_000
MAX_DEFINITIONS = 200

_OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "power"}
_FUNCTIONS = {name: name for name in ("sqrt", "exp", "log", "sin", "cos", "tanh")} | {"abs": "absolute"}
_EXTREMES = {"min": "minimum", "max": "maximum"}
_CONSTANTS = {"pi": np.pi}
_SIGNS = {"^": "**", "×": "*", "−": "-", "\n": " "}
# A name in backticks, a level in quotes, a number, a bare name, or any other character.
_TOKEN = re.compile(r"""`([^`]*)`|"([^"]*)"|'([^']*)'|([0-9.]+(?:[eE][-+]?[0-9]+)?)|(\w+)|(.)""", re.DOTALL)
_SYNTAX = (
    f"a formula takes numbers, names, + - * / ^ and {', '.join([*_FUNCTIONS, *_EXTREMES])}; "
    "put a name with spaces or signs in `backticks`"
)


def parse_definitions(define: Mapping[str, str], names: list[str], factors: Factors) -> dict[int, Tree]:
    """Each defined name's row and tree, ordered so that a tree reads only rows that come before it.

    `names` lists the rows, starting with the inputs.
    """
    if len(define) > MAX_DEFINITIONS:
        raise ValueError(f"define has {len(define):,} formulas; the limit is {MAX_DEFINITIONS}")
    trees = {}
    for name, formula in define.items():
        try:
            trees[names.index(name)] = _Parser(names, factors).parse(formula)
        except ValueError as error:
            what = f"read {name!r}" if name == formula else f"define {name!r} as {formula[:200]!r}"
            raise ValueError(f"cannot {what}: {error}") from None
    try:
        order = list(TopologicalSorter({row: tree.rows for row, tree in trees.items()}).static_order())
    except CycleError as error:
        circle = listed(dict.fromkeys(names[row] for row in error.args[1]))
        raise ValueError(f"the definition of {circle} depends on itself") from None
    return {row: trees[row] for row in order if row in trees}


def words_in(formula: str) -> list[str]:
    """What a formula may be using as names."""
    return [match[1] or match[5] for match in _TOKEN.finditer(formula) if match[1] or match[5]]


def unknown_names(formula: str, known: Collection[str]) -> list[str]:
    """The words of a formula that are no names, functions or constants. A level after == is not looked at."""
    words = words_in(re.sub(r"==\s*\w+", "", formula))
    return [word for word in words if word not in known and word not in (*_FUNCTIONS, *_EXTREMES, *_CONSTANTS)]


def sources_of(rows: Iterable[int], trees: Mapping[int, Tree]) -> set[int]:
    """These rows, and all that they read through the ordered `trees`."""
    sources = set(rows)
    for row in reversed(list(trees)):
        if row in sources:
            sources |= trees[row].rows
    return sources


def weighted_sum(terms: Iterable[tuple[float, Tree]], intercept: float = 0.0) -> Tree:
    products = (apply("multiply", constant(weight), tree) for weight, tree in terms)
    return reduce(lambda left, right: apply("add", left, right), products, constant(intercept))


class _Parser:
    def __init__(self, names: list[str], factors: Factors) -> None:
        self.names, self.factors = names, factors
        self.words: dict[str, str] = {}

    def parse(self, formula: str) -> Tree:
        if len(formula) > MAX_FORMULA_LENGTH:
            raise ValueError(f"it is longer than {MAX_FORMULA_LENGTH:,} characters")
        try:
            return self._tree(ast.parse(_TOKEN.sub(self._token, formula).strip(), mode="eval").body)
        except SyntaxError:
            raise ValueError(_SYNTAX) from None
        except (RecursionError, MemoryError, OverflowError):
            raise ValueError("it is nested too deeply, or holds too large a number") from None

    def _token(self, match: re.Match[str]) -> str:
        """Words are swapped for plain ones, since Python would refuse `yield` and respell `µ`."""
        text = match[match.lastindex or 0]
        if match[4] is not None:
            return text
        if match[6] is not None:
            if text in "#\\\0":
                raise SyntaxError
            return _SIGNS.get(text, text)
        self.words[word := f"w{len(self.words)}"] = text
        return f" {word} "

    def _tree(self, node: ast.expr) -> Tree:
        match node:
            case ast.Constant(value=int() | float() as number):
                return constant(number)
            case ast.Name(id=word):
                return self._quantity(self.words[word])
            case ast.UnaryOp(op=ast.UAdd() | ast.USub() as sign, operand=operand):
                return apply("negate", self._tree(operand)) if isinstance(sign, ast.USub) else self._tree(operand)
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
                return apply(_OPERATORS[type(operator)], self._tree(left), self._tree(right))
            case ast.Call(func=ast.Name(id=word), args=operands, keywords=[]):
                return self._call(self.words[word], operands)
            case ast.Compare(left=ast.Name(id=word), ops=[ast.Eq()], comparators=[wanted]):
                return self._is_level(self.words[word], self.words.get(text := ast.unparse(wanted), text))
        raise ValueError(_SYNTAX)

    def _quantity(self, name: str) -> Tree:
        if name not in self.names:
            if name in _CONSTANTS:
                return constant(_CONSTANTS[name])
            raise ValueError(f"{name!r} is none of {listed(self.names)}; put an awkward name in `backticks`")
        row, levels = self.names.index(name), self.factors.levels.get(name)
        if levels is None:
            return variable(row)
        if isinstance(levels[0], str):
            raise ValueError(f"{name!r} is categorical; (`{name}` == {levels[0]!r}) is 1 for that level, and else 0")
        return weighted_sum((float(value), level(row, code)) for code, value in enumerate(levels))

    def _call(self, function: str, operands: list[ast.expr]) -> Tree:
        if function in _FUNCTIONS and len(operands) == 1:
            return apply(_FUNCTIONS[function], self._tree(operands[0]))
        if function in _EXTREMES and len(operands) > 1:
            return reduce(lambda left, right: apply(_EXTREMES[function], left, right), map(self._tree, operands))
        raise ValueError(f"there is no function {function!r} of {len(operands)} values; {_SYNTAX}")

    def _is_level(self, name: str, wanted: str) -> Tree:
        if name not in self.factors.levels:
            raise ValueError(f"== tests the level of a categorical input, and {name!r} is not one")
        return level(self.names.index(name), int(axis_codes(name, np.array([wanted]), self.factors)[0]))
