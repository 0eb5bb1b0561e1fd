"""The polynomial that a sheet is planned for: the terms of a response surface that the space lets differ."""

import numpy as np

from .._arrays import Floats
from .._compiled.designs.exchange import Polynomial
from ..data.factors import Factors
from ..models.response_surface.least_squares import LeastSquares
from ..models.response_surface.terms import Terms
from ..space.space import Space

MAX_PLANNED_TERMS = 500
# Across a very thin region, a term may vary less than this. The exchange would lose all its digits to it.
_RESOLUTION = 1e-4
# Gauss's three points and weights on 0 to 1, which average a quartic exactly.
_POINTS, _WEIGHTS = 0.5 + np.sqrt(0.15) * np.array([-1, 0, 1]), np.array([5, 8, 5]) / 18


def varying(space: Space) -> list[int]:
    """The inputs that are free to take different values."""
    return [row for row in space.free if space.lower[row] < space.upper[row]]


def can_curve(space: Space, row: int) -> bool:
    return not space.factors.categorical[row] and not has_two_values(space, row)


def term_count(space: Space, degree: int) -> int:
    """With the intercept. A part that makes up a total has no terms, and an input with two values no square."""
    free = varying(space)
    leaves = [max(int(space.factors.level_counts[row]) - 1, 1) for row in free]
    squares = sum(can_curve(space, row) for row in free)
    return 1 + sum(leaves) + (degree - 1) * ((sum(leaves) ** 2 - sum(k**2 for k in leaves)) // 2 + squares)


def has_two_values(space: Space, row: int) -> bool:
    return len(space.choices.get(row, ())) == 2


def least_squares(space: Space, codes: Floats, degree: int, resolution: float = 1e-10) -> LeastSquares:
    """A fit to no readings, which tells what these (d, n) runs can estimate."""
    codes = codes.copy()
    codes[space.followers] = 0  # The widest part of a mixture gets no terms, so that a trace amount has its own.
    terms = Terms(Factors(space.names, space.factors.levels, codes), codes, degree, resolution)
    return LeastSquares(terms, codes, np.zeros(codes.shape[1]))


class PlannedModel:
    """`moments` has the mean product of each two of its `size` terms over the space, which `sample` covers evenly.

    Multiplied by `whitening`, the terms are orthonormal over the space.
    """

    def __init__(self, space: Space, sample: Floats, degree: int) -> None:
        if (count := term_count(space, degree)) > MAX_PLANNED_TERMS:
            raise ValueError(
                f"the model in these factors has {count:,} terms, and an optimal design takes {MAX_PLANNED_TERMS}; "
                'use kind="space-filling", or fewer factors or levels'
            )
        fit = least_squares(space, sample[:, : 200 + 20 * count], degree, _RESOLUTION)
        self._terms, self._kept = fit.terms, fit.estimated
        self.size, self.degree = len(self._kept), degree
        first, second, leaves = fit.terms.first[self._kept], fit.terms.second[self._kept], fit.terms.packed_leaves
        term_of = np.full((len(leaves), len(leaves)), -1)
        term_of[first, second] = term_of[second, first] = np.arange(self.size)
        leaf_of, (rows, firsts) = np.full(len(sample), -1), np.unique(fit.terms.rows[1:], return_index=True)
        leaf_of[rows] = firsts + 1
        self.packed = Polynomial(leaves, first, second, term_of, leaf_of)
        self.moments = self._sampled_moments(sample) if space.limits or space.totals else self._box_moments(space)
        self.whitening = np.linalg.inv(np.linalg.cholesky(self.moments))

    def coded(self, codes: Floats) -> Floats:
        """(size, m) terms at (d, m) codes."""
        return self._terms.coded(codes)[self._kept]

    def whitened(self, codes: Floats) -> Floats:
        return self.whitening @ self.coded(codes)

    def is_estimable_on(self, codes: Floats) -> bool:
        terms = self.whitened(codes)
        return bool(np.linalg.eigvalsh(terms @ terms.T)[0] > _RESOLUTION * codes.shape[1])

    def _sampled_moments(self, sample: Floats) -> Floats:
        pieces = map(self.coded, np.array_split(sample, 20, axis=1))
        return sum((terms @ terms.T for terms in pieces), np.zeros((self.size, self.size))) / sample.shape[1]

    def _box_moments(self, space: Space) -> Floats:
        """The inputs vary independently, so each moment is a product over them."""
        moments = np.ones((self.size, self.size))
        for row in range(len(space.names)):
            values, weights = space.lower[row] + _POINTS * (space.upper[row] - space.lower[row]), _WEIGHTS
            if row in space.choices:
                values = space.choices[row][:: len(space.choices[row]) // 1000 + 1]
                weights = np.full(len(values), 1 / len(values))
            leaves = self._terms.coded_leaves(np.tile(values, (len(space.names), 1)))
            leaves[self._terms.rows != row] = 1
            own = leaves[self.packed.first] * leaves[self.packed.second]
            moments *= own * weights @ own.T
        return moments
