"""Least squares with one effect per level and no interactions, and its analysis of variance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._arrays import Bools, Floats, Ints

# Eigenvalues of a matrix of counts that lie below this share of the runs are rounding.
_RANK_TOLERANCE = 1e-11


class AdditiveModel:
    """`levels` is (factors, runs), each counted from 0. Effects are one flat array, factor after factor.

    Everything follows from how often two levels meet, so many runs cost little.
    """

    def __init__(self, names: Sequence[str], levels: Ints) -> None:
        from scipy.sparse import csr_array

        self.names, self.runs = list(names), levels.shape[1]
        sizes = levels.max(axis=1) + 1
        self.starts, self.factor_of = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
        columns = (levels.T + self.starts).ravel()
        self._indicators = csr_array((np.ones(levels.size), columns, np.arange(0, levels.size + 1, len(levels))))
        meetings = (self._indicators.T @ self._indicators).toarray()
        self.counts = meetings.diagonal()
        self._gram = meetings - np.outer(self.counts, self.counts) / self.runs
        self.orthogonal = bool((np.abs(self._gram[self.factor_of[:, None] != self.factor_of]) < 1e-9).all())

    def averages(self, values: Floats) -> Floats:
        """The plain mean of the runs at each level."""
        return values.mean() + self._totals(values) / self.counts

    def effects(self, values: Floats, factors: Sequence[int]) -> tuple[Floats, int]:
        """The fit with these factors alone, and its degrees of freedom."""
        used = np.isin(self.factor_of, factors)
        basis, eigenvalues = self._span(used)
        effects = np.zeros(len(used))
        effects[used] = basis @ (self._totals(values)[used] @ basis / eigenvalues)
        return effects, len(eigenvalues)

    def predict(self, values: Floats, factors: Sequence[int], levels: Sequence[int]) -> float:
        """The fitted value at one level of each factor, or NaN where the runs leave it open."""
        used = np.isin(self.factor_of, factors)
        setting = -self.counts / self.runs
        setting[self.starts + levels] += 1
        basis = self._span(used)[0]
        if not np.allclose(basis @ (setting[used] @ basis), setting[used], atol=1e-7):
            return np.nan
        return float(values.mean() + setting @ self.effects(values, factors)[0])

    def anova(self, values: Floats, factors: Sequence[int]) -> pd.DataFrame:
        """Each factor's sum of squares is what the fit loses without it (type II)."""
        from scipy.special import fdtrc

        full, freedom = self.effects(values, factors)
        rows = []
        for factor in factors:
            reduced, remaining = self.effects(values, [other for other in factors if other != factor])
            lost = full - reduced
            rows.append((freedom - remaining, max(lost @ self._gram @ lost, 0.0)))
        rows.append((self.runs - 1 - freedom, self.runs * np.var(_centred(values) - self._indicators @ full)))
        df, squares = map(np.array, zip(*rows, strict=True))
        total = self.runs * np.var(_centred(values))
        squares[(df == 0) | (squares < 1e-24 * total)] = 0.0
        with np.errstate(divide="ignore", invalid="ignore"):
            mean_squares, contribution = squares / df, 100 * squares / total
            ratio = np.append(mean_squares[:-1] / mean_squares[-1], np.nan)
        columns = {"df": df, "sum_sq": squares, "mean_sq": mean_squares, "F": ratio, "p": fdtrc(df, df[-1], ratio)}
        sources = pd.Index([*(self.names[factor] for factor in factors), "Residual"], name="source")
        return pd.DataFrame({**columns, "contribution": contribution}, index=sources)

    def _totals(self, values: Floats) -> Floats:
        return self._indicators.T @ _centred(values)

    def _span(self, used: Bools) -> tuple[Floats, Floats]:
        eigenvalues, vectors = np.linalg.eigh(self._gram[np.ix_(used, used)])
        kept = eigenvalues > _RANK_TOLERANCE * self.runs
        return vectors[:, kept], eigenvalues[kept]


def _centred(values: Floats) -> Floats:
    shifted = values - values[0]  # Exact for constant values.
    return shifted - shifted.mean()
