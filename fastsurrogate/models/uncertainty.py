"""Standard deviations, intervals, covariances and samples, in the shapes that users get."""

from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats
from .._memory import check_fits
from .._parallel import parallel_map
from ..data.frames import Data
from ..space.tiles import Tile
from .fitted import tile_view
from .prediction import fold_and_allocate, for_user, in_blocks, write_grid_means
from .predictive import JointPredictive
from .surrogate import Surrogate

if TYPE_CHECKING:
    from ..space.grid import Grid

MAX_JOINT_POINTS = 20_000


def std_cost(surrogate: Surrogate) -> float:
    """Roughly the nanoseconds that one point takes."""
    return sum(response.function.std_cost for response in surrogate.responses)


def _moments(surrogate: Surrogate, X: Data, noise: bool) -> Floats:
    """Means and standard deviations on the modelled scale: (2, responses, m)."""

    def fill(codes: Floats, out: Floats) -> None:
        codes = surrogate.training.log_inputs.modelled(codes)
        for position, response in enumerate(surrogate.responses):
            response.function.mean_and_std(codes, out[0, position], out[1, position], noise)

    return in_blocks(surrogate, X, (2, len(surrogate.responses)), std_cost(surrogate), fill)


def means_and_stds(surrogate: Surrogate, X: Data, noise: bool) -> tuple[Floats, Floats]:
    moments = _moments(surrogate, X, noise)
    means, stds = moments[0], moments[1]
    for position, response in enumerate(surrogate.responses):
        if not response.transform.bare.is_identity:
            stds[position] = response.distribution(means[position], stds[position]).std
        response.transform.invert(means[position])
    return for_user(surrogate, means), for_user(surrogate, stds)


def intervals(surrogate: Surrogate, X: Data, probability: float, noise: bool) -> tuple[Floats, Floats]:
    ends = _moments(surrogate, X, noise)
    for position, response in enumerate(surrogate.responses):
        ends[:, position] = response.distribution(*ends[:, position]).interval(probability)
    return for_user(surrogate, ends[0]), for_user(surrogate, ends[1])


def grid_means_and_stds(surrogate: Surrogate, grid: "Grid", noise: bool) -> tuple[Floats, Floats]:
    folded, axes, (means, stds) = fold_and_allocate(surrogate, grid, 2)
    write_grid_means(surrogate, folded, axes, means)

    def write(tile: Tile) -> None:
        codes, first = folded.codes(tile, axes), tile.rows.start * folded.columns + tile.columns.start
        for row, response in zip(stds, surrogate.responses, strict=True):
            tile_view(tile, row[first:], folded.columns)[:] = response.predictive(codes, noise).std.reshape(tile.shape)

    step = max(int(1e8 / std_cost(surrogate)) // folded.tile_columns, 1)  # Pieces of 0.1 s, for threads and Ctrl-C.
    pieces = [Tile(tile.rows[r : r + step], tile.columns) for tile in folded for r in range(0, len(tile.rows), step)]
    parallel_map(write, pieces)
    return for_user(surrogate, means.reshape(-1, *grid.shape)), for_user(surrogate, stds.reshape(-1, *grid.shape))


def _joint(surrogate: Surrogate, X: Data, noise: bool) -> list[JointPredictive]:
    codes = surrogate.training.factors.codes(X, warn=True)
    count, responses = codes.shape[1], len(surrogate.responses)
    if count > MAX_JOINT_POINTS:
        raise ValueError(f"X has {count:,} rows; a covariance or a sample takes at most {MAX_JOINT_POINTS:,}")
    check_fits(8.0 * (2 * responses + 4) * count**2, f"the covariances of {count:,} points", "use fewer points")
    return [response.joint(codes, noise) for response in surrogate.responses]


def means_and_covariances(surrogate: Surrogate, X: Data, noise: bool) -> tuple[Floats, Floats]:
    joint = _joint(surrogate, X, noise)
    means, covariances = np.array([one.median for one in joint]), np.array([one.covariance for one in joint])
    return for_user(surrogate, means), for_user(surrogate, covariances)


def samples(
    surrogate: Surrogate, X: Data, n: int, noise: bool, random_state: int | np.random.Generator | None
) -> Floats:
    joint, random = _joint(surrogate, X, noise), np.random.default_rng(random_state)
    check_fits(24.0 * n * len(joint) * len(joint[0].location), f"{n:,} samples", "draw fewer")
    return for_user(surrogate, np.array([one.draws(n, random) for one in joint]))
