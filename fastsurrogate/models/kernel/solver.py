"""The linear system behind a Gaussian process and an LS-SVM, at fixed hyperparameters.

With K the centres' covariance, H their trend features and Λ the precision of the trend's prior:
K = L Lᵀ, A = H K⁻¹ Hᵀ + Λ = M Mᵀ, V = M⁻¹ H K⁻¹, and P = K⁻¹ − Vᵀ V. The weights are α = P y and β = M⁻ᵀ V y.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._arrays import Floats
from ..._compiled.kernel.kernels import padded
from ..._compiled.kernel.likelihood import GUARD
from ..._compiled.kernel.products import ROWS
from ..._memory import check_fits
from ..._parallel import parallel_map
from .basis import Basis
from .replicates import Replicates
from .triangular import inverse_factor, tiles


@dataclass(frozen=True)
class Variances:
    """Of the standardised response: the kernel's, a row's noise, a run's, and each trend term's.

    The constant has a flat prior, and is left out of `trend`. `noise_free` lowers the `noise_floor`.
    """

    signal: float
    noise: float
    run: float
    trend: Floats
    noise_free: bool = False


def covariance_room(count: int, shape: tuple[int, int]) -> Floats:
    """Zeros for the covariance of so many centres, if they fit in memory."""
    check_fits(8.0 * shape[0] * shape[1], f"{count:,} distinct rows", "use fewer rows, or another model family")
    return np.zeros(shape)


def noise_floor(count: int, noise_free: bool = False) -> float:
    """The least noise, over the kernel's variance, with which so many centres can be factorised.

    For `noise_free` readings it limits the accuracy, so it keeps a narrower margin over rounding errors.
    """
    return 1e-15 * max(count, 40) if noise_free else 1e-14 * max(count, 100)


@dataclass(frozen=True)
class CholeskySolver:
    """`whitening` is lower triangular: [[L⁻¹, 0], [−V, M⁻¹ / signal]], with spare rows and columns."""

    whitening: Floats
    count: int
    size: int
    signal: float

    @classmethod
    def of(
        cls, basis: Basis, replicates: Replicates, variances: Variances, earlier: "CholeskySolver | None" = None
    ) -> Self:
        """In O(n³), or in O(n²) from an `earlier` solver for the first centres."""
        count, size = replicates.count, replicates.count + basis.trend_size
        room, known = padded(size + ROWS), earlier.count if earlier else 0
        matrix = covariance_room(count, (room, room))
        added = np.empty((count, count - known)) if earlier else matrix[:count, :count]

        def fill(columns: slice) -> float:
            new = slice(known + columns.start, known + columns.stop)
            tile = basis.features(replicates.codes, replicates.codes[:, new].copy())[:count]
            covariance = np.multiply(tile, variances.signal, out=added[:, columns])
            if variances.run > 0:
                covariance += variances.run * (replicates.runs[:, None] == replicates.runs[new])
            return tile.max() if basis.kernel == "poly" else 1.0

        largest = max(parallel_map(fill, tiles(count - known)), default=1.0)
        floor = noise_floor(count, variances.noise_free) * variances.signal * largest
        diagonal = np.arange(count - known)
        added[known + diagonal, diagonal] += np.hypot(variances.noise * replicates.share[known:], floor)
        added[known + diagonal, diagonal] += np.broadcast_to(replicates.fixed_noise, count)[known:]
        if earlier:
            inverse = matrix[:known, :known]
            inverse[:] = earlier.whitening[:known, :known]
            across = inverse @ added[:known]
            corner = inverse_factor(added[known:] - across.T @ across)
            matrix[known:count, :known], matrix[known:count, known:count] = -corner @ across.T @ inverse, corner
        else:
            np.fill_diagonal(matrix[count:, count:], 1.0)  # So that the whole array is factorised in place.
            inverse_factor(matrix)
        solved = matrix[:count, :count] @ basis.trend(replicates.codes).T
        gram = solved.T @ solved
        gram[np.diag_indices(len(gram))] += GUARD * gram.diagonal() + np.append(1 / variances.trend, 0.0)
        corner = inverse_factor(gram)
        matrix[count:size, :count] = -corner @ solved.T @ matrix[:count, :count]
        matrix[count:size, count:size] = corner / variances.signal
        return cls(matrix, count, size, variances.signal)

    @property
    def signs(self) -> Floats:
        return np.where(np.arange(self.size) < self.count, 1.0, -1.0)

    @property
    def precision(self) -> Floats:
        """P's diagonal: for each centre, the precision of its residual when it is left out."""
        columns = self.whitening[: self.size, : self.count]
        return np.maximum(np.einsum("i,ij,ij->j", self.signs, columns, columns), np.finfo(float).tiny)

    def weights(self, target: Floats) -> Floats:
        """signal × α, and then β."""
        columns = self.whitening[: self.size, : self.size]
        return self.signal * ((self.signs * (columns[:, : self.count] @ target)) @ columns)

    def held_out(self, replicates: Replicates, alpha: Floats) -> tuple[Floats, Floats]:
        """For each centre, its residual and that residual's variance when its whole run is left out."""
        columns, signs = self.whitening[: self.size, : self.count], self.signs
        variances = 1 / self.precision
        residuals = alpha * variances
        for run in np.flatnonzero(np.bincount(replicates.runs) > 1):
            own = np.flatnonzero(replicates.runs == run)
            covariance = np.linalg.pinv(columns[:, own].T * signs @ columns[:, own], hermitian=True)
            residuals[own], variances[own] = covariance @ alpha[own], covariance.diagonal()
        return residuals, variances
