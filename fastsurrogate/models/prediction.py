"""Predictions for any fitted model, in blocks, so that memory is the input, the output and one block per thread."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats
from .._compiled.threads import parallel_map
from .._memory import check_fits
from ..data.tiles import FoldedGrid, Tile
from .fitted import tile_view

if TYPE_CHECKING:
    from .._compiled.predictor import Predictor
    from ..data.grid import Grid
    from .model import Model

# A block's codes stay in the processor's cache.
_BLOCK_VALUES = 65_536
# In nanoseconds: the least work that repays waking a thread, and the most between two chances for Ctrl-C.
_WORTH_THREADS, _LONGEST_BLOCK = 3e5, 5e7


def in_blocks(model: "Model", X: Any, shape: tuple[int, ...], cost: float, fill: Callable[..., None]) -> Floats:
    """An array (*shape, m), made by calling `fill(codes, out)` on blocks of points that take `cost` ns each."""
    count, codes_between = model.training_.factors.reader(X)
    out = np.empty((*shape, count))
    if count * cost < _WORTH_THREADS:
        fill(codes_between(0, count), out)
        return out
    # pandas takes so long over a column of levels that tables with any need larger blocks.
    plain = isinstance(X, np.ndarray) or not model.training_.factors.levels
    largest = _BLOCK_VALUES // len(model.training_.codes) if plain else _BLOCK_VALUES
    blocks = 2 * math.ceil(count / min(largest, _LONGEST_BLOCK / cost) / 2)
    blocks = max(blocks, min(int(count * cost / _WORTH_THREADS), 32))
    size = 32 * math.ceil(count / blocks / 32)

    def fill_block(start: int) -> None:
        stop = min(start + size, count)
        fill(codes_between(start, stop), out[..., start:stop])

    parallel_map(fill_block, range(0, count, size))
    return out


def for_user(model: "Model", by_response: Floats) -> Floats:
    """Move the first axis, of responses, to the end, or drop it if the user's `y` had one dimension."""
    if model.training_.single:
        return by_response[0]
    return by_response.T if by_response.ndim == 2 else np.moveaxis(by_response, 0, -1)


def means(model: "Model", X: Any) -> Floats:
    functions, logged = model.fitted_, model.logged_

    def fill(codes: Floats, out: Floats) -> None:
        for response, function in enumerate(functions):
            row = out[response]
            function.mean(codes, row)
            if logged[response]:
                np.exp(row, out=row)

    return for_user(model, in_blocks(model, X, (len(functions),), functions[0].cost * len(functions), fill))


def gradients(model: "Model", X: Any) -> Floats:
    def fill(codes: Floats, out: Floats) -> None:
        for slopes, function, logged in zip(out, model.fitted_, model.logged_, strict=True):
            slopes[:] = function.gradient(codes)
            if logged:
                mean = np.empty(codes.shape[1])
                function.mean(codes, mean)
                slopes *= np.exp(mean)

    return slopes_in_blocks(model, X, 3 * sum(function.cost for function in model.fitted_), fill)


def slopes_in_blocks(model: "Model", X: Any, cost: float, fill: Callable[..., None]) -> Floats:
    """Like `in_blocks` for a value per response and input, shaped as `Model.gradient` says."""
    slopes = in_blocks(model, X, (len(model.fitted_), len(model.training_.codes)), cost, fill)
    return slopes[0].T if model.training_.single else slopes.transpose(2, 0, 1)


def fold_and_allocate(model: "Model", grid: "Grid", arrays: int) -> tuple[FoldedGrid, list[int], Floats]:
    """The grid's tiles, the axis of each input, and room for `arrays` results of (responses, points)."""
    if not hasattr(grid, "fold"):
        raise ValueError(f"grid must be a fastsurrogate.Grid, not {type(grid).__name__}")
    shape = (arrays, len(model.fitted_), grid.size)
    check_fits(8 * math.prod(shape), f"the predictions for {grid.size:,} points", "use fewer, or sweep, which streams")
    folded, axes = grid.fold(model.training_.factors)
    return folded, axes, np.empty(shape)


def grid_means(model: "Model", grid: "Grid") -> Floats:
    folded, axes, (out,) = fold_and_allocate(model, grid, 1)
    write_grid_means(model, folded, axes, out)
    return for_user(model, out.reshape(-1, *grid.shape))


def write_grid_means(model: "Model", folded: FoldedGrid, axes: list[int], out: Floats) -> None:
    writers = [function.on_grid(folded, axes) for function in model.fitted_]

    def write(tile: Tile) -> None:
        first = tile.rows.start * folded.columns + tile.columns.start
        for row, writer, logged in zip(out, writers, model.logged_, strict=True):
            writer(tile, row[first:], folded.columns)
            if logged:
                written = tile_view(tile, row[first:], folded.columns)
                np.exp(written, out=written)

    parallel_map(write, folded)


def predictor(model: "Model", response: int) -> "Predictor":
    from .._compiled.predictor import Predictor

    training, function = model.training_, model.fitted_[response]
    names, formula = (training.responses[response], tuple(training.factors.names)), function.is_formula
    deviation = (function.system.whitening, function.spreads[1]) if function.has_std else ()
    return Predictor(
        *names, training.factors.layout, function.body, formula or None, model.logged_[response], *deviation
    )
