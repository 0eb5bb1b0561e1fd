"""The inverse of a Cholesky factor. A large one is made tile by tile, on threads, so that Ctrl-C can stop it."""

from functools import partial

from ..._arrays import Floats
from ..._lapack import lapack
from ..._parallel import parallel_map

UNFACTORISABLE = "the rows are too nearly alike for this kernel at so little noise; allow more noise"
# LAPACK takes a fifth of a second for the largest whole matrix.
_LARGEST_WHOLE, _TILE = 2100, 512


def tiles(size: int) -> list[slice]:
    step = _TILE if size > _LARGEST_WHOLE else _LARGEST_WHOLE
    return [slice(first, min(first + step, size)) for first in range(0, size, step)]


def inverse_factor(matrix: Floats) -> Floats:
    """Overwrite a symmetric matrix's lower triangle with its Cholesky factor's inverse, and the rest with 0."""
    if len(matrix) <= _LARGEST_WHOLE:
        if lapack.dpotrf(matrix.T, overwrite_a=True)[1] or lapack.dtrtri(matrix.T, overwrite_c=True)[1]:
            raise ValueError(UNFACTORISABLE)
        return matrix
    pieces = tiles(len(matrix))
    for number, pivot in enumerate(pieces):
        done = matrix[pivot, : pivot.start]
        factor, failed = lapack.dpotrf(matrix[pivot, pivot] - done @ done.T, lower=True)
        if failed:
            raise ValueError(UNFACTORISABLE)
        parallel_map(partial(_factorise_tile, matrix, factor, pivot), pieces[number + 1 :])
        # These rows of the factor are not needed again, so their inverse takes their place.
        corner = lapack.dtrtri(factor, lower=True)[0]
        parallel_map(partial(_invert_tile, matrix, done.copy(), factor, pivot), pieces[:number])
        matrix[pivot, pivot], matrix[pivot, pivot.stop :] = corner, 0.0
    return matrix


def _factorise_tile(matrix: Floats, factor: Floats, pivot: slice, rows: slice) -> None:
    rest = matrix[rows, pivot] - matrix[rows, : pivot.start] @ matrix[pivot, : pivot.start].T
    matrix[rows, pivot] = lapack.dtrtrs(factor, rest.T, lower=True)[0].T


def _invert_tile(matrix: Floats, done: Floats, factor: Floats, pivot: slice, columns: slice) -> None:
    product = done[:, columns.start :] @ matrix[columns.start : pivot.start, columns]
    matrix[pivot, columns] = -lapack.dtrtrs(factor, product, lower=True)[0]
