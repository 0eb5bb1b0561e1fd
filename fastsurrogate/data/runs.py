"""Which rows belong to one run, and so must never be parted between training and testing."""

from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from .columns import RUN_INDEX, counted_cells
from .frames import Data


def run_labels(codes: Floats, index: pd.Index, groups: Data | None = None) -> Ints:
    """Number the runs from 0, in order of first appearance.

    By default rows are one run if they have identical `codes` (d, n), or the same label in an index named
    `source_run`. `groups` is one label per row instead, or "rows" to make each row its own run.
    """
    if isinstance(groups, str):
        if groups != "rows":
            raise ValueError(f"groups must be one label per row or 'rows', not {groups!r}")
        return np.arange(len(index))
    if groups is not None:
        return _numbered(groups, index, "groups")
    settings = identical_rows(codes)
    if RUN_INDEX not in index.names:
        return settings
    return joined(settings, _numbered(index.get_level_values(RUN_INDEX), index, RUN_INDEX))


def identical_rows(codes: Floats) -> Ints:
    """Number the distinct columns of (d, n) codes from 0, in order of first appearance."""
    seen: dict[bytes, int] = {}
    rows = np.add(codes.T, 0.0, order="C")  # Adding 0 turns −0 into 0.
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.int64)


def renumbered(labels: np.ndarray | pd.Series | pd.Index) -> Ints:
    """Labels as numbers from 0, in order of first appearance."""
    return pd.factorize(labels)[0].astype(np.int64)


def _numbered(labels: Any, index: pd.Index, argument: str) -> Ints:
    if np.shape(labels) != index.shape:
        raise ValueError(f"{argument} must have one label for each of the {len(index)} rows")
    column = pd.Series(labels, name=getattr(labels, "name", None) or argument)
    counted_cells(column)  # Refuses an empty label.
    return renumbered(column)


def joined_to_first(runs: Ints, labels: Ints, start: int) -> Ints:
    """The runs, once each row from `start` on has joined the first row that has its label."""
    first = np.unique(labels, return_index=True)[1][labels]
    if (first[start:] == np.arange(start, len(runs))).all():
        return renumbered(runs)
    return joined(renumbered(runs), np.append(np.arange(start), first[start:]))


def joined(first: Ints, second: Ints) -> Ints:
    """Rows that share either label, directly or through other rows, get one label."""
    from scipy.sparse import coo_array, csgraph

    size = 2 * len(first)
    links = coo_array((np.ones(len(first)), (first, second + len(first))), shape=(size, size))
    return renumbered(csgraph.connected_components(links, directed=False)[1][first])
