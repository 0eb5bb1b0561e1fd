"""Factorisations and products in steps, since Ctrl-C cannot interrupt one long call to LAPACK."""

from collections.abc import Callable

import numpy as np

from ..._arrays import Floats, Ints
from ..._parallel import stop_if_abandoned

_STEP_ROWS, _PANEL = 192, 64
# A block of the design matrix with about this many values stays in the processor's cache.
_BLOCK_VALUES = 1 << 15


def by_rows(work: Callable[[Floats], Floats], rows: Floats) -> Floats:
    """`work(rows)`, for work that treats each row by itself."""
    if len(rows) <= _STEP_ROWS:
        return work(rows)
    parts = []
    for start in range(0, len(rows), _STEP_ROWS):
        stop_if_abandoned()
        parts.append(work(rows[start : start + _STEP_ROWS]))
    return np.concatenate(parts)


def compressed(block: Callable[[slice], Floats], vectors: int, length: int) -> Floats:
    """Vectors of this `length`, rotated into no more dimensions than there are vectors. `block` gives their parts."""
    from scipy.linalg.lapack import dtpqrt

    if length <= vectors:
        return block(slice(None))
    triangle, step = np.zeros((vectors, vectors), order="F"), max(_BLOCK_VALUES // vectors, _STEP_ROWS)
    panel = min(vectors, max(4, min(vectors // 8, 32)))
    for start in range(0, length, step):
        stop_if_abandoned()
        triangle = dtpqrt(0, panel, triangle, block(slice(start, start + step)).T, overwrite_a=1, overwrite_b=1)[0]
    return triangle.T


def without(basis: Floats, vectors: Floats) -> Floats:
    """The part of each vector that the orthonormal rows of `basis` do not span."""
    for _ in range(2 if len(basis) else 0):  # The second pass removes the first one's rounding.
        vectors = by_rows(lambda part: part - (part @ basis.T) @ basis, vectors)
    return vectors


def orthonormalised(vectors: Floats, tolerance: float) -> tuple[Floats, Ints]:
    """An orthonormal basis, from each vector in turn that those before it do not span, and which these are."""
    basis = np.empty((min(vectors.shape), vectors.shape[1]))
    chosen: list[int] = []
    for start in range(0, len(vectors), _PANEL):
        stop_if_abandoned()
        panel = without(basis[: len(chosen)], vectors[start : start + _PANEL])
        left = np.arange(start, start + len(panel))
        while len(chosen) < len(basis) and (new := np.linalg.norm(panel, axis=1) > tolerance).any():
            panel, left = panel[new], left[new]
            directions, triangle = np.linalg.qr(panel.T)
            count = int(np.append(np.abs(triangle.diagonal()[1:]) > tolerance, False).argmin()) + 1
            count = min(count, len(basis) - len(chosen))
            basis[len(chosen) : len(chosen) + count] = directions.T[:count]
            chosen += left[:count].tolist()
            panel, left = without(directions.T[:count], panel[count:]), left[count:]
    return basis[: len(chosen)], np.array(chosen, dtype=np.int64)
