"""The body of an exported function, for either kind of fitted function."""

from collections.abc import Sequence

import numpy as np

from .._trees import Node
from ..data.factors import Factors
from ..models.fitted import Fitted
from ..models.kernel.expansion import KernelExpansion
from ..models.symbolic.tree_sum import TreeSum
from ..models.transforms import Transform
from .languages import Language, Lines, number, signed
from .names import Namespace
from .parts import InputPart, input_parts

# How tightly an expression holds together.
_SUM, _PRODUCT, _ATOM = range(3)
Expression = tuple[str, int]


class Statements:
    """Collects `lines` that leave the prediction in the variable `result`."""

    def __init__(self, language: Language, names: Namespace, factors: Factors, arguments: Sequence[str]) -> None:
        self._language, self._names, self._factors, self._arguments = language, names, factors, arguments
        self._call, self._times = language.call, f" {language.times} "
        self.lines: Lines = []
        self.result = names.claim("total")

    def evaluate(self, function: Fitted, transform: Transform) -> None:
        if isinstance(function, KernelExpansion):
            self._expansion(function)
        else:
            assert isinstance(function, TreeSum)
            self._tree_sum(function)
        if not transform.is_identity:

            def visit(node: Node, *operands: Expression) -> Expression:
                return (self.result, _ATOM) if node.name == "variable" else self._node(node, *operands)

            self.lines.append(self._language.assign(self.result, transform.inverse_tree.fold(visit)[0], new=False))

    def _let(self, word: str, value: str, lines: Lines | None = None) -> str:
        """A new variable."""
        name = self._names.claim(word)
        (self.lines if lines is None else lines).append(self._language.assign(name, value))
        return name

    def _add(self, weight: float, term: str) -> None:
        value = f"{self.result} {signed(weight)}{self._times}{term}"
        self.lines.append(self._language.assign(self.result, value, new=False))

    def _tree_sum(self, function: TreeSum) -> None:
        self.lines.append(self._language.assign(self.result, number(function.intercept)))
        for weight, tree in function.terms:
            self._add(weight, _held(tree.fold(self._node), _ATOM))

    def _node(self, node: Node, *operands: Expression) -> Expression:
        """Brackets keep the tree's order of operations, and with it the rounding."""
        if not operands:
            return self._leaf(node)
        first = operands[0][0]
        if node.name in ("power", "minimum", "maximum"):
            return self._call(node.name, first, _held(operands[1], _ATOM)), _ATOM
        if len(operands) == 2:
            signs = {"add": "+", "subtract": "-", "multiply": self._language.times, "divide": self._language.over}
            hold = _SUM if node.name in ("add", "subtract") else _PRODUCT
            return f"{_held(operands[0], hold)} {signs[node.name]} {_held(operands[1], hold + 1)}", hold
        if node.name == "square":
            return self._call("power", first, "2"), _ATOM
        if node.name == "psqrt":
            return self._call("sqrt", self._call("abs", first)), _ATOM
        if node.name == "plog":
            size = self._let("a", self._call("abs", first))
            return self._call("log", f"{size} + {self._call('equal', size, '0.0')}"), _ATOM
        if node.name == "negate":
            return f"-{_held(operands[0], _ATOM)}", _SUM
        return self._call("abs" if node.name == "absolute" else node.name, first), _ATOM

    def _leaf(self, node: Node) -> Expression:
        if node.name == "constant":
            return number(node.factor), _SUM if node.factor < 0 else _ATOM
        argument = self._arguments[node.row]
        if node.name == "level":
            return self._call("equal", argument, number(self._factors.level_values[node.row][int(node.shift)])), _ATOM
        centred = (f"{argument} {signed(-node.shift)}", _SUM) if node.shift else (argument, _ATOM)
        return (
            centred if node.factor == 1 else (f"{_held(centred, _PRODUCT)}{self._times}{number(node.factor)}", _PRODUCT)
        )

    def _expansion(self, function: KernelExpansion) -> None:
        basis, parts = function.basis, input_parts(function, self._factors)
        self.lines.append(self._language.assign(self.result, "0.0"))
        placed = [self._place(j, part, basis.unbounded) for j, part in enumerate(parts)]
        weight, centre = self._names.claim("weight"), [self._names.claim(f"v{j + 1}") for j in range(len(parts))]
        body: Lines = []
        triples = list(zip(parts, placed, centre, strict=True))
        if basis.kernel == "poly":
            terms = [self._call("equal", u, v) if part.levels else u + self._times + v for part, u, v in triples]
            kernel = self._call("power", " + ".join(["1.0", *terms]), str(basis.degree))
        else:
            gaps = [self._let(f"t{j + 1}", self._gap(*triple), body) for j, triple in enumerate(triples)]
            kernel = self._stationary(basis.kernel, gaps)
        body.append(self._language.assign(self.result, f"{self.result} + {weight}{self._times}{kernel}", new=False))
        rows = np.column_stack([function.weights[: function.centres.shape[1]], *(part.centres for part in parts)])
        spare = [self._names.claim(word) for word in ("centres", "row")]
        self.lines += self._language.for_each(rows.tolist(), [weight, *centre], body, spare)
        # Last, so that a large constant does not round the terms.
        self.lines.append(
            self._language.assign(self.result, f"{self.result} {signed(function.weights[-1])}", new=False)
        )

    def _place(self, j: int, part: InputPart, unbounded: bool) -> str:
        """Add one input's trend, and name its coordinate or level."""
        argument, times, over = self._arguments[j], self._times, self._language.over
        if part.levels:
            for level, weight in zip(part.levels, part.trend, strict=False):
                self._add(weight, self._call("equal", argument, number(level)))
            return argument
        z = c = self._let(f"z{j + 1}", f"({argument} {signed(-part.centre)}) {over} {number(part.scale)}")
        if part.warp or len(part.trend) > unbounded:
            c = self._let(f"c{j + 1}", self._call("clip", z, number(part.low), number(part.high)))
        for weight, term in zip(part.trend, [z if unbounded else c, c + times + c], strict=False):
            self._add(weight, term)
        if part.warp:
            slope = self._let(f"s{j + 1}", self._call("exp", number(part.warp) + times + c))
            z = f"(({slope} - 1.0) {over} {number(part.warp)} + {slope}{times}({z} - {c}))"
        return self._let(f"u{j + 1}", number(part.stretch) + times + z)

    def _gap(self, part: InputPart, own: str, centre: str) -> str:
        if part.levels:
            return f"{number(part.stretch)}{self._times}(1.0 - {self._call('equal', own, centre)})"
        return self._call("abs", f"{own} - {centre}")

    def _stationary(self, kernel: str, gaps: Sequence[str]) -> str:
        times = self._times
        if kernel == "rbf":
            return self._call("exp", f"-0.5{times}({' + '.join(t + times + t for t in gaps)})")
        factor = {"matern32": "(1.0 + {0})", "matern52": f"(1.0 + {{0}} + {{0}}{times}{{0}} {self._language.over} 3.0)"}
        # The exponential comes first, so that far from the runs the product is 0 and does not overflow.
        return times.join([self._call("exp", f"-({' + '.join(gaps)})"), *map(factor[kernel].format, gaps)])


def _held(expression: Expression, least: int) -> str:
    text, hold = expression
    return text if hold >= least else f"({text})"
