"""The steps from a response's inputs to its prediction, standard deviation, interval and gradient."""

from collections.abc import Sequence

import numpy as np

from .._trees import Node, Tree
from ..data.factors import Factors
from ..models.kernel.expansion import KernelExpansion
from ..models.predictive import standard_quantile
from ..models.response_surface.surface import Surface
from ..models.surrogate import FittedResponse
from ..models.symbolic.tree_sum import TreeSum
from .expansion import ExpansionSteps
from .expressions import slopes, spelled, total
from .writer import Writer, number, signed


def std_size(response: FittedResponse) -> int:
    """The side of the matrix that the standard deviation needs."""
    function = response.function
    if isinstance(function, Surface):
        return len(function.regression.terms)
    assert isinstance(function, KernelExpansion)
    return len(function.weights)


class Evaluation:
    """Each method has the writer take the steps, and returns the result as an expression. Use one method, once."""

    def __init__(self, writer: Writer, response: FittedResponse, factors: Factors, arguments: Sequence[str]) -> None:
        self._writer, self._response, self._factors, self._arguments = writer, response, factors, arguments
        self._inputs = [
            writer.let(f"x{j + 1}", self._of(response.log_inputs.tree(j), one)) if j in response.log_inputs else one
            for j, one in enumerate(arguments)
        ]

    def prediction(self) -> str:
        function = self._response.function
        mean = self._tree_sum() if isinstance(function, TreeSum) else self._expansion().mean()
        return self._of(self._response.transform.inverse_tree, mean)

    def std(self) -> str:
        mean, scale = self._mean_and_scale()
        transform = self._response.transform
        if transform.bare.is_identity:
            return scale
        return self._writer.product(scale, self._of(transform.spread_tree, mean))

    def interval(self, probability: float) -> list[str]:
        """The prediction, and the lower and the upper end for a new measurement."""
        writer, (mean, scale) = self._writer, self._mean_and_scale()
        quantile = standard_quantile((1 + probability) / 2, self._response.function.degrees_of_freedom)
        ends = [writer.let("end", f"{mean} {writer.product(signed(side * quantile), scale)}") for side in (-1, 1)]
        transform = self._response.transform
        results = [self._of(transform.inverse_tree, value) for value in (mean, *ends)]
        # As in `Predictive.interval`, one that reaches an end of the range holds a reading at that very end.
        for side, nearer in enumerate(("minimum", "maximum") if transform.bare is not transform else ()):
            if np.isfinite(edge := transform.edges[side]):
                reached = writer.let(
                    "a", writer.call("equal", writer.call(nearer, ends[side], number(edge)), ends[side])
                )
                inside = writer.product(f"(1.0 - {reached})", results[side + 1])
                results[side + 1] = f"{inside} {writer.product(signed(transform.range[side]), reached)}"
        return results

    def gradient(self) -> list[str]:
        writer, transform = self._writer, self._response.transform
        is_sum = isinstance(self._response.function, TreeSum)
        mean, found = (self._tree_sum(), self._tree_slopes()) if is_sum else self._expansion().mean_and_slopes()
        outer = [] if transform.is_identity else [writer.let("outer", self._of(transform.slope_tree, mean))]
        for j, floor in self._response.log_inputs.floors.items():
            held = writer.let("a", writer.call("maximum", self._arguments[j], number(floor)))
            above_floor = writer.call("equal", held, self._arguments[j])
            found[j] = f"{writer.product(found[j], above_floor)} {writer.over} {held}"
        return [writer.product(slope, *outer) for slope in found]

    def _of(self, tree: Tree, variable: str) -> str:
        return spelled(tree, self._writer, lambda _: variable)

    def _leaf(self, node: Node) -> str:
        if node.name == "variable":
            return self._inputs[node.row]
        level = self._factors.level_values[node.row][int(node.shift)]
        return self._writer.call("equal", self._inputs[node.row], number(level))

    def _expansion(self) -> ExpansionSteps:
        assert isinstance(self._response.function, KernelExpansion)
        return ExpansionSteps(self._writer, self._response.function, self._factors, self._inputs)

    def _tree_sum(self) -> str:
        writer, function = self._writer, self._response.function
        assert isinstance(function, TreeSum)
        terms = (writer.product(signed(weight), spelled(tree, writer, self._leaf)) for weight, tree in function.terms)
        return total(writer, "total", [signed(function.intercept), *terms])

    def _tree_slopes(self) -> list[str]:
        writer, function = self._writer, self._response.function
        assert isinstance(function, TreeSum)
        terms: list[list[str]] = [[] for _ in self._inputs]
        for weight, tree in function.terms:
            for row, slope in slopes(tree, writer, self._leaf):
                terms[row].append(writer.product(signed(weight), slope))
        return [total(writer, "slope", own) for own in terms]

    def _mean_and_scale(self) -> tuple[str, str]:
        writer, function = self._writer, self._response.function
        if not isinstance(function, Surface):
            return self._expansion().mean_and_scale()
        regression = function.regression
        terms, unit = regression.terms, regression.unit
        # Each row of the root is a sum of the coded terms, and so of the terms' trees.
        root = terms.tree_weights(function.error_root.T).T
        features = ["1.0", *(spelled(terms.tree(term), writer, self._leaf) for term in range(1, len(terms)))]
        squares = writer.squares(root, np.ones(len(root)), None, features)
        scale = writer.call("sqrt", f"{squares} + {number((regression.noise_std / unit) ** 2)}")
        return self._tree_sum(), writer.let("scale", writer.product(scale, number(unit)))
