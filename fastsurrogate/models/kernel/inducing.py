"""A kernel model whose centres are only some of its rows, while all rows set the weights.

This is the deterministic training conditional, with what the centres cannot represent counted as noise. It costs
O(n m²) for n rows and m centres. See Quiñonero-Candela and Rasmussen, "A unifying view of sparse approximate Gaussian
process regression", JMLR 6, 2005.

With K the centres' covariance, k a point's covariance with them and A the precision of the weights, the function's
variance is signal − kᵀ (K⁻¹ − A⁻¹) k, plus a part for the trend. That has the form of the exact variance, so the same
triangular matrix serves prediction.
"""

from typing import NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._compiled.backend.lanes import WIDTH
from ..._compiled.kernel import expansion
from ..._compiled.kernel.kernels import padded
from ..._compiled.kernel.likelihood import GUARD
from ..._compiled.kernel.products import ROWS
from ..._lapack import lapack
from ..._memory import check_fits
from ..._parallel import parallel_map
from .basis import Basis
from .replicates import Replicates
from .solver import CholeskySolver, Variances
from .triangular import inverse_factor

# A row becomes a centre only if the earlier ones leave this share of the kernel's variance there unexplained.
_LEAST_PIVOT = 1e-11
# Sums of squares lose twice the digits that the centres' covariance does. Below this pivot, whiten before squaring.
_WELL_CONDITIONED = 1e-4
_CHUNK_ROWS, _SAMPLED_ROWS, _IN_CACHE = 2048, 2000, 96


class Solution(NamedTuple):
    """`solver` serves only to predict, and `weights` are for the standardised response.

    For the `sampled_rows`: their `residuals` when left out, and the function's `variances`.
    """

    solver: CholeskySolver
    weights: Floats
    residuals: Floats
    variances: Floats


