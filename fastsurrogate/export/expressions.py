"""Expression trees, and their slopes, as text."""

from collections.abc import Callable, Iterable

from .._trees import Node, Tree
from .writer import Writer, number, signed

# How tightly an expression holds together.
_SUM, _PRODUCT, _ATOM = range(3)
Expression = tuple[str, int]
# The name of a variable, or the expression of a level's indicator.
Leaf = Callable[[Node], str]
# A longer expression gets a name, which keeps lines short and works out a repeated part once.
_LONGEST = 80


def spelled(tree: Tree, writer: Writer, leaf: Leaf) -> str:
    """It can stand in a product as it is. Brackets keep the tree's order of operations, and with it the rounding."""
    return _held(tree.fold(lambda node, *operands: _node(writer, leaf, node, *operands)), _ATOM)


def total(writer: Writer, word: str, terms: Iterable[str]) -> str:
    """A name for the sum of these terms, each of which starts with its sign."""
    text = ""
    for term in terms:
        text = f"{writer.let(word, text) if len(text) > _LONGEST else text} {term}" if text else f"0.0 {term}"
    return writer.let(word, text.removeprefix("0.0 + ") or "0.0")


def slopes(tree: Tree, writer: Writer, leaf: Leaf) -> list[tuple[int, str]]:
    """For each variable leaf, its row and the slope of the tree along it. Only for a fitted sum's operators."""

    def visit(node: Node, *operands: tuple[str, list[tuple[int, str]]]) -> tuple[str, list[tuple[int, str]]]:
        values = [value for value, _ in operands]
        value = writer.let("a", _node(writer, leaf, node, *((one, _ATOM) for one in values))[0])
        if not operands:
            return value, [(node.row, f"({number(node.factor)})")] * (node.name == "variable")
        partials = zip(_partials(writer, node.name, value, *values), operands, strict=True)
        return value, [
            (row, writer.let("d", writer.product(f"({outer})", inner)))
            for outer, (_, own) in partials
            for row, inner in own
        ]

    return tree.fold(visit)[1]


def _partials(writer: Writer, name: str, value: str, a: str, b: str = "") -> list[str]:
    over, product, is_zero = f" {writer.over} ", writer.product, writer.call("equal", a, "0.0")
    return {
        "add": ["1.0", "1.0"],
        "subtract": ["1.0", "-1.0"],
        "multiply": [b, a],
        "divide": [f"1.0{over}{b}", f"-{value}{over}{b}"],
        "square": [product("2.0", a)],
        "exp": [value],
        "sin": [writer.call("cos", a)],
        "cos": [f"-{writer.call('sin', a)}"],
        "tanh": [f"1.0 - {product(value, value)}"],
        "plog": [f"(1.0 - {is_zero}){over}({a} + {is_zero})"],
        "psqrt": [f"{product('0.5', value)}{over}({a} + {is_zero})"],
    }[name]


def _node(writer: Writer, leaf: Leaf, node: Node, *given: Expression) -> Expression:
    if not given:
        return _leaf(writer, leaf, node)
    operands = [(writer.let("a", text), _ATOM) if len(text) > _LONGEST else (text, hold) for text, hold in given]
    first = operands[0][0]
    if node.name in ("minimum", "maximum"):
        names = [text if text.isidentifier() else writer.let("a", text) for text, _ in operands]
        return writer.call(node.name, *names), _ATOM
    if node.name in ("power", "square"):
        return writer.call("power", first, _held(operands[1], _ATOM) if node.name == "power" else "2"), _ATOM
    if len(operands) == 2:
        signs = {"add": "+", "subtract": "-", "multiply": writer.times, "divide": writer.over}
        hold = _SUM if node.name in ("add", "subtract") else _PRODUCT
        return f"{_held(operands[0], hold)} {signs[node.name]} {_held(operands[1], hold + 1)}", hold
    if node.name == "psqrt":
        return writer.call("sqrt", writer.call("abs", first)), _ATOM
    if node.name == "plog":
        size = writer.let("a", writer.call("abs", first))
        return writer.call("log", f"{size} + {writer.call('equal', size, '0.0')}"), _ATOM
    if node.name == "negate":
        return f"-{_held(operands[0], _ATOM)}", _SUM
    return writer.call("abs" if node.name == "absolute" else node.name, first), _ATOM


def _leaf(writer: Writer, leaf: Leaf, node: Node) -> Expression:
    if node.name == "constant":
        return number(node.factor), _SUM if node.factor < 0 else _ATOM
    if node.name == "level":
        return leaf(node), _ATOM
    centred = (f"{leaf(node)} {signed(-node.shift)}", _SUM) if node.shift else (leaf(node), _ATOM)
    return centred if node.factor == 1 else (writer.product(_held(centred, _PRODUCT), number(node.factor)), _PRODUCT)


def _held(expression: Expression, least: int) -> str:
    text, hold = expression
    return text if hold >= least else f"({text})"
