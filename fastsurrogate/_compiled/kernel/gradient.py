"""The gradient of a kernel expansion at many points, with the points across the lanes."""

import math

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, item, load, load_some, repeat, store, store_some
from ..backend.parts import inlined_part
from ..backend.scratch import aligned
from ..simd.maths import absolute, exp_in_range, fma, if_equal, minimum
from .expansion import (
    COUNT,
    FEATURES,
    RECORD,
    SCALE,
    STRETCH,
    STRIDE,
    TERMS,
    UNBOUNDED,
    WARP,
    evaluate,
    layout_of,
    standardised,
)
from .kernels import CAPS, DEGREE, KIND, MOST_HALVINGS, POLYNOMIAL, RBF, decay, kernel, matern_decay


@inlined_part
def _weight(packed: Floats, weights: int, own: Floats, feature: int, first: int) -> Lanes:
    if len(own):
        return load_some(own, feature * own.shape[1] + first, own.shape[1] - first)
    return repeat(item(packed, weights + feature))


@inlined_part
def _moments(packed: Floats, inputs: int, weighted: Floats, pulls: Floats) -> None:
    """Σ weighted × centre's coordinate, for three inputs at a time so that they share each load."""
    header, _, centres, _ = layout_of(packed)
    count, stride = int(item(packed, header + COUNT)), int(item(packed, header + STRIDE))
    for j in range(0, inputs, 3):
        a = b = c = repeat(0.0)
        first = centres + j * stride
        second = first + stride if j + 1 < inputs else first
        third = second + stride if j + 2 < inputs else second
        for i in range(count):
            value = load(weighted, i * WIDTH)
            a = fma(value, item(packed, first + i), a)
            b = fma(value, item(packed, second + i), b)
            c = fma(value, item(packed, third + i), c)
        store(pulls, j * WIDTH, a)
        store(pulls, (j + 1) * WIDTH, b)
        store(pulls, (j + 2) * WIDTH, c)


@inlined_part
def _matern_term(packed: Floats, row: int, i: int, weighted: Floats, x: Lanes) -> tuple[Lanes, Lanes]:
    """Centre i's pull, as a fraction. So far off that the kernel is 0, the denominator must not overflow."""
    towards = item(packed, row + i) - x
    above, below = matern_decay(item(packed, KIND), minimum(absolute(towards), MOST_HALVINGS))
    return load(weighted, i * WIDTH) * towards * above, below


@inlined_part
def _matern_pull(packed: Floats, row: int, count: int, weighted: Floats, x: Lanes) -> Lanes:
    """Two centres share each division, which would otherwise take most of the time."""
    pull = repeat(0.0)
    for i in range(count % 2):
        a, b = _matern_term(packed, row, i, weighted, x)
        pull = a / b
    for i in range(count % 2, count, 2):
        a, b = _matern_term(packed, row, i, weighted, x)
        c, d = _matern_term(packed, row, i + 1, weighted, x)
        pull += fma(a, d, c * b) / (b * d)
    return pull


@compiled
def gradients(packed: Floats, own_weights: Floats, codes: Floats, mean: Floats, out: Floats) -> None:
    """Fill `mean` (m,) and `out` (d, m).

    Unless `own_weights` (features, m) is empty, the gradient at each point is that of the expansion with its weights.
    """
    header, records, centres, weights = layout_of(packed)
    count, stride = int(item(packed, header + COUNT)), int(item(packed, header + STRIDE))
    kind, (inputs, points) = item(packed, KIND), codes.shape
    placed, pulls = aligned(np.empty(inputs * WIDTH + 8)), aligned(np.empty((inputs + 2) * WIDTH + 8))
    weighted = aligned(np.empty((int(item(packed, header + FEATURES)) + 1) * WIDTH + 8))
    for first in range(0, points, WIDTH):
        store_some(mean, first, points - first, evaluate(packed, codes, first, placed, weighted, WIDTH))
        mass = repeat(0.0)
        for i in range(count):
            if kind == POLYNOMIAL:
                value = kernel(packed, placed, 0, WIDTH, packed, centres + i, stride, 1) * item(packed, DEGREE)
            else:
                value = load(weighted, i * WIDTH)
            value *= _weight(packed, weights, own_weights, i, first)
            mass += value
            store(weighted, i * WIDTH, value)
        if kind in (RBF, POLYNOMIAL):
            _moments(packed, inputs, weighted, pulls)
        feature = count
        for j in range(inputs):
            record, x, slope = records + j * RECORD, load(placed, j * WIDTH), repeat(0.0)
            terms = int(item(packed, record + TERMS))
            if item(packed, CAPS + j) == math.inf:
                if kind == RBF:
                    slope = fma(-x, mass, load(pulls, j * WIDTH)) * decay(kind, x)
                elif kind == POLYNOMIAL:
                    slope = load(pulls, j * WIDTH)
                else:
                    slope = _matern_pull(packed, centres + j * stride, count, weighted, x)
                z, c = standardised(packed, record, load_some(codes, j * points + first, points - first))
                slope *= exp_in_range(c * item(packed, record + WARP)) * item(packed, record + STRETCH)
                for term in range(terms):
                    rate = c + c if term else repeat(1.0)
                    if term or not item(packed, header + UNBOUNDED):
                        rate = if_equal(z, c, rate, 0.0)
                    slope = fma(rate, _weight(packed, weights, own_weights, feature + term, first), slope)
            store_some(out, j * points + first, points - first, slope * (1 / item(packed, record + SCALE)))
            feature += terms
