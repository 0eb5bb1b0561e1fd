"""Training and test rows that share no run."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from .._settings import as_names, check_number, listed
from .augmentation import labelled, random_numbers
from .columns import RUN_INDEX, columns_of
from .runs import renumbered, run_labels

_FEWEST_SETTINGS = 5


def split(
    table: pd.DataFrame,
    test: float = 0.2,
    groups: Any = None,
    random_state: int | None = 0,
    *,
    inputs: Sequence[str] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`(train, test)`, with about the share `test` of the rows in the second.

    A run stays on one side: rows with one label in an index named `source_run`, or with identical `inputs`.
    Unless they are named, the inputs are taken to be the columns that repeat a few values, as in a design.
    `groups` is instead one label per row, or "rows" to part the rows of a run, which flatters any model.

    Every level of a categorical column is in `train`, and in `test` as far as its size allows.
    """
    indexed = labelled(table, "table")
    wanted = check_number("test", test, 0, 1, ends="()") * len(table)
    settings = _settings(indexed, as_names(inputs)) if groups is None else np.empty((0, len(table)))
    runs = run_labels(settings, indexed.index, groups)
    turn = random_numbers(random_state).permutation(runs.max() + 1)[runs]

    # Runs go to the test side in turn. Of each level the last run never goes, and the first goes early.
    rank = np.ones(runs.max() + 1, dtype=np.int64)
    by_level = [pd.Series(turn).groupby(codes) for codes in _level_codes(indexed, as_names(inputs), len(rank))]
    for turns in by_level:
        rank[turns.min().to_numpy()] = 0
    for turns in by_level:
        rank[turns.max().to_numpy()] = 2
    rank[-1] = 2
    queue = np.argsort(rank, kind="stable")[: np.count_nonzero(rank < 2)]
    if not len(queue):
        raise ValueError(f"table has too few runs to spare one for testing and still train on every level: {len(rank)}")
    taken = np.abs(np.bincount(turn)[queue].cumsum() - wanted).argmin() + 1
    tested = np.isin(turn, queue[:taken])
    return table[~tested], table[tested]


def _settings(table: pd.DataFrame, inputs: list[str]) -> Floats:
    """(1, rows): equal numbers for rows that were run at one setting, or copied from such rows."""
    copied = RUN_INDEX in table.index.names
    sources = renumbered(table.index.get_level_values(RUN_INDEX)) if copied else np.arange(len(table))
    originals = table.iloc[np.unique(sources, return_index=True)[1]] if copied else table
    columns = columns_of(originals, inputs) if inputs else _design_columns(originals)
    settings = _combinations(columns or [column for _, column in originals.items()])
    if not inputs and columns and settings.max() + 1 < len(originals):
        logging.getLogger("fastsurrogate").info(
            "Rows that agree in %s stay together; name the inputs if they are others.", listed(c.name for c in columns)
        )
    return settings[sources][None].astype(np.float64)


def _design_columns(table: pd.DataFrame) -> list[pd.Series]:
    """The columns that repeat their values, if they are enough to have made a design."""
    columns = [column for _, column in table.items()]
    distinct = [column.nunique(dropna=False) for column in columns]
    repeating = [column for column, count in zip(columns, distinct, strict=True) if 2 * count <= len(table)]
    measured = sum(
        column.dtype.kind == "f" and 2 * count > len(table) for column, count in zip(columns, distinct, strict=True)
    )
    if len(repeating) < measured or not any(column.dtype.kind in "iuf" for column in repeating):
        return []
    return repeating if _combinations(repeating).max() + 1 >= max(_FEWEST_SETTINGS, len(table) / 20) else []


def _combinations(columns: list[pd.Series]) -> Ints:
    labels = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        labels = renumbered(labels * (len(column) + 1) + renumbered(column))
    return labels


def _level_codes(table: pd.DataFrame, inputs: list[str], runs: int) -> list[Ints]:
    """Of the categorical columns; one that names nearly every run is a label or a note."""
    columns = columns_of(table, inputs) if inputs else [column for _, column in table.items()]
    codes = [renumbered(column) for column in columns if column.dtype.kind in "Ob"]
    return [one for one in codes if one.max() + 1 <= max(runs // 2, min(runs - 1, 3))]
