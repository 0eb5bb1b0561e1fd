"""Bounds on a kernel expansion over boxes, WIDTH boxes at a time.

The weights cancel, so bounds on each term are mostly useless. Instead the whole sum is expanded about the box's middle,
as in `quadratic`. The trend joins that polynomial, and the expansion's norm bounds the remainder.
"""

import math

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, item, load, load_some, repeat, store, store_some
from ..backend.masks import at_most
from ..backend.parts import part
from ..backend.scratch import aligned
from ..kernel.expansion import (
    COUNT,
    FEATURES,
    RECORD,
    STRETCH,
    STRIDE,
    TERMS,
    UNBOUNDED,
    WARP,
    coordinate,
    layout_of,
    standardised,
)
from ..kernel.kernels import CAPS, DEGREE, INPUTS, KIND, MATERN32, POLYNOMIAL, kernel, kernel_rows
from ..kernel.products import ROWS, block_product
from ..simd.maths import absolute, exp_in_range, fma, if_equal, if_less, maximum, minimum
from .images import ERROR, MIDDLE, SLOPES
from .quadratic import (
    CROSS,
    CURVE,
    PLACE,
    RATES,
    REACH,
    SHARE,
    SKEW,
    SLOPE,
    TILTED,
    WEIGHTED,
    add_to,
    beyond_plane,
    lower_bound,
    share_remainder,
)
from .remainder import EPSILON, RBF_CURVATURE, log_slopes, remainder, term_by_term

_CENTRES_AT_ONCE = 4
# Bounds term by term are tried where the remainder passes this share of the norm.
_WIDE = 0.1


@part
def _place(packed: Floats, ends: Floats, first: int, work: Floats) -> tuple[Lanes, Lanes, Lanes]:
    """Start the quadratic with the trend. Returns its constant, its error, and the rounding in the coordinates."""
    header, record, _, weights = layout_of(packed)
    _, inputs, boxes = ends.shape
    row, at = inputs * WIDTH, weights + int(item(packed, header + COUNT))
    value, error, blur = (
        repeat(item(packed, weights + int(item(packed, header + FEATURES)) - 1)),
        repeat(0.0),
        repeat(0.0),
    )
    for j in range(inputs):
        low = load_some(ends, j * boxes + first, boxes - first)
        high = load_some(ends, (inputs + j) * boxes + first, boxes - first)
        (z0, c0), (z1, c1) = standardised(packed, record, low), standardised(packed, record, high)
        u0, u1 = coordinate(packed, record, z0, c0), coordinate(packed, record, z1, c1)
        terms, warp = int(item(packed, record + TERMS)), item(packed, record + WARP)
        reach, slope, curve, own = absolute(u1 - u0) * 0.5, repeat(0.0), repeat(0.0), repeat(0.0)
        if item(packed, CAPS + j) < math.inf:
            reach, own = repeat(0.0), if_equal(low, high, 0.0, math.inf)
            for term in range(terms):
                value += if_equal(low, term, item(packed, at + term), 0.0)
        else:
            blur += absolute(u0) + absolute(u1) + (item(packed, record + STRETCH) / absolute(warp) if warp else 0.0)
            # A trend's variable is its chord in s, but for the warp's curvature, or the kink where it is held.
            steepest = exp_in_range(maximum(-warp * c0, -warp * c1)) * reach / item(packed, record + STRETCH)
            bent = steepest * steepest * (0.5 * absolute(warp))
            for term in range(terms):
                free = (term == 0) & (item(packed, header + UNBOUNDED) != 0)
                v0, v1 = (z0, z1) if free else (c0, c1)
                middle, half, weight = (v0 + v1) * 0.5, (v1 - v0) * 0.5, item(packed, at + term)
                off = if_equal(z0, c0, if_equal(z1, c1, bent, v1 - v0), v1 - v0)
                size = absolute(middle) + half + off
                if term == 0:
                    value, slope = fma(middle, weight, value), half * weight
                    own = fma(size, 64 * EPSILON, off) * absolute(weight)
                else:
                    value, slope = fma(middle * middle, weight, value), fma(middle * half, 2 * weight, slope)
                    curve = half * half * weight
                    own += fma(size, 64 * EPSILON, off) * size * (2 * absolute(weight))
        store(work, PLACE * row + j * WIDTH, (u0 + u1) * 0.5)
        store(work, REACH * row + j * WIDTH, reach)
        store(work, SLOPE * row + j * WIDTH, slope)
        store(work, CURVE * row + j * WIDTH, curve)
        store(work, SHARE * row + j * WIDTH, own)
        # How far a warp puts s from the variable that runs evenly with the code.
        skew = exp_in_range(absolute((c1 - c0) * warp)) * absolute((z1 - z0) * (0.25 * warp))
        store(work, SKEW * row + j * WIDTH, minimum(skew, 2.0))
        error, at, record = error + own, at + terms, record + RECORD
    return value, error, blur * (16 * EPSILON)


