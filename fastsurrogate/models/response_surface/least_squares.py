"""Which terms the runs can estimate, their weights, and how far off those may be."""

from functools import cached_property

import numpy as np

from ..._arrays import Floats, Ints
from ..._parallel import stop_if_abandoned
from ...data.runs import identical_rows
from .linear_algebra import by_rows, compressed, orthonormalised, without
from .terms import Terms

# Ridge penalties to try, in terms of a typical squared singular value.
_PENALTIES = np.logspace(-6, 4, 21)
# Where the runs show nothing of a second-order term's size, it is taken to be this share of a first-order one's.
_HIERARCHY = 1 / 3


class LeastSquares:
    """A fit of `terms` to `target` at (d, n) `codes`. All weights are those of the coded terms.

    Lower orders come first, and among products those of the strongest inputs. A term is `kept` unless those before
    it already account for it, in which case it is their alias. If different terms of one order are so many that they
    could match any values at all, no choice among them is sound: they are all `shrunk` by ridge regression.

    `explained` has each order's rank and sum of squares, and `unexplained` is what least squares leaves.
    """

    def __init__(self, terms: Terms, codes: Floats, target: Floats) -> None:
        self.terms, self._codes = terms, codes

        def block(rows: slice) -> Floats:
            values = np.empty((len(terms) + 1, len(target[rows])))
            terms.coded(codes[:, rows], values[:-1])
            values[-1] = target[rows]
            return values

        table = self._table = compressed(block, len(terms) + 1, len(target))
        self._basis, self._sizes = np.empty((0, table.shape[1])), np.zeros(len(terms))
        self.kept = self.shrunk = np.empty(0, dtype=np.int64)
        self._twins: dict[int, int] = {}
        self.explained: list[tuple[int, float]] = []
        for order in range(3):
            self._add(order)
        self.rank = len(self._basis)
        self.unexplained = float(np.square(without(self._basis, table[-1:])).sum())
        self._shares = by_rows(lambda part: part @ self._basis.T, table)
        self._triangle = np.asfortranarray(self._shares[self.kept, : len(self.kept)].T)
        if len(self.shrunk):
            rest = self._shares[:, len(self.kept) :]
            self._ridge = _ridge(rest[self.shrunk], rest[-1], self.unexplained, len(target) - self.rank)
        self.weights = self._estimate(self._shares[-1:])[0]
        del self._table, self._basis

    @cached_property
    def settings(self) -> Ints:
        """Each row's setting, numbered from 0."""
        rows = self._codes.shape[1]
        scattered = self.terms.value_counts[~self.terms.factors.categorical].max(initial=0) == rows
        return np.arange(rows) if scattered else identical_rows(self._codes)

    @property
    def estimated(self) -> Ints:
        """The terms that are kept or shrunk, in their own order."""
        return np.sort(np.append(self.kept, self.shrunk))

    @cached_property
    def aliases(self) -> dict[int, list[int]]:
        """For each estimated term that has any, the left-out terms whose effects its weight includes."""
        aliases: dict[int, list[int]] = {}
        if len(self.kept) == len(self.terms):
            return aliases
        # The products of a left-out leaf go without saying.
        known = np.isin(self.terms.first, self.estimated) & np.isin(self.terms.second, self.estimated)
        left_out = (known | (self.terms.first == 0)) & ~self.terms.unseen_squares
        left_out[self.estimated] = False
        # A shrunk weight holds a little of everything, so only its twins are worth naming.
        for twin, term in sorted(self._twins.items()):
            aliases.setdefault(term, []).append(twin)
        left_out[list(self._twins)] = False
        others = np.flatnonzero(left_out)
        exact = np.linalg.norm(self._shares[others, len(self.kept) :], axis=1) <= self.terms.tolerance
        included = np.abs(self._estimate(self._shares[others[exact]])) > max(1e-6, 10 * self.terms.tolerance)
        for term in self.kept[included[:, self.kept].any(axis=0)].tolist():
            aliases[term] = others[exact][included[:, term]].tolist()
        return aliases

    def noise_root(self) -> Floats:
        """(rank, terms): B with BᵀB the covariance of the weights, for noise of unit variance."""
        return self._estimate(np.eye(self.rank))

    def bias_root(self) -> Floats:
        """The same for the error from terms that are left out or shrunk, if each is of its order's typical size."""
        others = np.setdiff1d(np.arange(len(self.terms)), self.kept)
        errors = self._estimate(self._shares[others])
        errors[np.arange(len(others)), others] -= 1
        return errors * self._sizes[others, None]

    def _add(self, order: int) -> None:
        """Choose among the terms of one order, by what they add to the lower ones."""
        terms, target, tolerance = self.terms, self._table[-1], self.terms.tolerance
        candidates = self._by_heredity() if order == 2 else np.array(terms.orders[order], dtype=np.int64)
        block = without(self._basis, self._table[candidates])
        lengths = np.linalg.norm(block, axis=1)
        basis, chosen = orthonormalised(block, tolerance)
        squares = float(np.square(basis @ target).sum())
        self.explained.append((len(basis), squares))
        self._basis = np.concatenate([self._basis, basis])

        visible, size = candidates[lengths > tolerance], (squares / (lengths @ lengths)) ** 0.5 if len(basis) else 0.0
        hidden = _HIERARCHY * self._sizes[terms.orders[1]].max(initial=0) if order == 2 else size
        self._sizes[terms.orders[order]] = hidden
        self._sizes[visible] = size
        if len(visible) > len(chosen) and len(self._basis) == self.settings.max() + 1:
            first = visible[_first_twins(without(self._basis[:1], self._table[visible]))]
            if len(distinct := np.unique(first)) > len(chosen):
                self.shrunk = distinct
                self._twins = dict(np.column_stack([visible, first])[visible != first].tolist())
                return
        self.kept = np.append(self.kept, candidates[chosen])

    def _by_heredity(self) -> Ints:
        """The second-order terms of the kept leaves, those of the strongest first: they are the likeliest to matter."""
        from scipy.linalg.lapack import dtrtrs

        terms, basis = self.terms, self._basis[: len(self.kept)]
        strength = np.full(terms.orders[1].stop, np.nan)
        triangle = by_rows(lambda part: part @ basis.T, self._table[self.kept]).T
        strength[self.kept] = np.abs(dtrtrs(triangle, basis @ self._table[-1])[0]).round(9)
        candidates = np.array(terms.orders[2], dtype=np.int64)
        priority = strength[terms.first[candidates]] + strength[terms.second[candidates]]
        order = np.argsort(-priority, kind="stable")
        return candidates[order[~np.isnan(priority[order]) & ~terms.unseen_squares[candidates[order]]]]

    def _estimate(self, shares: Floats) -> Floats:
        """(k, terms): the weights that the fit gives to k targets, from their (k, rank) coordinates in the basis."""
        from scipy.linalg.lapack import dpotrs, dtrtrs

        count, shrunk = len(self.kept), self._shares[self.shrunk]

        def solve(part: Floats) -> Floats:
            weights, exact = np.zeros((len(part), len(self.terms))), part[:, :count]
            if len(shrunk):
                weights[:, self.shrunk] = (shrunk[:, count:] @ dpotrs(self._ridge, part[:, count:].T)[0]).T
                exact = exact - weights[:, self.shrunk] @ shrunk[:, :count]
            weights[:, self.kept] = dtrtrs(self._triangle, exact.T)[0].T
            return weights

        return by_rows(solve, shares) if len(shares) else np.empty((0, len(self.terms)))


