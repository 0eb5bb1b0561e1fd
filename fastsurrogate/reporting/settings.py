"""Settings with what the models predict there, as a table's cells."""

from collections.abc import Mapping, Sequence

import pandas as pd

from .._arrays import Floats
from ..models.base import Model
from ..plot.words import Words, chance
from .tables import Cell, figures

INTERVALS = "A new measurement should fall in the interval shown 19 times in 20."
P_LIMITS = "p_limits is the chance that a new part meets every limit."


def inputs_of(models: Sequence[Model]) -> list[str]:
    return list(dict.fromkeys(name for model in models for name in model.inputs_))


def setting_cells(models: Sequence[Model], settings: pd.DataFrame) -> dict[str, list[Cell]]:
    """The inputs, which their search has rounded as far as it may."""
    return {name: list(map(Cell, figures(settings[name], ".12g"))) for name in inputs_of(models)}


def outcome_cells(
    models: Sequence[Model],
    settings: pd.DataFrame,
    intervals: Mapping[str, tuple[Floats, Floats]],
    defined: Sequence[str],
    p_limits: str | None,
) -> dict[str, list[Cell]]:
    """Each response with its interval, the `defined` quantities, and the column named `p_limits`."""
    words, cells = Words(models), {}
    for model in models:
        for name in model.responses_:
            ends = [""] * len(settings)
            if name in intervals and name not in model._training.pass_fail:
                ends = [words.interval(name, low, high) for low, high in zip(*intervals[name], strict=True)]
            cells[name] = [Cell(words.value(name, one), end) for one, end in zip(settings[name], ends, strict=True)]
    for name in defined:
        if name not in inputs_of(models):
            cells[name] = [Cell(words.value(name, value)) for value in settings[name]]
    if p_limits is not None:
        cells[p_limits] = [Cell(chance(probability)) for probability in settings[p_limits]]
    return cells


def explanations(outcomes: dict[str, list[Cell]], p_limits: str | None) -> list[str]:
    has_intervals = any(cell.interval for cells in outcomes.values() for cell in cells)
    return [INTERVALS] * has_intervals + [P_LIMITS] * (p_limits is not None)
