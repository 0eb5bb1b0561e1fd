"""Levels that were never run. A model that is fitted knowing of them predicts from the others, and is less sure."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from .._settings import listed
from ..data.factors import Factors
from ..data.levels import Level, code_levels, levels_of
from ..exceptions import CellError
from ..models.base import Model
from ..notices import Notice
from ..space.bounds import Bounds, as_axis


def with_levels(models: list[Model], tables: list[object], bounds: Bounds | None) -> tuple[list[Model], list[Notice]]:
    """Each model, or a copy that also has the levels in these tables and bounds."""
    if not any(model._training.factors.levels for model in models):
        return models, []
    sources = [table for table in (*tables, bounds) if isinstance(table, pd.DataFrame | Mapping)]
    widened, notices = [], []
    for model in models:
        levels = model._training.factors.levels
        new: dict[str, list[Level]] = {}
        for name, cells in ((str(key), cells) for source in sources for key, cells in source.items()):
            # Two or three numbers in a tuple are a range.
            if name in levels and not (isinstance(cells, tuple) and not isinstance(levels[name][0], str)):
                column = cells if isinstance(cells, pd.Series) else pd.Series(as_axis(name, cells))
                if unknown := [cell for cell in column.dropna().unique().tolist() if _is_new(cell, levels[name])]:
                    new[name] = list(dict.fromkeys([*new.get(name, ()), *unknown]))
        for name, cells in new.items():
            text = f"No run has {name} = {listed(cells, 5)}, so predictions there rest on the other levels alone."
            notices.append(Notice("new-level", text))
        widened.append(_refitted(model, new) if new else model)
    return widened, list(dict.fromkeys(notices))


def _is_new(cell: Level, levels: list[Level]) -> bool:
    try:
        return cell not in levels and not len(code_levels(pd.Series([cell]), levels))
    except CellError:
        return True


def _refitted(model: Model, new: dict[str, list[Level]]) -> Model:
    training = model._training
    levels, codes = dict(training.factors.levels), training.codes.copy()
    for name, cells in new.items():
        old, row = levels[name], training.factors.position(name)
        levels[name] = levels_of(pd.Series([*old, *cells], name=name, dtype=object))
        codes[row] = code_levels(pd.Series(old, name=name), levels[name])[codes[row].astype(np.intp)]
    factors = Factors(training.factors.names, levels, codes)
    return model.clone()._fit_training(replace(training, factors=factors, codes=codes))
