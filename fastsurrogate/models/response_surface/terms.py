"""The terms of a linear or quadratic polynomial in numeric and categorical inputs."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..._arrays import Bools, Floats
from ..._trees import Tree, apply, level, variable
from ...data.factors import Factors
from ..symbolic.tree_sum import decimal_places, round_centres

MAX_TERMS = 6000
# An input with no more values than this was planned, and is centred on its middle value.
_PLANNED_VALUES = 7


class Terms:
    """Each term is the product of the leaves `first` and `second`. Leaf 0 is the number 1, and term k is leaf k.

    A leaf is a centred numeric input, or the indicator of a level other than the first. A constant input has none.
    The arithmetic is done on *coded* leaves, which are about ±1: there indicators are centred too, so that
    terms which a design aliases have equal columns however its levels are written. A coded term that
    differs from the others by less than `resolution` is taken to follow from them.
    """

    def __init__(self, factors: Factors, codes: Floats, degree: int, resolution: float = 1e-10) -> None:
        check_size(factors, degree)
        self.factors, self.centres = factors, np.zeros(len(codes))
        self.value_counts = factors.level_counts.copy()
        leaves: list[tuple[int, float, float, float]] = [(0, 0.0, 1.0, 1.0)]
        for row, (count, rounded) in enumerate(zip(factors.level_counts.tolist(), round_centres(factors), strict=True)):
            if count:
                leaves += [(row, code, 0.5, 1.0) for code in range(1, count)]
            elif factors.lower[row] < factors.upper[row]:
                values, scale = np.unique(codes[row]), float(factors.scale[row])
                places, count = decimal_places(scale), len(values)
                middle = round(float(values[(count - 1) // 2] + values[count // 2]) / 2, places + 12) + 0.0
                self.centres[row], self.value_counts[row] = middle if count <= _PLANNED_VALUES else rounded, count
                leaves.append((row, self.centres[row], scale, 10.0 ** min(places, 300)))
        rows, self._shifts, scales, self._units = np.array(leaves).T
        self.rows = rows.astype(np.int64)
        self.is_level = np.append(False, factors.categorical[self.rows[1:]])
        self._offsets = self.is_level / np.maximum(factors.level_counts[self.rows], 1)
        # A coded leaf is gain × (the input less its shift, or whether it equals it) + bias.
        self._gains, self._biases = np.append(0.0, 1 / scales[1:]), np.append(1.0, -self._offsets[1:] / scales[1:])

        pairs = [(0, leaf) for leaf in range(len(leaves))]
        if degree == 2:
            products = itertools.combinations(range(1, len(leaves)), 2)
            pairs += [(i, j) for i, j in products if leaves[i][0] != leaves[j][0]]
            pairs += [(i, i) for i in range(1, len(leaves)) if not self.is_level[i]]
        self.first, self.second = np.array(pairs).T.copy()
        self.orders = [range(*ends) for ends in itertools.pairwise((0, 1, len(leaves), len(pairs)))]
        self._sizes = (scales * self._units)[self.first] * (scales * self._units)[self.second]
        # Under a large offset, inputs that are collinear differ by their own rounding.
        varying = factors.lower < factors.upper
        coarseness = np.max(np.abs(factors.centre / factors.scale), where=varying, initial=0) * np.finfo(float).eps
        self.tolerance = min(max(resolution, 4 * coarseness), 1e-3) * math.sqrt(codes.shape[1])

    def __len__(self) -> int:
        return len(self.first)

    @property
    def unseen_squares(self) -> Bools:
        """Which terms are squares of inputs that took two values. They only ever widen the intervals."""
        return (self.first == self.second) & (self.first > 0) & (self.value_counts[self.rows[self.first]] == 2)

    @property
    def packed_leaves(self) -> Floats:
        """(leaves, 5), for compiled code: input, whether it is a level, shift, gain and bias."""
        return np.column_stack([self.rows, self.is_level, self._shifts, self._gains, self._biases])

    def coded_leaves(self, codes: Floats) -> Floats:
        """(leaves, m), at (d, m) codes."""
        leaves = codes[self.rows] - self._shifts[:, None]
        leaves[self.is_level] = leaves[self.is_level] == 0
        leaves *= self._gains[:, None]
        leaves += self._biases[:, None]
        return leaves

    def coded(self, codes: Floats, out: Floats | None = None) -> Floats:
        """(terms, m): the coded terms at (d, m) codes."""
        leaves = self.coded_leaves(codes)
        return np.multiply(leaves[self.first], leaves[self.second], out=out)

    def tree_weights(self, coded: Floats) -> Floats:
        """Turn (terms, k) weights of the coded terms into those of the terms' trees."""
        weights = coded / self._sizes[:, None]
        if not self.is_level.any():
            return weights
        first, second, spread = self._offsets[self.first, None], self._offsets[self.second, None], weights.copy()
        np.subtract.at(spread, self.first, second * weights)
        np.subtract.at(spread, self.second, first * weights)
        spread[0] += (first * second * weights).sum(axis=0)
        return spread

    def coefficients(self, coded: Floats) -> Floats:
        """Like `tree_weights`, for products of centred inputs in their own units."""
        return self.tree_weights(coded) * self._units[self.first, None] * self._units[self.second, None]

    def tree(self, term: int) -> Tree:
        first, second = self.first[term], self.second[term]
        if first == 0:
            return self._leaf(second)
        if first == second:
            return apply("square", self._leaf(first))
        return apply("multiply", self._leaf(first), self._leaf(second))

    def names(self, inputs: Sequence[str] | None = None) -> list[str]:
        """Such as "Intercept", "T", "tool[B]", "T*tool[B]" and "T^2"."""
        own = self.factors.names
        leaves = [
            f"{own[row]}[{self.factors.levels[own[row]][int(code)]}]" if is_level else (inputs or own)[row]
            for row, code, is_level in zip(self.rows, self._shifts, self.is_level, strict=True)
        ]
        pairs = zip(self.first[len(leaves) :], self.second[len(leaves) :], strict=True)
        return [
            "Intercept",
            *leaves[1:],
            *(f"{leaves[i]}^2" if i == j else f"{leaves[i]}*{leaves[j]}" for i, j in pairs),
        ]

    def _leaf(self, leaf: int) -> Tree:
        row, shift = self.rows[leaf], self._shifts[leaf]
        return level(row, shift) if self.is_level[leaf] else variable(row, shift, self._units[leaf])


def check_size(factors: Factors, degree: int) -> None:
    counts = factors.level_counts
    columns = np.where(counts > 0, counts - 1, 1)
    second_order = (columns.sum() ** 2 - (columns**2).sum()) // 2 + (counts == 0).sum()
    if (terms := columns.sum() + (degree - 1) * second_order) > MAX_TERMS:
        raise ValueError(
            f"a surface of degree={degree} in these inputs has {terms:,} terms, and the limit is "
            f"{MAX_TERMS:,}; use {'degree=1 or ' * (degree - 1)}fewer inputs or levels"
        )
