"""A kernel expansion: trend + Σ αᵢ k(x, xᵢ)."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from ..._arrays import Floats
from ..._compiled.backend.lanes import WIDTH
from ..._compiled.backend.scratch import on_cache_line
from ..._compiled.kernel import expansion, gradient, products
from ..._compiled.kernel.kernels import CAPS, INPUTS
from ...space.tiles import FoldedGrid, Tile
from ..fitted import Fitted, TileWriter
from .basis import Basis

_NO_FEATURES, _NO_WEIGHTS = np.empty(0), np.empty((0, 0))
# In doubles: how much of a grid's column factors one product takes, and how much of them is kept for reuse.
_PRODUCT_ROOM, _KEPT_ROOM = 2**19, 2**22
# A side of a grid with more points than this is long.
_LONG = 1024


class KernelExpansion(Fitted):
    """`centres` has the (d, n) codes of the xᵢ. `weights` has the αᵢ, then the trend's, and last the constant."""

    def __init__(self, basis: Basis, centres: Floats, weights: Floats) -> None:
        self.basis, self.centres, self.weights = basis, centres, weights
        self._parts: dict[tuple[float, ...], Floats] = {}

    @cached_property
    def cost(self) -> float:
        inputs, count = self.centres.shape
        return 2.0 * inputs + count * (0.3 + 0.04 * inputs)

    @cached_property
    def packed(self) -> Floats:
        return self.basis.packed(self.centres, self.weights)

    def mean(self, codes: Floats, out: Floats) -> None:
        expansion.means(self.packed, codes, out, _NO_FEATURES, 0, 0)

    def gradient(self, codes: Floats, weights: Floats | None = None) -> Floats:
        """Other `weights`, (m, features), give each point a function of its own."""
        own = _NO_WEIGHTS if weights is None else weights.T.copy()
        return self._gradient(codes, np.empty(codes.shape[1]), own)

    def mean_and_gradient(self, codes: Floats, mean: Floats) -> Floats:
        return self._gradient(codes, mean, _NO_WEIGHTS)

    def _gradient(self, codes: Floats, mean: Floats, own_weights: Floats) -> Floats:
        slopes = np.empty(codes.shape)
        gradient.gradients(self.packed, own_weights, np.ascontiguousarray(codes), mean, slopes)
        return slopes

    def on_grid(self, grid: FoldedGrid, axes: Sequence[int]) -> TileWriter:
        """The kernel is a product over inputs, so a tile is its rows' factors times its columns'.

        A point's value depends on which axes lead, and not on its tile or on the routine that makes the product.
        """
        if self.basis.kernel == "poly":
            return super().on_grid(grid, axes)
        if grid.rows == 1:
            return lambda tile, out, stride: self.mean(grid.codes(tile, axes), out[: len(tile.columns)])
        by_axis, count = sorted(range(len(axes)), key=axes.__getitem__), self.centres.shape[1]
        of_rows = self.packed_part(by_axis[: grid.leading], constant=0.0)
        of_columns = self.packed_part(by_axis[grid.leading :], constant=self.weights[-1])
        reused = grid.rows > grid.tile_rows and grid.columns * count <= _KEPT_ROOM
        tall = grid.rows > _LONG and grid.columns <= WIDTH // 2
        if tall or (grid.columns > _LONG and not reused):
            return self._in_strips(grid, of_rows, of_columns, tall)
        width = min(max(_PRODUCT_ROOM // count // 32 * 32, 256), grid.tile_columns)
        kept: dict[range, Floats] = {}

        def write(tile: Tile, out: Floats, stride: int) -> None:
            codes = grid.row_codes(tile.rows)
            for first in range(0, len(tile.columns), width):
                columns = tile.columns[first : first + width]
                if (factors := kept.get(columns)) is None:
                    factors = self._column_factors(of_columns, grid.column_codes(columns))
                    if len(kept) * count * width < _KEPT_ROOM:
                        kept[columns] = factors
                products.grid_tile(of_rows, codes, factors, len(columns), out[first:], stride)

        return write

    def _column_factors(self, packed: Floats, codes: Floats) -> Floats:
        count, size = self.centres.shape[1], _size(packed)
        features = np.empty((-(-codes.shape[1] // WIDTH), size, WIDTH))
        expansion.means(packed, codes, np.empty(codes.shape[1]), features.reshape(-1), WIDTH, size * WIDTH)
        factors = on_cache_line(len(features), count + 1, WIDTH)
        np.multiply(features[:, :count], self.weights[:count, None], out=factors[:, :count])
        factors[:, count] = features[:, -1]
        return factors

    def _in_strips(self, grid: FoldedGrid, of_rows: Floats, of_columns: Floats, tall: bool) -> TileWriter:
        from ..._compiled.kernel.strips import grid_strip

        sides = [(of_rows, grid.row_codes), (of_columns, grid.column_codes)]
        (long, long_codes), (short, short_codes) = sides if tall else sides[::-1]
        count = self.centres.shape[1]

        @lru_cache(1)
        def factors(few: range) -> Floats:
            features = np.zeros((_size(short), -(-(len(few) + products.ROWS) // WIDTH) * WIDTH))
            expansion.means(short, short_codes(few), np.empty(len(few)), features.reshape(-1), features.shape[1], WIDTH)
            if tall:
                features[:count] *= self.weights[:count, None]
            return features

        def write(tile: Tile, out: Floats, stride: int) -> None:
            many, few = tile if tall else tile[::-1]
            grid_strip(long, long_codes(many), factors(few), len(few), tall, out, stride)

        return write

    def packed_part(self, inputs: list[int], constant: float) -> Floats:
        """The packed parameters of the kernel's factors and the trend's terms that belong to these inputs."""
        if (key := (*inputs, constant)) not in self._parts:
            count = self.centres.shape[1]
            own = np.split(self.weights[count:], np.cumsum(self.basis.terms))
            weights = np.concatenate([self.weights[:count], *(own[j] for j in inputs), [constant]])
            self._parts[key] = self.basis.of_inputs(inputs).packed(self.centres[inputs], weights)
        return self._parts[key]


def _size(packed: Floats) -> int:
    """How many values `expansion.evaluate` puts out for a point."""
    return int(packed[CAPS + int(packed[INPUTS]) + expansion.FEATURES]) + 1
