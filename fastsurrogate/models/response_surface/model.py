"""The linear or quadratic response surface, by least squares."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats
from ..._parallel import stop_if_abandoned
from ..._settings import check_integer
from ..._trees import Tree, apply, level, variable
from ...data.factors import centre_and_scale
from ...data.training import Training
from ..scales import TransformChoice
from ..symbolic.model import FormulaModel
from ..symbolic.tree_sum import TreeSum, decimal_places, round_centres
from ..transforms import Transform

MAX_TERMS = 6000
# The design matrix is factorised in blocks of about this many values.
_BLOCK_VALUES = 1 << 18
# Digits of the response's deviation that the coefficients keep; what lies beyond is rounding error.
_DIGITS = 13
# Ridge penalties to try, in terms of the largest squared singular value.
_PENALTIES = np.logspace(-6, 4, 41)


class ResponseSurface(FormulaModel[TreeSum]):
    """A polynomial in the centred inputs: the baseline that any other model has to beat.

    `degree=1` has a term for each numeric input and for each level but the first. `degree=2` adds the products of
    those of different inputs, and the square of each input that took at least three values. Where the runs cannot
    tell terms apart, first-order terms come first, and the others share what is left with the least norm. Where
    there are more terms than settings, so that any values could be matched, the highest order is shrunk by the
    ridge penalty with the greatest marginal likelihood.
    """

    _function_type = TreeSum

    def __init__(
        self, *, degree: int = 2, categorical: Sequence[str] | None = None, transform: TransformChoice = "auto"
    ) -> None:
        self.degree, self.categorical, self.transform = degree, categorical, transform

    def _worth_threads(self, training: Training) -> bool:
        return training.codes.size > 2000

    def _check(self, training: Training) -> None:
        check_integer("degree", self.degree, 1, 2)
        counts = training.factors.level_counts
        columns = np.where(counts > 0, counts - 1, 1)
        second_order = (columns.sum() ** 2 - (columns**2).sum()) // 2 + (counts == 0).sum()
        if (terms := columns.sum() + (self.degree - 1) * second_order) > MAX_TERMS:
            raise ValueError(
                f"a surface of degree={self.degree} in these inputs has {terms:,} terms, and the limit is "
                f"{MAX_TERMS:,}; use {'degree=1 or ' * (self.degree - 1)}fewer inputs or levels"
            )

    def _fit_response(self, training: Training, response: int, target: Floats, transform: Transform) -> TreeSum:
        design = _Design(training, self.degree)
        centre, scale = map(float, centre_and_scale(target))
        exact = design.solve((target - centre) / scale) * scale / design.sizes
        places = decimal_places(scale) + _DIGITS
        weights = [round(weight, places) for weight in exact.tolist()]
        terms = [(weight, design.tree(term)) for term, weight in enumerate(weights) if term and weight]
        return TreeSum(round(centre + weights[0], places), terms)


class _Design:
    """Each term is the product of two leaves. Leaf 0 is the number 1, so term 0 is the intercept."""

    def __init__(self, training: Training, degree: int) -> None:
        factors, self.codes = training.factors, training.codes
        self.leaves: list[Tree] = []
        curved, sizes = [], [1.0]
        for row, (values, centre) in enumerate(zip(self.codes, round_centres(factors), strict=True)):
            if factors.categorical[row]:
                self.leaves += [level(row, code) for code in np.unique(values)[1:]]
                sizes += [1.0] * (len(self.leaves) + 1 - len(sizes))
            elif factors.lower[row] < factors.upper[row]:
                factor = 10.0 ** min(decimal_places(factors.scale[row]), 300)
                self.leaves.append(variable(row, centre, factor))
                sizes.append(factors.scale[row] * factor)
                if ((factors.lower[row] < values) & (values < factors.upper[row])).any():
                    curved.append(len(self.leaves))
        self.pairs = [(0, leaf) for leaf in range(len(self.leaves) + 1)]
        if degree == 2:
            pairs = itertools.combinations(enumerate(self.leaves, 1), 2)
            self.pairs += [(i, j) for (i, a), (j, b) in pairs if a.rows != b.rows] + [(i, i) for i in curved]
        self.first, self.second = np.array(self.pairs).T
        self.sizes = np.take(sizes, self.first) * np.take(sizes, self.second)
        # Under a large offset, inputs that are collinear differ by their own rounding.
        varying = factors.lower < factors.upper
        coarseness = np.max(np.abs(factors.centre / factors.scale), where=varying, initial=0) * np.finfo(float).eps
        self.tolerance = min(max(1e-10, 4 * coarseness), 1e-3) * math.sqrt(training.rows)

    def tree(self, term: int) -> Tree:
        first, second = self.pairs[term]
        leaf = self.leaves[second - 1]
        if first == 0:
            return leaf
        return apply("square", leaf) if first == second else apply("multiply", self.leaves[first - 1], leaf)

    def solve(self, target: Floats) -> Floats:
        """The weights of the terms divided by their `sizes`. Each order is fitted to what the lower ones leave."""
        table = self._compressed(target)
        edges = sorted({0, 1, len(self.leaves) + 1, len(self.pairs)})
        weights, rank, solved = np.zeros(len(self.pairs)), 0, []
        for start, stop in itertools.pairwise(edges):
            left, values, right = np.linalg.svd(table[:, start:stop], full_matrices=False)
            kept = values > self.tolerance
            left, values, right = left[:, kept], values[kept], right[kept]
            shares = left.T @ table[:, stop:]
            table[:, stop:] -= left @ shares
            gains, rank = 1 / values, rank + len(values)
            if 0 < len(values) < stop - start and rank == np.unique(self.codes, axis=1).shape[1]:
                spare = len(target) - rank
                gains = _ridge_gains(values, shares[:, -1], float(table[:, -1] @ table[:, -1]), spare)
            solved.append((start, stop, right.T * gains, shares))
        for start, stop, inverse, shares in reversed(solved):
            weights[start:stop] = inverse @ (shares[:, -1] - shares[:, :-1] @ weights[stop:])
        return weights

    def _compressed(self, target: Floats) -> Floats:
        """The design matrix with the target beside it, rotated into no more rows than it has columns."""
        width = len(self.pairs) + 1
        table, step = np.empty((0, width)), max(_BLOCK_VALUES // width, 2 * width)
        for start in range(0, len(target), step):
            stop_if_abandoned()
            codes = np.ascontiguousarray(self.codes[:, start : start + step])
            leaves = np.array([np.ones(codes.shape[1]), *(leaf.evaluate(codes) for leaf in self.leaves)])
            terms = leaves[self.first] * leaves[self.second] / self.sizes[:, None]
            table = np.hstack([table.T, np.vstack([terms, target[start : start + step]])]).T
            if len(table) > width:
                table = np.asarray(np.linalg.qr(table, mode="r"))
        return table


def _ridge_gains(values: Floats, shares: Floats, unexplained: float, spare: int) -> Floats:
    """What replaces 1 / singular value. Repeated runs leave `unexplained` squares on `spare` degrees of freedom."""
    penalties = _PENALTIES[:, None] * values[0] ** 2
    variances = 1 + values**2 / penalties
    squares = (shares**2 / variances).sum(axis=1) + unexplained + np.finfo(float).tiny
    deviances = (len(values) + spare) * np.log(squares) + np.log(variances).sum(axis=1)
    # In an orthogonal design all penalties are equally likely, so average over them instead of picking one.
    chances = np.exp((deviances.min() - deviances) / 2)
    return chances @ (values / (values**2 + penalties)) / chances.sum()
