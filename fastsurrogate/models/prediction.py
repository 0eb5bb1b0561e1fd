"""Predictions for any fitted model, in blocks, so that memory is the input, the output and one block per thread."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats
from .._memory import check_fits
from .._parallel import parallel_map
from ..data.frames import Data
from ..space.tiles import FoldedGrid, Tile
from .fitted import tile_view
from .surrogate import Surrogate

if TYPE_CHECKING:
    from ..space.grid import Grid

# A block's codes stay in the processor's cache.
_BLOCK_VALUES = 65_536
# In nanoseconds: the least work that repays waking a thread, and the most between two chances for Ctrl-C.
_WORTH_THREADS, _LONGEST_BLOCK = 3e5, 5e7


def in_blocks(surrogate: Surrogate, X: Data, shape: tuple[int, ...], cost: float, fill: Callable[..., None]) -> Floats:
    """An array (*shape, m), made by calling `fill(codes, out)` on blocks of points that take `cost` ns each."""
    count, codes_between = surrogate.training.factors.reader(X)
    out = np.empty((*shape, count))
    if count * cost < _WORTH_THREADS:
        fill(codes_between(0, count), out)
        return out
    # pandas takes so long over a column of levels that tables with any need larger blocks.
    plain = isinstance(X, np.ndarray) or not surrogate.training.factors.levels
    largest = _BLOCK_VALUES // len(surrogate.training.codes) if plain else _BLOCK_VALUES
    blocks = 2 * math.ceil(count / min(largest, _LONGEST_BLOCK / cost) / 2)
    blocks = max(blocks, min(int(count * cost / _WORTH_THREADS), 32))
    size = 32 * math.ceil(count / blocks / 32)

    def fill_block(start: int) -> None:
        stop = min(start + size, count)
        fill(codes_between(start, stop), out[..., start:stop])

    parallel_map(fill_block, range(0, count, size))
    return out


def for_user(surrogate: Surrogate, by_response: Floats) -> Floats:
    """Move the first axis, of responses, to the end, or drop it if the user's `y` had one dimension."""
    if surrogate.training.single:
        return by_response[0]
    return by_response.T if by_response.ndim == 2 else np.moveaxis(by_response, 0, -1)


def means(surrogate: Surrogate, X: Data) -> Floats:
    responses = surrogate.responses

    def fill(codes: Floats, out: Floats) -> None:
        codes = surrogate.training.log_inputs.modelled(codes)
        for position, response in enumerate(responses):
            response.function.mean(codes, out[position])
            response.transform.invert(out[position])

    cost = responses[0].function.cost * len(responses)
    return for_user(surrogate, in_blocks(surrogate, X, (len(responses),), cost, fill))


def gradients(surrogate: Surrogate, X: Data) -> Floats:
    def fill(codes: Floats, out: Floats) -> None:
        for slopes, response in zip(out, surrogate.responses, strict=True):
            slopes[:] = response.gradient(codes)

    return slopes_in_blocks(surrogate, X, 3 * sum(one.function.cost for one in surrogate.responses), fill)


def slopes_in_blocks(surrogate: Surrogate, X: Data, cost: float, fill: Callable[..., None]) -> Floats:
    """Like `in_blocks` for a value per response and input, shaped as `Model.gradient` says."""
    slopes = in_blocks(surrogate, X, (len(surrogate.responses), len(surrogate.training.codes)), cost, fill)
    return slopes[0].T if surrogate.training.single else slopes.transpose(2, 0, 1)


def fold_and_allocate(surrogate: Surrogate, grid: "Grid", arrays: int) -> tuple[FoldedGrid, list[int], Floats]:
    """The grid's tiles, the axis of each input, and room for `arrays` results of (responses, points)."""
    if not hasattr(grid, "fold"):
        raise ValueError(f"grid must be a fastsurrogate.Grid, not {type(grid).__name__}")
    shape = (arrays, len(surrogate.responses), grid.size)
    check_fits(8 * math.prod(shape), f"the predictions for {grid.size:,} points", "use fewer, or sweep, which streams")
    folded, axes = grid.fold(surrogate.training.factors)
    return folded, axes, np.empty(shape)


def grid_means(surrogate: Surrogate, grid: "Grid") -> Floats:
    folded, axes, (out,) = fold_and_allocate(surrogate, grid, 1)
    write_grid_means(surrogate, folded, axes, out)
    return for_user(surrogate, out.reshape(-1, *grid.shape))


def write_grid_means(surrogate: Surrogate, folded: FoldedGrid, axes: list[int], out: Floats) -> None:
    if logs := surrogate.training.log_inputs:
        folded = FoldedGrid([logs.modelled_axis(axes.index(k), codes) for k, codes in enumerate(folded.axes)])
    writers = [response.function.on_grid(folded, axes) for response in surrogate.responses]

    def write(tile: Tile) -> None:
        first = tile.rows.start * folded.columns + tile.columns.start
        for row, writer, response in zip(out, writers, surrogate.responses, strict=True):
            writer(tile, row[first:], folded.columns)
            response.transform.invert(tile_view(tile, row[first:], folded.columns))

    parallel_map(write, folded)
