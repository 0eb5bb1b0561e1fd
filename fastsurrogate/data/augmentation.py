"""Noisy copies of runs, labelled so that no copy is ever tested against its own original."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._settings import as_names, check_integer, check_number, random_numbers
from .columns import RUN_INDEX, columns_of, is_categorical, numbers_of
from .training import MAX_ROWS


def augment(
    table: pd.DataFrame,
    copies: int = 2,
    noise: float = 0.05,
    random_state: int | None = 0,
    *,
    categorical: Sequence[str] | None = None,
) -> pd.DataFrame:
    """The rows, followed by noisy copies of them, labelled so that validation keeps each with its original.

    Parameters
    ----------
    table : DataFrame
    copies : int
    noise : float
        The standard deviation of each numeric column's Gaussian noise, as a share of its range.
    random_state : int, optional
    categorical : sequence of str, optional
        Numeric columns to copy as they are, like text. Empty cells stay empty.

    Returns
    -------
    DataFrame with an index named `source_run`

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> len(fs.augment(fs.datasets.turning(), copies=2))
    81
    """
    table = labelled(table, "table")
    rounds = 1 + check_integer("copies", copies, 0)
    if rounds * len(table) > MAX_ROWS:
        raise ValueError(f"copies={copies} gives {rounds * len(table):,} rows; the limit is {MAX_ROWS:,}")
    share = check_number("noise", noise, 0)
    generator = random_numbers(random_state)
    rows = np.tile(np.arange(len(table)), rounds)
    augmented = table.iloc[rows].set_axis(pd.Index(_sources(table.index)[rows], name=RUN_INDEX))
    augmented.attrs = {}
    for label, numbers in _numeric_columns(table, as_names(categorical)).items():
        noisy = numbers[rows]
        noisy[len(table) :] += generator.normal(
            0, share * (np.nanmax(numbers) - np.nanmin(numbers)), len(rows) - len(table)
        )
        augmented[label] = noisy
    return augmented


def augmentation_check(table: pd.DataFrame, augmented: pd.DataFrame) -> pd.DataFrame:
    """Test whether noisy copies kept each numeric column's distribution, which says nothing of what a model gains.

    Parameters
    ----------
    table, augmented : DataFrame
        Before and after `augment`.

    Returns
    -------
    DataFrame
        By column, the two-sample Kolmogorov–Smirnov `statistic` and `p`.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.turning()
    >>> bool(fs.augmentation_check(runs, fs.augment(runs)).loc["Rz", "p"] > 0.05)
    True
    """
    from scipy.stats import ks_2samp

    before = _numeric_columns(labelled(table, "table"), [])
    after = columns_of(labelled(augmented, "augmented"), [str(label) for label in before])
    pairs = zip(before.values(), after, strict=True)
    tests = [ks_2samp(numbers, numbers_of(column, gaps=True), nan_policy="omit") for numbers, column in pairs]
    return pd.DataFrame([(test.statistic, test.pvalue) for test in tests], list(before), ["statistic", "p"])


def labelled(table: object, argument: str) -> pd.DataFrame:
    """The checked table, with a column named `source_run` as its index."""
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise ValueError(f"{argument} must be a pandas DataFrame with at least one row and column")
    return table.set_index(RUN_INDEX) if RUN_INDEX in table.columns else table


def _sources(index: pd.Index) -> pd.Index:
    if RUN_INDEX in index.names:
        return index.get_level_values(RUN_INDEX)
    # Labels repeat where tables were joined, and such rows are not one run.
    return index if index.is_unique and index.nlevels == 1 and not index.hasnans else pd.RangeIndex(len(index))


def _numeric_columns(table: pd.DataFrame, categorical: list[str]) -> dict[Hashable, Floats]:
    columns_of(table, categorical)
    return {
        column.name: numbers_of(column, gaps=True)
        for column in columns_of(table)
        if str(column.name) not in categorical and _holds_measurements(column)
    }


def _holds_measurements(column: pd.Series) -> bool:
    filled = column.dropna()
    return len(filled) > 0 and column.dtype.kind not in "mM" and not is_categorical(filled)
