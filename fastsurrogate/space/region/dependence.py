"""Which inputs were not varied independently. They count as independent until the runs show otherwise."""

import math
from statistics import NormalDist

import numpy as np

from ..._arrays import Bools, Floats, Ints

# How often a table of independent inputs is wrongly found to have a dependent pair, by each kind of test.
_FALSE_ALARMS = 0.005
# A planned input has few values: a Doehlert design has up to 7.
_PLANNED_VALUES = 7
# Where a table has the values that were read back, those of one planned value lie within this share of the range.
_READ_BACK = 0.05
# A corner of two inputs' ranges counts as run if a run is within this share of each range.
_CORNER = 0.1
_STRONG_CORRELATION = 0.5


def is_planned(values: Floats) -> bool:
    """Whether an input was set to a few values again and again."""
    return bool(_planned_ranks(values).max() + 1 <= min(_PLANNED_VALUES, 0.75 * len(values)))


def _planned_ranks(values: Floats) -> Ints:
    """The rank of each value among the distinct ones. If those are many, but in tight groups, a group counts as one."""
    distinct, ranks = np.unique(values, return_inverse=True)
    reach = _READ_BACK * (distinct[-1] - distinct[0])
    firsts = np.diff(distinct, prepend=-np.inf) > reach
    groups = np.cumsum(firsts) - 1
    tight = (distinct - distinct[firsts][groups] <= reach).all()
    return groups[ranks] if tight and len(distinct) > _PLANNED_VALUES and 2 * firsts.sum() <= len(values) else ranks


def linked_groups(settings: Floats, given: list[list[int]]) -> list[list[int]]:
    """The groups of rows of the distinct (d, n) numeric settings that vary together, among them those `given`."""
    links = _dependent(settings) if len(settings) > 1 else np.zeros((len(settings),) * 2, dtype=bool)
    groups = [set(group) for group in given]
    for pair in np.argwhere(np.triu(links | links.T, 1)).tolist():
        groups.append(set(pair))
    merged: list[set[int]] = []
    for group in groups:
        merged = [one for one in merged if not one & group] + [group.union(*(one for one in merged if one & group))]
    return sorted(map(sorted, merged))


def _dependent(settings: Floats) -> Bools:
    inputs, count = settings.shape
    ordered = np.sort(settings, axis=1)
    shares = (settings - ordered[:, :1]) / (ordered[:, -1:] - ordered[:, :1])
    ends = np.vstack([shares <= _CORNER, shares >= 1 - _CORNER]).astype(np.float64)
    cornered = (ends @ ends.T > 0).reshape(2, inputs, 2, inputs).all(axis=(0, 2))
    pairs = inputs * (inputs - 1) / 2

    def telling(correlations: Floats, spare: int, tests: float) -> Bools:
        """By Fisher's z."""
        least = math.tanh(-NormalDist().inv_cdf(_FALSE_ALARMS / tests / 2) / math.sqrt(spare)) if spare > 0 else 2.0
        return np.abs(correlations) > least

    # Ranks and their squares show a trend, a curve, a funnel, a ring or a cross.
    ranks = np.array(
        [row.searchsorted(x) + row.searchsorted(x, "right") for row, x in zip(ordered, settings, strict=True)]
    )
    scores = _unit_rows(np.vstack([ranks, np.square(ranks - count)]).astype(np.float64))
    paired = telling(scores @ scores.T, count - 4, 4 * pairs).reshape(2, inputs, 2, inputs).any(axis=(0, 2))
    # A sum of many inputs can be nearly constant though no two of them show it.
    standard = _unit_rows(shares)
    precision = np.linalg.inv(standard @ standard.T + 1e-9 * np.eye(inputs))
    partial = precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    jointly = telling(partial, count - inputs - 2, pairs) & (np.abs(partial) > _STRONG_CORRELATION)
    return (paired & ~cornered) | jointly | (_axial(settings) & ~cornered)


def _axial(settings: Floats) -> Bools:
    """Where one planned input reached its ends only with another at its middle, as in a composite design.

    So few runs do this that no test of chance would notice.
    """
    ranks, count = np.array([_planned_ranks(values) for values in settings]), settings.shape[1]
    planned = ranks.max(axis=1) < min(_PLANNED_VALUES, int(0.8 * count))
    at_end = (ranks == 0) | (ranks == ranks.max(axis=1, keepdims=True))
    off_middle = (ranks != np.sort(ranks)[:, count // 2, None]) | at_end
    return (at_end.astype(np.float64) @ off_middle.T == 0) & np.outer(planned, planned)


def _unit_rows(values: Floats) -> Floats:
    values = values - values.mean(axis=1, keepdims=True)
    return values / np.maximum(np.sqrt(np.square(values).sum(axis=1, keepdims=True)), 1e-9)


def confined(levels: Floats, values: Floats, ordered: bool, pairs: int) -> bool:
    """Whether the `levels` of one input were each run with only some of another input's `values`, and not by chance.

    Those are numbers if `ordered`, and else levels too. `pairs` is how many such questions are asked of the table.
    """
    codes, (distinct, positions) = np.unique(levels, return_inverse=True)[1], np.unique(values, return_inverse=True)
    size, count = len(distinct), len(values)
    table = np.bincount(codes * size + positions, minlength=(codes.max() + 1) * size).reshape(-1, size)
    seen, each = table > 0, table.sum(axis=0)
    spanned = seen
    if ordered:
        spanned = np.logical_or.accumulate(seen, axis=1) & np.logical_or.accumulate(seen[:, ::-1], axis=1)[:, ::-1]
    # Where each level was run equally often at each of its values, one that lacks some was kept from them on purpose.
    most = table.max(axis=1, keepdims=True)
    if (table == most * seen).all() and ((most > 1) & (table.sum(axis=1, keepdims=True) > 2) & ~spanned).any():
        return True
    surprises = []
    for own, span in zip(table, spanned, strict=True):
        if span.all():
            continue
        runs, width, within = int(own.sum()), int(span.sum()), int(each[span].sum())
        ways = math.log(size - width + 1) if ordered else _log_choices(size, width)
        surprises.append(max(_log_choices(count, runs) - _log_choices(within, runs) - ways, 0.0))
    # One level may be far too narrow, or all of them somewhat (Fisher's method, with a bound on the gamma tail).
    rare, number = math.log(pairs / _FALSE_ALARMS), len(table)
    together = number + math.sqrt(number * rare) + rare / 2
    return max(surprises, default=0.0) > rare + math.log(number) or sum(surprises) > together


def _log_choices(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)
