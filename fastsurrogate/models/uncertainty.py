"""Deviations, intervals, covariances and samples, for models whose functions have a deviation.

For a response fitted in logs, the centre is the median, and deviations are the median times those of the logarithm.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats
from .._compiled.threads import parallel_map, serial_blas
from .._memory import check_fits
from ..data.tiles import Tile
from .fitted import tile_view
from .prediction import fold_and_allocate, for_user, in_blocks, slopes_in_blocks, write_grid_means

if TYPE_CHECKING:
    from ..data.grid import Grid
    from .gaussian_process import GaussianProcess

MAX_JOINT_POINTS = 20_000


def _cost(model: "GaussianProcess") -> float:
    # Factorising here keeps the threads from each doing it.
    return sum(function.cost + 0.012 * function.system.size**2 for function in model.fitted_)


def modelled_moments(model: "GaussianProcess", X: Any, noise: bool) -> Floats:
    """Means and deviations on the modelled scale: (2, responses, m)."""

    def fill(codes: Floats, out: Floats) -> None:
        for response, function in enumerate(model.fitted_):
            function.mean_and_std(codes, out[0, response], out[1, response], noise)

    return in_blocks(model, X, (2, len(model.fitted_)), _cost(model), fill)


def means_and_stds(model: "GaussianProcess", X: Any, noise: bool) -> tuple[Floats, Floats]:
    moments = modelled_moments(model, X, noise)
    means, stds = moments[0], moments[1]
    for response, logged in enumerate(model.logged_):
        if logged:
            stds[response] *= np.exp(means[response], out=means[response])
    return for_user(model, means), for_user(model, stds)


def intervals(model: "GaussianProcess", X: Any, probability: float, noise: bool) -> tuple[Floats, Floats]:
    means, stds = modelled_moments(model, X, noise)
    ends = means + np.array([-1.0, 1.0])[:, None, None] * model.fitted_[0].quantile((1 + probability) / 2) * stds
    ends[:, model.logged_] = np.exp(ends[:, model.logged_])
    return for_user(model, ends[0]), for_user(model, ends[1])


def grid_means_and_stds(model: "GaussianProcess", grid: "Grid", noise: bool) -> tuple[Floats, Floats]:
    folded, axes, (means, stds) = fold_and_allocate(model, grid, 2)
    write_grid_means(model, folded, axes, means)

    def write(tile: Tile) -> None:
        codes, first = folded.codes(tile, axes), tile.rows.start * folded.columns + tile.columns.start
        mean, std = np.empty((2, codes.shape[1]))
        for row, function, logged in zip(stds, model.fitted_, model.logged_, strict=True):
            function.mean_and_std(codes, mean, std, noise)
            tile_view(tile, row[first:], folded.columns)[:] = (std * np.exp(mean) if logged else std).reshape(
                tile.shape
            )

    step = max(int(1e8 / _cost(model)) // folded.tile_columns, 1)  # Pieces of 0.1 s, for threads and Ctrl-C.
    pieces = [Tile(tile.rows[r : r + step], tile.columns) for tile in folded for r in range(0, len(tile.rows), step)]
    parallel_map(write, pieces)
    return for_user(model, means.reshape(-1, *grid.shape)), for_user(model, stds.reshape(-1, *grid.shape))


def modelled_joint(model: "GaussianProcess", X: Any, noise: bool) -> tuple[Floats, Floats]:
    """Means (responses, m) and covariances (responses, m, m) on the modelled scale."""
    codes = model.training_.factors.codes(X)
    count, responses = codes.shape[1], len(model.fitted_)
    if count > MAX_JOINT_POINTS:
        raise ValueError(f"X has {count:,} rows; a covariance or a sample takes at most {MAX_JOINT_POINTS:,}")
    check_fits(8.0 * (responses + 4) * count**2, f"the covariances of {count:,} points", "use fewer points")
    means, covariances = np.empty((responses, count)), np.empty((responses, count, count))
    for mean, covariance, function in zip(means, covariances, model.fitted_, strict=True):
        function.mean(codes, mean)
        with serial_blas():
            covariance[:] = function.covariance(codes, noise)
    return means, covariances


def means_and_covariances(model: "GaussianProcess", X: Any, noise: bool) -> tuple[Floats, Floats]:
    means, covariances = modelled_joint(model, X, noise)
    for mean, covariance, logged in zip(means, covariances, model.logged_, strict=True):
        if logged:
            np.exp(mean, out=mean)
            covariance *= np.outer(mean, mean)
    return for_user(model, means), for_user(model, covariances)


def samples(model: "GaussianProcess", X: Any, n: int, noise: bool, random_state: Any) -> Floats:
    means, covariances = modelled_joint(model, X, noise)
    check_fits(24.0 * n * means.size, f"{n:,} samples", "draw fewer")
    random, drawn = np.random.default_rng(random_state), np.empty((len(means), n, means.shape[1]))
    for draws, mean, covariance, logged in zip(drawn, means, covariances, model.logged_, strict=True):
        if len(mean):
            with serial_blas():
                draws[:] = random.multivariate_normal(mean, covariance, n, check_valid="ignore", method="eigh")
        if logged:
            np.exp(draws, out=draws)
    return for_user(model, drawn)


def std_gradients(model: "GaussianProcess", X: Any, noise: bool) -> Floats:
    def fill(codes: Floats, out: Floats) -> None:
        mean, std = np.empty((2, codes.shape[1]))
        for slopes, function, logged in zip(out, model.fitted_, model.logged_, strict=True):
            function.mean_and_std(codes, mean, std, noise)
            factor = np.divide(function.unit / 2, std, out=np.zeros(len(std)), where=std > 0) * function.unit
            slopes[:] = function.variance_gradient(codes) * factor
            if logged:
                slopes[:] = (slopes + std * function.gradient(codes)) * np.exp(mean)

    with serial_blas():
        return slopes_in_blocks(model, X, 20 * _cost(model), fill)