def _first_twins(vectors: Floats) -> Ints:
    """For each vector, the first that is a multiple of it. Two random projections tell directions apart."""
    probes = np.random.default_rng(0).normal(size=(vectors.shape[1], 2))
    keys = np.abs(vectors @ probes / np.linalg.norm(vectors, axis=1, keepdims=True)).round(7)
    groups = identical_rows(keys.T)
    return np.unique(groups, return_index=True)[1][groups]


def _ridge(vectors: Floats, target: Floats, unexplained: float, spare: int) -> Floats:
    """The Cholesky factor of the penalised Gram matrix. Repeats leave `unexplained` on `spare` degrees of freedom."""
    from scipy.linalg.lapack import dpotrf, dtrtrs

    gram = by_rows(lambda part: part @ vectors, vectors.T)
    gram /= (typical := np.square(gram).sum() / gram.trace())

    def factor(penalty: float) -> Floats:
        stop_if_abandoned()
        penalised = gram / penalty
        penalised.flat[:: len(gram) + 1] += 1
        return dpotrf(penalised.T, overwrite_a=1)[0]

    deviances = np.empty(len(_PENALTIES))
    for k, upper in enumerate(map(factor, _PENALTIES)):
        squares = np.square(dtrtrs(upper, target, trans=1)[0]).sum() + unexplained + np.finfo(float).tiny
        deviances[k] = (len(gram) + spare) * np.log(squares) + 2 * np.log(upper.diagonal()).sum()
    # In an orthogonal design all penalties are equally likely, so average their shrinkage instead of picking one.
    shares = np.exp((deviances.min() - deviances) / 2) / (1 + _PENALTIES)
    penalty = float(shares @ _PENALTIES / shares.sum())
    return factor(penalty) * np.sqrt(penalty * typical)
