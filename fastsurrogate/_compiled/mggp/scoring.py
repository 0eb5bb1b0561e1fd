"""A candidate's least-squares weights and error, from the correlations between its genes."""

import math

from ..._arrays import Floats
from ..backend.lanes import WIDTH, item, load, repeat, store, total
from ..backend.parts import part
from ..backend.scratch import on_stack
from ..simd.maths import fma, maximum
from .genes import fetch_output, inner_products, release_output
from .state import PROBES, STRIDE, Pool, Record

MATRIX = STRIDE * STRIDE
# A gene is collinear if the newer ones leave less than this share of its variance unexplained.
COLLINEAR = 1e-9
# The rounding error in a sum of squares, per squared weight. Adding it keeps rounding from winning a tournament.
_ROUNDING = 1e-14
# Errors this small are equal, and the simpler candidate wins.
EXACT = 1e-13


@part
def sweep(matrix: Floats, size: int, pivot: int) -> None:
    """Goodnight's sweep operator: bring one of `size` columns into the regression of column `size`.

    A swept column has its weight in column `size` and its variance on the diagonal. The last diagonal entry is
    the residual sum of squares.
    """
    own, inverse = pivot * STRIDE, 1 / matrix[pivot * STRIDE + pivot]
    matrix[own + pivot] += 1.0  # With this, the update of each other row also sets its entry in the pivot's column.
    for lane in range(0, size + 1, WIDTH):
        store(matrix, own + lane, load(matrix, own + lane) * inverse)
    for row in range(0, (size + 1) * STRIDE, STRIDE):
        if row != own:
            share = -item(matrix, row + pivot)
            for lane in range(0, size + 1, WIDTH):
                store(matrix, row + lane, fma(load(matrix, own + lane), share, load(matrix, row + lane)))
    matrix[own + pivot] = inverse


@part
def copy_candidate(candidates: Record, grams: Floats, source: int, target: int) -> None:
    candidates[target] = candidates[source]
    for row in range(candidates[source].known):
        for column in range(row + 1):
            grams[target, row, column] = grams[source, row, column]


@part
def drop_gene(candidate: Record, gram: Floats, position: int) -> None:
    candidate.count -= 1
    candidate.known -= position < candidate.known
    for row in range(position, candidate.count):
        candidate.genes[row] = candidate.genes[row + 1]
    for row in range(position, candidate.known):
        for column in range(row + 1):
            gram[row, column] = gram[row + 1, column + (column >= position)]


@part
def add_gene(candidate: Record, gene: int) -> None:
    candidate.genes[candidate.count] = gene
    candidate.count += 1


@part
def fill_matrix(matrix: Floats, size: int, candidate: Record, gram: Floats, genes: Record) -> None:
    """The normal equations of the candidate's genes, with the target in row and column `size`."""
    for row in range(0, (size + 1) * STRIDE, STRIDE):
        for lane in range(0, size + 1, WIDTH):
            store(matrix, row + lane, repeat(0.0))
    for row in range(candidate.count):
        matrix[row * STRIDE + size] = matrix[size * STRIDE + row] = genes[candidate.genes[row]].fit
        for column in range(row + 1):
            matrix[row * STRIDE + column] = matrix[column * STRIDE + row] = gram[row, column]
    matrix[size * STRIDE + size] = 1.0


@part
def _solve(control: Record, candidate: Record, gram: Floats, genes: Record) -> int:
    """Set the weights and the error. Returns the position of a gene that has to go, or −1."""
    matrix, size = on_stack(MATRIX), candidate.count
    fill_matrix(matrix, size, candidate, gram, genes)
    # Newest first: the true term of a formula is collinear with any good approximation, and has to displace it.
    for pivot in range(size - 1, -1, -1):
        if not matrix[pivot * STRIDE + pivot] > COLLINEAR:
            return pivot
        sweep(matrix, size, pivot)
    error, weakest, least_gain = maximum(matrix[size * STRIDE + size], 0.0), -1, math.inf
    for row in range(size):
        weight = candidate.weights[row] = matrix[row * STRIDE + size]
        error += _ROUNDING * weight * weight
        gain = weight * weight / matrix[row * STRIDE + row]
        if gain < least_gain:
            weakest, least_gain = row, gain
    candidate.error = error
    useless = least_gain < maximum(control.least_gain * error, EXACT)
    return weakest if size > control.max_genes or (useless and size > 1) else -1


@part
def _excursions(control: Record, pool: Pool, candidate: Record) -> float:
    """The sum of squares by which the candidate leaves the plausible values at the probes, in their widths."""
    squares, width = repeat(0.0), pool.outputs.shape[1]
    for lane in range(width - PROBES, width, WIDTH):
        values = repeat(0.0)
        for position in range(candidate.count):
            gene = pool.genes[candidate.genes[position]]
            weight = candidate.weights[position] * gene.scale
            values = fma(load(pool.outputs, gene.slot * width + lane), weight, values)
        beyond = maximum(maximum(values - control.highest, control.lowest - values), 0.0)
        squares = fma(beyond, beyond, squares)
    return total(squares) / (control.highest - control.lowest) ** 2


@part
def score(control: Record, pool: Pool, candidate: Record, gram: Floats) -> bool:
    """Fit the weights, dropping collinear, useless and surplus genes. False if a gene's output is not admissible."""
    slots, products = on_stack(STRIDE), on_stack(STRIDE)
    for position in range(candidate.count):
        if not fetch_output(control, pool, int(candidate.genes[position])):
            release_output(control, pool)
            return False
        slots[position] = pool.genes[candidate.genes[position]].slot
    for row in range(candidate.known, candidate.count):
        inner_products(pool.outputs, pool.table.shape[1], slots, row, products)
        scale = pool.genes[candidate.genes[row]].scale
        for column in range(row):
            gram[row, column] = products[column] * scale * pool.genes[candidate.genes[column]].scale
        gram[row, row] = 1.0
    candidate.known = candidate.count
    for _ in range(candidate.count):
        unwanted = _solve(control, candidate, gram, pool.genes)
        if unwanted < 0:
            break
        drop_gene(candidate, gram, unwanted)
    candidate.error = maximum(candidate.error * (1 + _excursions(control, pool, candidate)), EXACT)
    candidate.complexity = 0
    for position in range(candidate.count):
        candidate.complexity += pool.genes[candidate.genes[position]].complexity
    return True
