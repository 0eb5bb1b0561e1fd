"""The responses of one model or several, as functions of the inputs that they share."""

from typing import Any

import numpy as np

from .._arrays import Floats
from .._parallel import parallel_map
from .._settings import listed
from ..data.factors import Factors
from ..models.base import Model
from ..models.fitted import TileWriter, tile_view
from ..models.predictive import Predictive
from ..space.bounds import factors_of, shared_inputs
from ..space.region import level_map
from ..space.tiles import FoldedGrid, Tile

_PIECE_POINTS, _PIECE_NANOSECONDS = 8192, 4e6


class _SomeAxes(FoldedGrid):
    """The tiles of a whole grid, as a model that takes only the `chosen` axes sees them."""

    def __init__(self, axes: list[Floats], chosen: list[int]) -> None:
        super().__init__(axes)
        self._whole = FoldedGrid(axes)
        self._row_axes = [axis for axis in chosen if axis < self.leading]
        self._column_axes = [axis - self.leading for axis in chosen if axis >= self.leading]
        self.leading = len(self._row_axes)

    def row_codes(self, rows: range) -> Floats:
        return self._whole.row_codes(rows)[self._row_axes]

    def column_codes(self, columns: range) -> Floats:
        return self._whole.column_codes(columns)[self._column_axes]


class Response:
    """One fitted function. `batch` holds the codes of the `shared` inputs in its first rows."""

    def __init__(self, model: Model, position: int, shared: Factors) -> None:
        own = model._training.factors
        self.name, self.family = model.responses_[position], type(model).__name__
        self.fitted, self.transform = model._responses[position].function, model._responses[position].transform
        self.inputs = [shared.position(name) for name in own.names]
        differing = [name for name in own.levels if own.levels[name] != shared.levels[name]]
        self._own_codes = {shared.position(name): level_map(name, own, shared).astype(float) for name in differing}

    def predict(self, batch: Floats, out: Floats) -> None:
        """As `Model.predict`, in the user's units."""
        self._modelled(batch, out, None)
        self.transform.invert(out)

    def predictive(self, batch: Floats) -> Predictive:
        """Of a new measurement."""
        location, scale = np.empty((2, batch.shape[1]))
        self._modelled(batch, location, scale)
        return Predictive(self.transform, location, scale)

    def confident(self, batch: Floats, confidence: float) -> dict[str, Floats]:
        """The "lower" and the "upper" value that a new measurement stays within, each with this probability."""
        return dict(zip(("lower", "upper"), self.predictive(batch).bounds(confidence), strict=True))

    def on_grid(self, grid: FoldedGrid, rows: list[int]) -> TileWriter:
        """Writes values on the modelled scale, for a grid whose axes hold the shared inputs `rows`."""
        used = [row for row in rows if row in self.inputs]
        axes = [self._recoded(row, axis) for row, axis in zip(rows, grid.axes, strict=True)]
        own = grid if used == rows and not self._own_codes else _SomeAxes(axes, [rows.index(row) for row in used])
        order = [used.index(row) for row in self.inputs]
        if used == rows or 0 < own.leading < len(used):
            return self.fitted.on_grid(own, order)

        def write_one_side(tile: Tile, out: Floats, stride: int) -> None:
            codes = (own.row_codes(tile.rows) if own.leading else own.column_codes(tile.columns)).take(order, axis=0)
            self.fitted.mean(codes, side := np.empty(codes.shape[1]))
            tile_view(tile, out, stride)[:] = side[:, None] if own.leading else side

        return write_one_side

    def _recoded(self, row: int, codes: Floats) -> Floats:
        return self._own_codes[row][codes.astype(np.intp)] if row in self._own_codes else codes

    def _modelled(self, batch: Floats, mean: Floats, std: Floats | None) -> None:
        cost = self.fitted.cost * (1 if std is None else 2 + self.fitted.cost / 50)
        size = int(np.clip(_PIECE_NANOSECONDS / cost // 256 * 256, 256, _PIECE_POINTS))

        def work(start: int) -> None:
            piece = slice(start, start + size)
            codes = batch[self.inputs, piece]
            for row in self._own_codes:
                codes[self.inputs.index(row)] = self._recoded(row, batch[row, piece])
            if std is None:
                self.fitted.mean(np.ascontiguousarray(codes), mean[piece])
            else:
                self.fitted.mean_and_std(np.ascontiguousarray(codes), mean[piece], std[piece])

        parallel_map(work, range(0, len(mean), size), len(mean) * cost > _PIECE_NANOSECONDS / 4)


def as_models(model: Any) -> list[Model]:
    factors_of(model)
    models = list(model) if isinstance(model, list | tuple) else [model]
    responses = [name for one in models for name in one.responses_]
    if repeated := {name for name in responses if responses.count(name) > 1}:
        raise ValueError(f"more than one model predicts {listed(sorted(repeated))}")
    if both := {name for one in models for name in one.inputs_ if name in responses}:
        raise ValueError(f"{listed(sorted(both))} is an input of one model and a response of another")
    return models


def shared_factors(models: list[Model]) -> Factors:
    """Every model's inputs, each with the range or the levels that all the models taking it were trained on."""
    shared = shared_inputs(factors_of(models))
    levels = {name: one for name, one in shared.items() if isinstance(one, list)}
    if disjoint := [name for name in levels if not levels[name]]:
        raise ValueError(f"the models were trained on no common level of {listed(disjoint)}")
    return Factors(list(shared), levels, np.array([(0.0, 0.0) if k in levels else one for k, one in shared.items()]))
