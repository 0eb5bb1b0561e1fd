"""The responses of one model or several, as functions of the inputs that they share."""

from collections.abc import Sequence

import numpy as np

from .._arrays import Floats
from .._parallel import parallel_map
from .._settings import listed
from ..data.factors import Factors
from ..models.base import Model
from ..models.fitted import TileWriter, tile_view
from ..models.predictive import Predictive
from ..space.bounds import factors_of, shared_inputs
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
    """One of a model's responses, its `source`. A batch holds the codes of the `shared` inputs in its first rows."""

    def __init__(self, model: Model, position: int, shared: Factors) -> None:
        own, self.source = model._training.factors, model._responses[position]
        self.name, self.family = self.source.name, type(model).__name__
        self.fitted, self.transform = self.source.function, self.source.transform
        self.inputs = [shared.position(name) for name in own.names]
        self._own_codes = level_maps(own, shared)
        # The shared inputs whose codes `fitted` does not take as they are.
        self._changed = [row for j, row in enumerate(self.inputs) if row in self._own_codes or j in own.log_inputs]

    @property
    def readings(self) -> Floats:
        """Those that it was fitted to."""
        training = self.source.training
        return np.asarray(training.measured[training.responses.index(self.name)])

    def own_codes(self, batch: Floats) -> Floats:
        """What `source` takes."""
        codes = np.ascontiguousarray(batch[self.inputs])
        for row, own in self._own_codes.items():
            codes[self.inputs.index(row)] = own[batch[row].astype(np.intp)]
        return codes

    def recoded(self, row: int, codes: Floats) -> Floats:
        """The codes of one shared input, as `fitted` takes them."""
        if row in self._own_codes:
            return self._own_codes[row][codes.astype(np.intp)]
        return self.source.log_inputs.modelled_axis(self.inputs.index(row), codes) if row in self._changed else codes

    def predict(self, batch: Floats, out: Floats) -> None:
        """As `Model.predict`, in the user's units."""
        self._modelled(batch, out, None)
        self.transform.invert(out)

    def location(self, batch: Floats) -> Floats:
        """The mean on the modelled scale."""
        self._modelled(batch, location := np.empty(batch.shape[1]), None)
        return location

    def predictive(self, batch: Floats) -> Predictive:
        """Of a new measurement."""
        location, scale = np.empty((2, batch.shape[1]))
        self._modelled(batch, location, scale)
        return self.source.distribution(location, scale)

    def on_grid(self, grid: FoldedGrid, rows: list[int]) -> TileWriter:
        """Writes values on the modelled scale, for a grid whose axes hold the shared inputs `rows`."""
        used = [row for row in rows if row in self.inputs]
        axes = [self.recoded(row, axis) for row, axis in zip(rows, grid.axes, strict=True)]
        own = grid if used == rows and not self._changed else _SomeAxes(axes, [rows.index(row) for row in used])
        order = [used.index(row) for row in self.inputs]
        if used == rows or 0 < own.leading < len(used):
            return self.fitted.on_grid(own, order)

        def write_one_side(tile: Tile, out: Floats, stride: int) -> None:
            codes = (own.row_codes(tile.rows) if own.leading else own.column_codes(tile.columns)).take(order, axis=0)
            self.fitted.mean(codes, side := np.empty(codes.shape[1]))
            tile_view(tile, out, stride)[:] = side[:, None] if own.leading else side

        return write_one_side

    def _modelled(self, batch: Floats, mean: Floats, std: Floats | None) -> None:
        cost = self.fitted.cost * (1 if std is None else 2 + self.fitted.cost / 50)
        size = min(max(int(_PIECE_NANOSECONDS / cost) // 256 * 256, 256), _PIECE_POINTS)

        def work(start: int) -> None:
            piece = slice(start, start + size)
            codes = self.source.modelled_codes(self.own_codes(batch[:, piece]))
            if std is None:
                self.fitted.mean(codes, mean[piece])
            else:
                self.fitted.mean_and_std(codes, mean[piece], std[piece])

        if 0 < len(mean) <= size:
            work(0)
        else:
            parallel_map(work, range(0, len(mean), size), len(mean) * cost > _PIECE_NANOSECONDS / 4)


def level_maps(own: Factors, shared: Factors) -> dict[int, Floats]:
    """By each `shared` input whose levels are not a model's `own`: the model's code for each shared level."""
    return {
        shared.position(name): np.array([levels.index(level) for level in shared.levels[name]], dtype=np.float64)
        for name, levels in own.levels.items()
        if levels != shared.levels[name]
    }


def as_models(model: Model | Sequence[Model]) -> list[Model]:
    factors_of(model)
    models = [model] if isinstance(model, Model) else list(model)
    responses = [name for one in models for name in one.responses_]
    if repeated := {name for name in responses if responses.count(name) > 1}:
        raise ValueError(f"more than one model predicts {listed(sorted(repeated))}")
    if both := {name for one in models for name in one.inputs_ if name in responses}:
        raise ValueError(f"{listed(sorted(both))} is an input of one model and a response of another")
    return models


def shared_factors(models: list[Model]) -> Factors:
    """Every model's inputs, each with the range or the levels that all the models taking it were trained on."""
    if len(models) == 1:
        return models[0]._training.factors
    shared = shared_inputs(factors_of(models))
    levels = {name: one for name, one in shared.items() if isinstance(one, list)}
    if disjoint := [name for name in levels if not levels[name]]:
        raise ValueError(f"the models were trained on no common level of {listed(disjoint)}")
    return Factors(list(shared), levels, np.array([(0.0, 0.0) if k in levels else one for k, one in shared.items()]))
