"""Training and test rows that share no run."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from .._settings import as_names, check_number, listed, random_numbers
from ..notices import Notice, announce
from .augmentation import labelled
from .columns import RUN_INDEX, columns_of
from .frames import Data
from .runs import renumbered, run_labels

# Guessed inputs must tell the fewest settings apart, and no more columns are taken once they tell enough.
_FEWEST_SETTINGS, _ENOUGH_SETTINGS = 5, 20
_REPEAT_NAME = re.compile(
    r"(rep|repl|repeat|replica|replicate|replication|repetition|trial)s?([\W_]*(no|nr|number|id))?\W*"
)
# A column that only looks as if it counts repeats is an input after all if fewer settings than this are left.
_FEWEST_REPEATED = 4


def split(
    table: pd.DataFrame,
    test: float = 0.2,
    groups: Data | None = None,
    random_state: int | None = 0,
    *,
    inputs: Sequence[str] | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Set some rows aside for testing, so that no test row has a twin among the training rows.

    Every level of a categorical column is in `train`, and in `test` as far as its size allows.

    Parameters
    ----------
    table : DataFrame
    test : float
        About this share of the rows is set aside.
    groups : array of shape (rows,), or "rows", optional
        Each row's run. By default, a run is the rows with identical `inputs`, or with one label in an index named
        `source_run`. "rows" parts the rows of a run, which flatters any model.
    random_state : int, optional
    inputs : sequence of str, optional
        By default, the first columns that repeat their values, but for one that numbers the repeats.

    Returns
    -------
    train, test : DataFrame

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> [len(part) for part in fs.split(fs.datasets.turning())]
    [22, 5]
    """
    indexed = labelled(table, "table")
    wanted = check_number("test", test, 0, 1, ends="()") * len(table)
    settings = _settings(indexed, as_names(inputs)) if groups is None else np.empty((0, len(table)))
    runs = run_labels(settings, indexed.index, groups)
    sizes = np.bincount(runs)
    # A run that would take up much of the test side alone would crowd out the levels, so its turn comes last.
    bulky = sizes > max(wanted / 4, 2 * np.median(sizes))
    turn = np.lexsort([random_numbers(random_state).permutation(len(sizes)), bulky]).argsort()[runs]

    # Runs go to the test side in turn. Of each level the last run never goes, and the first goes early.
    rank = np.ones(len(sizes), dtype=np.int64)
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
    columns = columns_of(originals, inputs) if inputs else _without_repeat_numbers(_likely_inputs(originals))
    settings = _combinations(columns or [column for _, column in originals.items()])
    if not inputs and columns and settings.max() + 1 < len(originals):
        names = listed(column.name for column in columns)
        announce(
            Notice("guessed-inputs", f"Rows that agree in {names} stay together; name the inputs if they are others.")
        )
    return settings[sources][None].astype(np.float64)


def _likely_inputs(table: pd.DataFrame) -> list[pd.Series]:
    """The first columns that repeat their values: often, as in a design, or else at all.

    Leaving out an input only keeps more rows together. Taking in a rounded response would part a run.
    """
    counted = [(column, column.nunique(dropna=False)) for _, column in table.items()]
    measured = sum(column.dtype.kind == "f" and 2 * count > len(table) for column, count in counted)
    fewest = max(_FEWEST_SETTINGS, len(table) / _ENOUGH_SETTINGS)
    for most in (len(table) // 2, len(table) - 1):
        chosen, counts, settings = [], [], 0
        for column, count in counted:
            if count <= most:
                chosen.append(column)
                counts.append(count)
                settings = _combinations(chosen).max() + 1 if any(one.dtype.kind in "iuf" for one in chosen) else 0
                # Of scattered runs, any one input tells the settings apart.
                if settings >= _ENOUGH_SETTINGS or (settings > fewest and counts.count(settings) > 1):
                    return chosen
        if settings >= fewest and len(chosen) >= measured:
            return chosen
    return []


def _without_repeat_numbers(columns: list[pd.Series]) -> list[pd.Series]:
    """Without a column that is named as one, or else one at either end that counts 1, 2, 3.

    In a full factorial an input may look just the same, but leaving that out only keeps more rows together.
    """
    others = [column for column in columns if not _REPEAT_NAME.fullmatch(str(column.name).lower())]
    if len(others) < len(columns):
        return others
    for counter, rest in ((columns[0], columns[1:]), (columns[-1], columns[:-1])) if len(columns) > 1 else ():
        if _counts(counter) and _combinations(rest).max() + 1 >= _FEWEST_REPEATED:
            return rest
    return columns


def _counts(column: pd.Series) -> bool:
    """Whether its values are 1, 2, 3 or 0, 1, 2, perhaps after one prefix, or a, b, c, or I, II, III."""
    labels = {
        re.sub(r"^\D*0*(?=\d+(\.0)?$)|\.0$", "", str(value).lower())
        for value in column.unique()
        if not str(value).startswith("-")
    }
    count = column.nunique(dropna=False)
    series = (
        map(str, range(count)),
        map(str, range(1, count + 1)),
        "abcdefghij"[:count],
        ["i", "ii", "iii", "iv", "v"][:count],
    )
    return len(labels) == count and any(labels == set(one) for one in series)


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