def sampled_rows(count: int) -> Ints:
    """A fixed sample of so many rows, on which the approximation is measured."""
    return np.random.default_rng(0).choice(count, min(-(-count // 4), _SAMPLED_ROWS), replace=False)


def pivoted_centres(basis: Basis, codes: Floats, spare: float = 0.0) -> Ints:
    """These (d, n) points, each the one that those before it explain least, for as long as any is unexplained.

    A `spare` share of them may go, if the rest then need no whitening, which doubles the work of a fit.
    """
    kernel = _kernel(basis, codes)
    factor, order, rank, _ = lapack.dpstrf(kernel.T, tol=_LEAST_PIVOT * kernel.diagonal().max(), overwrite_a=True)
    firm = np.count_nonzero(factor.diagonal()[:rank] ** 2 > 2 * _WELL_CONDITIONED)
    return order[: firm if firm >= (1 - spare) * rank else rank].astype(np.int64) - 1


def inverse_kernel_factor(basis: Basis, centres: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is the kernel between the centres."""
    kernel = _kernel(basis, centres)
    kernel[np.diag_indices(len(kernel))] *= 1 + _LEAST_PIVOT / 100
    return inverse_factor(kernel)


def solve_inducing(basis: Basis, replicates: Replicates, variances: Variances, inducing: Ints) -> Solution:
    """`inducing` are positions among the replicates. What varies from run to run counts as noise."""
    centres, count = replicates.codes.take(inducing, axis=1), len(inducing)
    signal, noise, trend = variances.signal, variances.noise * replicates.share + variances.run, variances.trend
    size, room = count + basis.trend_size, padded(count + basis.trend_size + ROWS)
    check_fits(8.0 * size * (3 * size + 2 * _CHUNK_ROWS), f"{count:,} centres", "use fewer rows")
    inverse = inverse_kernel_factor(basis, centres)
    sampled = sampled_rows(replicates.count)
    at_sample = basis.features(centres, replicates.codes.take(sampled, axis=1))
    whitened = lower_product(inverse, at_sample[:count])
    unexplained = signal * np.maximum(1 - np.einsum("ij,ij->j", whitened, whitened), 0.0)
    noise = noise + max(unexplained.mean(), signal * _LEAST_PIVOT)
    whitens = inverse.diagonal().max() ** -2 < _WELL_CONDITIONED
    if whitens:
        at_sample[:count] = whitened
    del whitened

    precision, projected = normal_equations(
        basis, centres, inverse if whitens else None, replicates.codes, replicates.target, noise
    )
    precision[:count, :count] += np.eye(count) / signal if whitens else _kernel(basis, centres) / signal
    precision[np.diag_indices(size)] += GUARD * precision.diagonal() + np.concatenate([np.zeros(count), 1 / trend, [0]])
    posterior = inverse_factor(precision)
    weights = posterior @ projected @ posterior

    spread = lower_product(posterior, at_sample)
    estimated = np.einsum("ij,ij->j", spread, spread)
    kept = np.maximum(1 - estimated / noise[sampled], 1e-6)  # One less the row's leverage.
    residuals = (replicates.target[sampled] - weights @ at_sample) / kept
    del spread, at_sample

    explained = np.eye(count) if whitens else _gram(inverse)
    explained[np.diag_indices(count)] *= 1 + 1e-12
    explained -= _gram(posterior[:count, :count]) / signal
    across, corner = posterior[count:, :count] / signal, posterior[count:, count:] / signal
    del posterior, precision
    # Factorising in reverse order gives Rᵀ R with R lower triangular.
    factor = np.linalg.cholesky(explained[::-1, ::-1])[::-1, ::-1].T / signal**0.5
    del explained
    if whitens:
        factor, across, weights[:count] = lower_product(factor, inverse), across @ inverse, weights[:count] @ inverse
    whitening = np.zeros((room, room))
    whitening[:count, :count], whitening[count:size, :count], whitening[count:size, count:size] = factor, across, corner
    return Solution(CholeskySolver(whitening, count, size, signal), weights, residuals, unexplained + estimated / kept)


def normal_equations(
    basis: Basis, centres: Floats, whitening: Floats | None, codes: Floats, target: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """The lower triangle of Σ φ φᵀ / variance, and Σ φ target / variance, over the points with features φ.

    `whitening` multiplies the kernel's part of φ. Each sum has a fixed order, whatever the threads do.
    """
    count, size = centres.shape[1], centres.shape[1] + basis.trend_size
    gram, projected = np.zeros((size, size)), np.zeros(size)
    for start in range(0, codes.shape[1], _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        weight = variance[chunk] ** -0.5
        features = _features(basis, centres, codes[:, chunk], weight)
        if whitening is not None:
            features[:count] = lower_product(whitening, features[:count])
        projected += features @ (target[chunk] * weight)

        def add(rows: slice, features: Floats = features) -> None:
            gram[rows, : rows.start] += features[rows] @ features[: rows.start].T
            gram[rows, rows] += features[rows] @ features[rows].T

        parallel_map(add, _panels(size))
    return gram, projected


def lower_product(lower: Floats, right: Floats) -> Floats:
    """For a lower triangular matrix, in half the time."""
    out = np.empty(right.shape)
    parallel_map(lambda rows: np.matmul(lower[rows, : rows.stop], right[: rows.stop], out=out[rows]), _panels(len(out)))
    return out


def _panels(size: int) -> list[slice]:
    """A triangle's rows, the longest first, so that threads finish together."""
    step = max(-(-size // 6 // 32) * 32, 128)
    return [slice(start, min(start + step, size)) for start in range(0, size, step)][::-1]


def _gram(lower: Floats) -> Floats:
    """Lᵀ L."""
    out = np.empty(lower.shape)

    def fill(rows: slice) -> None:
        out[rows, : rows.stop] = lower[rows.start :, rows].T @ lower[rows.start :, : rows.stop]
        out[: rows.start, rows] = out[rows, : rows.start].T

    parallel_map(fill, _panels(len(out)))
    return out


def _features(basis: Basis, centres: Floats, codes: Floats, weight: Floats) -> Floats:
    """(features, points), each point's times its `weight`."""
    size, count = centres.shape[1] + basis.trend_size, codes.shape[1]
    packed, out = basis.packed(centres), np.empty((size, count))

    def fill(start: int) -> None:
        part, room = slice(start, min(start + _IN_CACHE, count)), np.empty((size + 1, _IN_CACHE))
        points = codes[:, part].copy()
        expansion.means(packed, points, np.empty(points.shape[1]), room.reshape(-1), _IN_CACHE, WIDTH)
        np.multiply(room[:size, : points.shape[1]], weight[part], out=out[:, part])

    parallel_map(fill, range(0, count, _IN_CACHE), size * count > 1e6)
    return out


def _kernel(basis: Basis, codes: Floats) -> Floats:
    return _features(basis, codes, codes, np.ones(codes.shape[1]))[: codes.shape[1]]
