"""The exact set of non-dominated points."""

import numpy as np
from numpy.typing import ArrayLike

from ..._arrays import Bools, Floats, Ints
from ..._compiled.backend.lanes import WIDTH
from ..._compiled.pareto import dominance
from ..._parallel import parallel_map
from ...data.columns import as_array
from .dominance_filter import DominanceFilter
from .point_tree import PointTree

# Beyond this many points it pays to filter first, with the front of every so many of them.
_WORTH_SIEVING, _SAMPLE_STEP = 4096, 23
_BLOCK_VALUES = 98_304
_SEARCH_BLOCK = 4096
_WORTH_THREADS = 50_000


def pareto_mask(values: ArrayLike) -> Bools:
    """Mark the rows that no other row dominates, with every column minimised.

    A row dominates another if it is nowhere larger and somewhere smaller. It takes O(m log m) time for up to three
    columns.

    Parameters
    ----------
    values : array-like of shape (m, k)
        Infinite values are compared like any other, and NaN is an error.

    Returns
    -------
    ndarray of bool, shape (m,)
        Of equal rows, the first is marked.

    References
    ----------
    Kung, Luccio and Preparata (1975), "On finding the maxima of a set of vectors", Journal of the ACM 22(4).

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> fs.pareto_mask([[1, 4], [2, 2], [3, 3], [2, 2]]).tolist()
    [True, True, False, False]
    """
    array = as_array(values, "values")
    if array.ndim != 2 or not array.shape[1]:
        raise ValueError(f"values must have one row per point and one column per objective, not shape {array.shape}")
    if array.dtype.kind not in "biuf":
        try:
            array = array.astype(np.float64, casting="unsafe" if array.dtype == object else "safe")
        except (TypeError, ValueError):
            raise ValueError("values must hold real numbers only") from None
    mask = np.zeros(len(array), dtype=bool)
    try:
        mask[nondominated(array.T)] = True
    except FloatingPointError:
        row, column = np.argwhere(np.isnan(array))[0]
        raise ValueError(f"values has NaN in row {row}, column {column}") from None
    return mask


def nondominated(values: np.ndarray, keys: Ints | None = None) -> Ints:
    """The ascending positions of the non-dominated columns of `values` (k, m), which may have any strides.

    Of equal columns the one with the lowest key is kept, by default the first. NaN raises `FloatingPointError`.
    """
    count, positions = values.shape[1], None
    if count > _WORTH_SIEVING:
        sample = np.array(values[:, ::_SAMPLE_STEP], dtype=np.float64, order="C")
        known = sample.take(nondominated(sample), axis=1)
        if known.shape[1] < 0.9 * sample.shape[1]:
            positions = _filtered(values, DominanceFilter(known))
            values, keys = values[:, positions], None if keys is None else keys[positions]
    if positions is not None and 2 * len(positions) < count:
        return positions[nondominated(values, keys)]
    found = exact_front(np.require(values, np.float64, ["C", "W"]), keys)
    return found if positions is None else positions[found]


def exact_front(values: Floats, keys: Ints | None) -> Ints:
    """`nondominated`, for C-contiguous points that a dominance filter would not thin."""
    if not values.size:
        return np.empty(0, dtype=np.int64)
    if np.isnan(values.min()):
        raise FloatingPointError
    keys = np.arange(values.shape[1]) if keys is None else keys
    order, front = _by_staircase(values, keys) if len(values) <= 3 else _by_tree(values, keys)
    mask = np.zeros(len(order), dtype=bool)
    mask[order] = front
    return np.flatnonzero(mask)


def _filtered(values: np.ndarray, dominance_filter: DominanceFilter) -> Ints:
    objectives, count = values.shape
    size = max(_BLOCK_VALUES // objectives, WIDTH)

    def survivors(start: int) -> Ints:
        return start + dominance_filter.survivors(
            np.array(values[:, start : start + size], dtype=np.float64, order="C")
        )

    return np.concatenate(parallel_map(survivors, range(0, count, size), count > 4 * _WORTH_THREADS))


def _by_staircase(values: Floats, keys: Ints) -> tuple[Ints, Bools]:
    """An order of the points, and in that order which of them are non-dominated."""
    count = values.shape[1]
    order, *second = parallel_map(np.argsort, list(values[: max(len(values) - 1, 1)]), count > _WORTH_THREADS)
    # Sweeps filter millions of points at once, so the scratch is kept narrow.
    narrow = np.int32 if count < 2**31 - 1 else np.int64
    ranks, slots = np.ones(count, dtype=narrow), 2
    if second:
        dominance.dense_ranks(values[1], second.pop(), ranks)
        ranks, slots = ranks.take(order), count + 1
    bits = np.zeros((-(-slots.bit_length() // 6), slots // 64 + 1), dtype=np.int64)
    steps, front = np.zeros((slots, 2), dtype=narrow), np.zeros(count, dtype=bool)
    dominance.sweep_staircase(values[0].take(order), ranks, values[-1].take(order), order, keys, bits, steps, front)
    return order, front


def _by_tree(values: Floats, keys: Ints) -> tuple[Ints, Bools]:
    """Like `_by_staircase`, for any number of objectives."""
    tree = PointTree(values, keys)

    def search(start: int) -> Bools:
        block = slice(start, start + _SEARCH_BLOCK)
        return tree.unbeaten(values.take(tree.order[block], axis=1), tree.keys[block])

    return tree.order, np.concatenate(parallel_map(search, range(0, len(keys), _SEARCH_BLOCK)))
