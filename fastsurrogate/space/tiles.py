"""A grid as a matrix cut into tiles: its leading axes are folded into rows, and the others into columns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._arrays import Floats, Ints

TILE_POINTS = 65_536
_MOST_TILE_COLUMNS = 1024
# Tile sides are multiples of these, which suit the matrix product on every processor.
_ROW_STEP, _COLUMN_STEP = 6, 32
# The cost of one kernel value, in terms of the matrix product.
_KERNEL_COST = 24
_RECENT_ROWS = 32


class Tile(NamedTuple):
    """The point in row r and column c of the matrix has the grid index r × columns + c."""

    rows: range
    columns: range

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)


class FoldedGrid(Sequence[Tile]):
    """The tiles of the product of `axes`, each an array of codes. They depend on the grid's shape alone."""

    def __init__(self, axes: Sequence[Floats]) -> None:
        self.axes = list(axes)
        self.shape = tuple(map(len, axes))
        self._recent_rows: dict[range, Floats] = {}
        self.leading = min(range(len(axes)), key=self._cost_per_point)
        self.rows, self.columns = self._folded(self.leading)
        most_columns = max(_MOST_TILE_COLUMNS, TILE_POINTS // self.rows)
        self._across = math.ceil(self.columns / most_columns)
        self.tile_columns = _round_up(math.ceil(self.columns / self._across), _COLUMN_STEP)
        self._across = math.ceil(self.columns / self.tile_columns)
        self.tile_rows = _round_up(max(TILE_POINTS // self.tile_columns, 1), _ROW_STEP)

    def __len__(self) -> int:
        return self._across * -(-self.rows // self.tile_rows)

    def __getitem__(self, number: int) -> Tile:  # type: ignore[override]
        down, across = divmod(range(len(self))[number], self._across)
        row, column = down * self.tile_rows, across * self.tile_columns
        return Tile(
            range(row, min(row + self.tile_rows, self.rows)),
            range(column, min(column + self.tile_columns, self.columns)),
        )

    def row_codes(self, rows: range) -> Floats:
        """(leading axes, rows). Neighbouring tiles and all responses share them, so they must not be changed."""
        if (codes := self._recent_rows.get(rows)) is None:
            if len(self._recent_rows) >= _RECENT_ROWS:
                self._recent_rows.clear()
            codes = self._recent_rows[rows] = _codes_over(self.axes[: self.leading], rows)
        return codes

    def column_codes(self, columns: range) -> Floats:
        """(other axes, columns)."""
        return _codes_over(self.axes[self.leading :], columns)

    def broadcast_codes(self, tile: Tile) -> list[Floats]:
        """Each axis's codes, as a column or a row that broadcasts to the tile's shape."""
        return [*self.row_codes(tile.rows)[:, :, None], *self.column_codes(tile.columns)]

    def codes(self, tile: Tile, axes: Sequence[int]) -> Floats:
        """The tile's codes on the chosen axes, row after row: (len(axes), points)."""
        sides = self.broadcast_codes(tile)
        codes = np.empty((len(axes), *tile.shape))
        for plane, axis in zip(codes, axes, strict=True):
            plane[:] = sides[axis]
        return codes.reshape(len(axes), -1)

    def codes_at(self, indices: Ints) -> Floats:
        """The codes of the points with these grid indices: (axes, len(indices))."""
        codes = np.empty((len(self.axes), len(indices)))
        for row, axis in zip(codes[::-1], self.axes[::-1], strict=True):
            indices, position = np.divmod(indices, len(axis))
            row[:] = axis[position]
        return codes

    def _folded(self, leading: int) -> tuple[int, int]:
        return math.prod(self.shape[:leading]), math.prod(self.shape[leading:])

    def _cost_per_point(self, leading: int) -> float:
        rows, columns = self._folded(leading)
        product = _round_up(columns, _COLUMN_STEP) / columns * _round_up(rows, _ROW_STEP) / rows
        # Columns are evaluated once for the whole grid, unless there are too many to keep.
        reuse = rows if columns <= 8 * _MOST_TILE_COLUMNS else min(rows, TILE_POINTS // _MOST_TILE_COLUMNS)
        return product + _KERNEL_COST / min(columns, _MOST_TILE_COLUMNS) + _KERNEL_COST / reuse


def _codes_over(axes: Sequence[Floats], points: range) -> Floats:
    """The codes of consecutive points, by repeating values: a division per point can cost more than its mean."""
    codes, run = np.empty((len(axes), len(points))), 1
    for row, axis in zip(codes[::-1], axes[::-1], strict=True):
        first, skipped = divmod(points.start, run)
        first, count = first % len(axis), (skipped + len(points) - 1) // run + 1
        values = axis[first : first + count]
        if (rest := count - len(values)) > 0:
            values = np.concatenate([values, axis[None, :rest].repeat(-(-rest // len(axis)), 0).ravel()[:rest]])
        if run < len(points):
            row[:] = values.repeat(run)[skipped : skipped + len(points)] if run > 1 else values
        else:
            row[: run - skipped], row[run - skipped :] = values[:1], values[-1:]
        run *= len(axis)
    return codes


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step
