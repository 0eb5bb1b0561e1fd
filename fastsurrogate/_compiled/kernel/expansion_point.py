"""A kernel expansion at one point, with the centres across the lanes. Nothing here allocates."""

import math

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load, load_some, repeat, store, total
from ..backend.parts import inlined_part, part
from ..backend.scratch import on_stack
from ..simd.maths import absolute, fma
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
    coordinate,
    layout_of,
    standardised,
)
from .kernels import CAPS, DEGREE, INPUTS, KIND, POLYNOMIAL, decay, kernel
from .products import DEPTH, GAIN, NOISE, PRIOR, UNIT

# Scratch is on the stack, so these bound what a model may have.
MOST_INPUTS, MOST_FEATURES = 256, 24_000
_FEATURE_ROOM = MOST_FEATURES + 64


@inlined_part
def _place(packed: Floats, code: Floats, placed: Floats, out: Floats, keep: bool) -> float:
    """Like `expansion.place`. With `keep`, the trend's features go to `out`."""
    header, record, _, weights = layout_of(packed)
    feature, trend = int(item(packed, header + COUNT)), 0.0
    for j in range(int(item(packed, INPUTS))):
        z, c = standardised(packed, record, item(code, j))
        placed[j] = coordinate(packed, record, z, c)
        terms = int(item(packed, record + TERMS))
        if terms > 0 and item(packed, CAPS + j) < math.inf:
            trend += item(packed, weights + feature + int(item(code, j)))
            for level in range(terms if keep else 0):
                out[feature + level] = item(code, j) == level
        elif terms > 0:
            line = z if item(packed, header + UNBOUNDED) else c
            trend += line * item(packed, weights + feature) + (
                c * c * item(packed, weights + feature + 1) if terms > 1 else 0.0
            )
            if keep:
                out[feature], out[feature + 1] = line, c * c  # A term too many is overwritten by the next.
        feature, record = feature + terms, record + RECORD
    if keep:
        out[feature] = 1.0
    return trend


@inlined_part
def point_mean(packed: Floats, code: Floats) -> float:
    header, _, centres, weights = layout_of(packed)
    count, stride = int(item(packed, header + COUNT)), int(item(packed, header + STRIDE))
    placed, weighted = on_stack(MOST_INPUTS), repeat(0.0)
    trend = _place(packed, code, placed, placed, False)
    for first in range(0, count, WIDTH):
        value = kernel(packed, packed, centres + first, stride, placed, 0, 1, 0)
        weighted = fma(value, load_some(packed, weights + first, count - first), weighted)
    return total(weighted) + trend + item(packed, weights + int(item(packed, header + FEATURES)) - 1)


@part
def point_std(packed: Floats, whitening: Floats, spread: Floats, code: Floats, noise: bool) -> float:
    """See `products.deviations`."""
    header, _, centres, _ = layout_of(packed)
    count, stride = int(item(packed, header + COUNT)), int(item(packed, header + STRIDE))
    placed, features, depth = on_stack(MOST_INPUTS), on_stack(_FEATURE_ROOM), int(spread[DEPTH])
    # The kernel is stored in whole lanes, which would overwrite the trend's features if they came first.
    _place(packed, code, placed, features, False)
    for first in range(0, count, WIDTH):
        store(features, first, kernel(packed, packed, centres + first, stride, placed, 0, 1, 0))
    if depth > count:
        _place(packed, code, placed, features, True)
    squares = 0.0
    for row in range(depth):
        products = repeat(0.0)
        for first in range(0, row + 1, WIDTH):
            entries = load(whitening, row * whitening.shape[1] + first)
            products = fma(entries, load_some(features, first, depth - first), products)
        squares += total(products) ** 2 * (1.0 if row >= count else -1.0)
    variance = spread[PRIOR] + spread[GAIN] * squares
    return math.sqrt((variance if variance > 0 else 0.0) + (spread[NOISE] if noise else 0.0)) * spread[UNIT]


@part
def _weighted_gradient(packed: Floats, weights: Floats, at: int, code: Floats, out: Floats) -> None:
    """The gradient of Σ weight × feature, for the weights from `at` on."""
    header, record, centres, _ = layout_of(packed)
    count, stride = int(item(packed, header + COUNT)), int(item(packed, header + STRIDE))
    kind, inputs, placed, weighted = item(packed, KIND), len(code), on_stack(MOST_INPUTS), on_stack(_FEATURE_ROOM)
    _place(packed, code, placed, placed, False)
    for first in range(0, count, WIDTH):
        value = kernel(packed, packed, centres + first, stride, placed, 0, 1, 1)
        store(weighted, first, value * load_some(weights, at + first, count - first))
    feature = at + count
    for j in range(inputs):
        terms, slope = int(item(packed, record + TERMS)), 0.0
        if item(packed, CAPS + j) == math.inf:
            pull = repeat(0.0)
            for first in range(0, count, WIDTH):
                centre = load(packed, centres + j * stride + first)
                towards = centre - placed[j]
                factor = (
                    centre * item(packed, DEGREE) if kind == POLYNOMIAL else towards * decay(kind, absolute(towards))
                )
                pull = fma(load(weighted, first), factor, pull)
            z, c = standardised(packed, record, item(code, j))
            slope = total(pull) * item(packed, record + STRETCH) * math.exp(c * item(packed, record + WARP))
            if terms > 0 and (z == c or item(packed, header + UNBOUNDED)):
                slope += item(weights, feature)
            if terms > 1 and z == c:
                slope += 2 * c * item(weights, feature + 1)
        out[j] = slope / item(packed, record + SCALE)
        feature, record = feature + terms, record + RECORD


@part
def point_gradient(packed: Floats, code: Floats, out: Floats) -> None:
    _weighted_gradient(packed, packed, layout_of(packed)[3], code, out)


@compiled
def gradients(packed: Floats, weights: Floats, step: int, points: Floats, out: Floats) -> None:
    """`points` and `out` are (m, d). Point p takes its weights from weights[p × step] on."""
    for p in range(len(points)):
        _weighted_gradient(packed, weights, p * step, points[p], out[p])