@part
def _expand(packed: Floats, work: Floats) -> Lanes:
    """Add the kernel's part to the quadratic, and return its value in the middle."""
    header, _, centres, weights = layout_of(packed)
    kind, inputs, degree = item(packed, KIND), int(item(packed, INPUTS)), item(packed, DEGREE)
    count, stride, row = int(item(packed, header + COUNT)), int(item(packed, header + STRIDE)), inputs * WIDTH
    for at in range(CROSS * row, CROSS * row + (inputs - 1) * row // 2, WIDTH):
        store(work, at, repeat(0.0))
    value = repeat(0.0)
    for top in range(0, count, _CENTRES_AT_ONCE):
        for turn in range(_CENTRES_AT_ONCE):
            at, weight = centres + top + turn, item(packed, weights + top + turn) if top + turn < count else 0.0
            # The term, and what multiplies the rates in its first and its second derivatives.
            term = once = twice = repeat(0.0)
            for lowered in range(3 if kind == POLYNOMIAL else 1):
                term, once, twice = once, twice, kernel(packed, work, 0, WIDTH, packed, at, stride, lowered) * weight
                weight *= degree - lowered
            if kind != POLYNOMIAL:
                term = once = twice
            value += term
            for j in range(inputs):
                own, x = j * WIDTH, item(packed, at + j * stride)
                reach = load(work, REACH * row + own)
                rate, bend = (repeat(x), repeat(0.0)) if kind == POLYNOMIAL else log_slopes(kind, load(work, own) - x)
                rate *= reach
                store(work, SLOPE * row + own, fma(once, rate, load(work, SLOPE * row + own)))
                if kind != MATERN32:
                    second = fma(bend * reach, reach, rate * rate)
                    store(work, CURVE * row + own, fma(twice * 0.5, second, load(work, CURVE * row + own)))
                    store(work, (RATES + turn) * row + own, rate)
                    store(work, (WEIGHTED + turn) * row + own, rate * twice)
        pair = CROSS * row
        for j in range(WEIGHTED * row + WIDTH, WEIGHTED * row + (row if kind != MATERN32 else 0), WIDTH):
            a, b, c, d = load(work, j), load(work, j + row), load(work, j + 2 * row), load(work, j + 3 * row)
            for k in range(RATES * row, j - (WEIGHTED - RATES) * row, WIDTH):
                so_far = fma(b, load(work, k + row), fma(a, load(work, k), load(work, pair)))
                store(work, pair, fma(d, load(work, k + 3 * row), fma(c, load(work, k + 2 * row), so_far)))
                pair += WIDTH
    return value


@part
def _expand_rbf(packed: Floats, moments: Floats, work: Floats, values: Floats) -> Lanes:
    """`_expand` as one matrix product, since this kernel's derivatives are itself times polynomials in the centres."""
    header, _, centres, _ = layout_of(packed)
    inputs, count = int(item(packed, INPUTS)), int(item(packed, header + COUNT))
    row, pair = inputs * WIDTH, CROSS * inputs * WIDTH
    value = kernel_rows(packed, work, 0, WIDTH, packed, centres, count, values, WIDTH)
    for top in range(0, len(moments), ROWS):
        a, b, c, d, e, f = block_product(moments, top * count, count, 1, values, 0, count)
        for turn in range(ROWS):
            store(work, pair - 2 * row + (top + turn) * WIDTH, a)
            a, b, c, d, e = b, c, d, e, f
    for j in range(0, row, WIDTH):
        place, first, rate = (
            load(work, j),
            load(work, (CROSS - 2) * row + j),
            load(work, REACH * row + j) * RBF_CURVATURE,
        )
        offset = fma(-place, value, first)
        second = fma(-place, first + offset, load(work, (CROSS - 1) * row + j))
        add_to(work, SLOPE * row + j, offset * rate)
        add_to(work, CURVE * row + j, fma(second, rate, -value * load(work, REACH * row + j)) * rate * 0.5)
        for k in range(0, j, WIDTH):
            cross = fma(-place, load(work, (CROSS - 2) * row + k), fma(-offset, load(work, k), load(work, pair)))
            store(work, pair, cross * rate * load(work, REACH * row + k) * RBF_CURVATURE)
            pair += WIDTH
    return value


@compiled
def enclose(
    packed: Floats,
    moments: Floats,
    norm: float,
    rounding: float,
    ends: Floats,
    bounds: Floats,
    plane: Floats,
    shares: Floats,
) -> None:
    """Put in `bounds` (2, m) the least and the most that any routine can give over boxes with the codes `ends`.

    `ends` is (2, inputs, m). `norm` is that of the kernel's part, and `rounding` bounds the error of a computed mean
    where the kernel is at most 1. `plane` is as in `images`, and `shares` (inputs, m) says how much each input adds to
    its error. NaN means no bound.

    For the RBF kernel, `moments` (a multiple of ROWS, centres) has the weights times each of the centres' coordinates,
    each square, and each product of two. For the others it is empty.
    """
    _, inputs, boxes = ends.shape
    row, steepness = inputs * WIDTH, 1.5 + item(packed, DEGREE)
    work = aligned(np.empty(CROSS * row + inputs * row // 2 + ROWS * WIDTH + 8))
    values = aligned(np.empty(moments.shape[1] * WIDTH + 8))
    for first in range(0, boxes, WIDTH):
        left = boxes - first
        value, error, blur = _place(packed, ends, first, work)
        rest, size = remainder(packed, work, work[REACH * row :])
        rest, smooth = rest * norm, repeat(1.0)
        if item(packed, KIND) != POLYNOMIAL and at_most(_WIDE * norm, rest):
            least, most = term_by_term(packed, work, work[REACH * row :], work[TILTED * row :])
            least, most = maximum(least, -norm), minimum(most, norm)
            smooth = if_less(rest + rest, most - least, 1.0, 0.0)
            value, rest = fma((least + most) * 0.5, 1.0 - smooth, value), minimum(rest, (most - least) * 0.5)
        share_remainder(work, inputs, rest, smooth)
        expanded = _expand_rbf(packed, moments, work, values) if len(moments) else _expand(packed, work)
        value = fma(expanded, smooth, value)
        middle, radius, reaches = beyond_plane(work, inputs)
        growth = fma(reaches, steepness, 1.0)
        error += fma(blur * norm, size * steepness, rest) + rounding * size * fma(growth, growth, 1.0)
        error *= 1 + 1e-9
        store_some(bounds, first, left, value + lower_bound(work, inputs, 1.0) - error)
        store_some(bounds, boxes + first, left, value - lower_bound(work, inputs, -1.0) + error)
        store_some(plane, MIDDLE * boxes + first, left, value + middle)
        store_some(plane, ERROR * boxes + first, left, error + radius)
        for j in range(inputs):
            store_some(plane, (SLOPES + j) * boxes + first, left, load(work, SLOPE * row + j * WIDTH))
            store_some(shares, j * boxes + first, left, load(work, SHARE * row + j * WIDTH))
