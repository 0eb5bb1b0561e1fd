"""The result of `suggest`, for people to read and to fill in."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ..models.base import Model
from ..optimize.goals import unused_name
from .records import Record, labelled_records
from .settings import explanations, inputs_of, outcome_cells, setting_cells
from .tables import Columns, Table, figures, table_of

_P_LIMITS, _REASON, _CANDIDATE = "p_limits", "reason", "candidate row"


def next_runs_table(models: Sequence[Model], runs: pd.DataFrame) -> Table:
    inputs, responses = inputs_of(models), [name for model in models for name in model.responses_]
    own = inputs + responses
    p_limits, reason = unused_name(_P_LIMITS, own), unused_name(_REASON, own)
    defined = [name for name in runs if name not in [*own, *sheet_columns(inputs, responses, ())]]
    chance = p_limits if p_limits in runs else None
    outcomes = outcome_cells(models, runs, _intervals(models, runs), defined, chance)
    labels = (_CANDIDATE, figures(runs.index)) if _is_chosen(runs) else ("next", figures(range(1, len(runs) + 1)))
    columns: Columns = [labels, *setting_cells(models, runs).items(), *outcomes.items(), ("why", figures(runs[reason]))]
    return table_of("Runs to make next", columns, remarks=1, notes=explanations(outcomes, chance), turns=True)


def next_runs_records(runs: pd.DataFrame) -> list[Record]:
    return labelled_records("row", runs) if _is_chosen(runs) else runs.to_dict("records")


def run_sheet(models: Sequence[Model], runs: pd.DataFrame) -> pd.DataFrame:
    """The responses' own columns stay empty, so that no prediction is ever taken for a reading."""
    inputs, responses = inputs_of(models), [name for model in models for name in model.responses_]
    expected = runs.drop(columns=inputs).rename(columns={name: f"{name}_predicted" for name in responses})
    if _is_chosen(runs):
        expected[_CANDIDATE] = runs.index
    return pd.concat([runs[inputs].assign(**dict.fromkeys(responses, np.nan)), expected], axis=1)


def sheet_columns(inputs: Sequence[str], responses: Sequence[str], defined: Iterable[str]) -> list[str]:
    """Those that `run_sheet` fills."""
    expected = [f"{name}_{suffix}" for name in responses for suffix in ("predicted", "std")]
    added = [unused_name(name, [*inputs, *responses]) for name in (*expected, _P_LIMITS, _REASON, _CANDIDATE)]
    return [*inputs, *defined, *added]


def _is_chosen(runs: pd.DataFrame) -> bool:
    """Whether the runs are rows of a file of candidates."""
    return runs.index.name == "row"


def _intervals(models: Sequence[Model], runs: pd.DataFrame) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """NaN for a candidate with a level that was never run."""
    intervals = {}
    for model in models:
        known = np.all([np.ones(len(runs)), *(runs[k].isin(levels) for k, levels in model.levels_.items())], axis=0)
        codes = model._training.factors.codes(runs[known])
        for response in model._responses:
            ends = np.full((2, len(runs)), np.nan)
            ends[:, known] = response.predictive(codes).interval(0.95)
            intervals[response.name] = ends[0], ends[1]
    return intervals
