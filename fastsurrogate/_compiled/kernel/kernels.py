"""The kernels, between WIDTH points and one point, all already centred and scaled.

With t the scaled difference in each input:

    RBF         2^(−Σ t²)
    MATERN52    Π (1 + |t| + t²/3) exp(−|t|)
    MATERN32    Π (1 + |t|) exp(−|t|)
    POLYNOMIAL  (1 + Σ x x′)^degree, where a categorical input adds 1 if the levels are equal

A `spec` array starts with the kind, the number of inputs and the degree. Then comes each input's cap on |t|:
infinite for a numeric input, and for a categorical one the distance at which all levels stand from each other.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..._arrays import Floats
from ..backend.lanes import Lanes, Value, elementwise, item, load, repeat, store
from ..backend.parts import inlined_part, part
from ..simd.maths import ROUNDER, absolute, fma, if_equal, minimum, polynomial, polynomial_in_pairs

RBF, MATERN52, MATERN32, POLYNOMIAL = range(4)
KIND, INPUTS, DEGREE, CAPS = range(4)

LOG2_E = 1 / math.log(2)
# t for a difference of one length scale.
STRETCH = {RBF: math.sqrt(LOG2_E / 2), MATERN52: math.sqrt(5), MATERN32: math.sqrt(3), POLYNOMIAL: 1.0}

# A kernel stops falling after this many halvings, so that products of two never reach the slow subnormal numbers.
MOST_HALVINGS = 400.0
# 2^−r on |r| ≤ ½, by Chebyshev interpolation; highest power first.
HALVING_TERMS = (
    7.072585949269223e-09,
    -1.0208690299958306e-07,
    1.321544258792169e-06,
    -1.5252657260200837e-05,
    0.0001540353044173605,
    -0.0013333558230164974,
    0.009618129107606888,
    -0.05550410866444772,
    0.24022650695910097,
    -0.69314718055995,
    1.0,
)


def pack_spec(kind: int, caps: Floats, degree: int = 0) -> Floats:
    spec = np.empty(CAPS + len(caps))
    spec[:CAPS], spec[CAPS:] = (kind, len(caps), degree), caps
    return spec


@inlined_part
def padded(count: int) -> int:
    """A row length from which whole `Lanes` can be loaded on any processor.

    One more cache line keeps rows from lying a power of two apart, where they would evict each other.
    """
    return -(-count // 32) * 32 + 8


def _halved(times: Value, series: Callable[[Value, Sequence[float]], Value] = polynomial) -> Value:
    rounded = times.constant(ROUNDER) - times
    return (series(times + (rounded - ROUNDER), HALVING_TERMS).bits() + (rounded.bits() << 52)).bits()


@elementwise
def halved(times: Value) -> Value:
    """2^−times within 3 ULP, for times from 0 to 400. Base 2 makes the range reduction exact and free of products."""
    return _halved(times.where(times.compare("<", MOST_HALVINGS), MOST_HALVINGS))


@elementwise
def halved_soon(times: Value) -> Value:
    """2^−times for |times| ≤ 400, after a shorter wait than `halved` but with more work."""
    return _halved(times, polynomial_in_pairs)


@elementwise
def halved_from(start: Value, times: Value) -> Value:
    """start × `halved(times)`, but 0 beyond the most halvings, where `start` may have overflowed."""
    return (start * _halved(times)).where(times.compare("<", MOST_HALVINGS), 0.0)


@elementwise
def _by_number(distance: Value, x: Value, other: Value) -> Value:
    """The squared distance with one more input."""
    t = x - other
    return t.fma(t, distance)


@elementwise
def _by_level(distance: Value, x: Value, other: Value, cap: Value) -> Value:
    return distance.where(x.compare("==", other), distance + cap * cap)


@inlined_part
def kernel(
    spec: Floats, many: Floats, many_at: int, many_step: int, one: Floats, one_at: int, one_step: int, lowered: int
) -> Lanes:
    """Input j of the WIDTH points starts at many[many_at + j × many_step], and that of the one point likewise.

    A polynomial's degree is `lowered` by 1 for its derivative.
    """
    kind, inputs = item(spec, KIND), int(item(spec, INPUTS))
    distance, product = repeat(0.0), repeat(1.0)
    if kind == RBF:
        for j in range(inputs):
            x, other, cap = load(many, many_at + j * many_step), item(one, one_at + j * one_step), item(spec, CAPS + j)
            distance = _by_level(distance, x, other, cap) if cap < math.inf else _by_number(distance, x, other)
        return halved(distance)
    if kind == POLYNOMIAL:
        base = repeat(1.0)
        for j in range(inputs):
            x, other = load(many, many_at + j * many_step), item(one, one_at + j * one_step)
            base = base + if_equal(x, other, 1.0, 0.0) if item(spec, CAPS + j) < math.inf else fma(x, other, base)
        for _ in range(int(item(spec, DEGREE)) - lowered):
            product *= base
        return product
    curve = 1 / 3 if kind == MATERN52 else 0.0
    for j in range(inputs):
        t = absolute(load(many, many_at + j * many_step) - item(one, one_at + j * one_step))
        if item(spec, CAPS + j) < math.inf:
            t = minimum(t, item(spec, CAPS + j))
        distance += t
        product *= fma(fma(t, curve, 1.0), t, 1.0)
    return halved_from(product, distance * LOG2_E)


@inlined_part
def matern_decay(kind: float, t: Lanes) -> tuple[Lanes, Lanes]:
    """`decay`, as a numerator and a denominator."""
    if kind == MATERN32:
        return repeat(1.0), t + 1.0
    return t + 1.0, fma(t + 3.0, t, 3.0)


@inlined_part
def decay(kind: float, t: Lanes) -> Lanes:
    """−(∂ log k / ∂t) / t, for a kernel other than the polynomial. t ≥ 0."""
    if kind == RBF:
        return repeat(2 / LOG2_E)
    above, below = matern_decay(kind, t)
    return above / below


@inlined_part
def _three_distances(
    spec: Floats, numeric: int, many: Floats, first: int, step: int, centres: Floats, at: int, stride: int
) -> tuple[Lanes, Lanes, Lanes]:
    """Σ t² to three neighbouring centres. Sharing each load keeps the processor busy; four would spill registers.

    The first `numeric` inputs have no cap. Testing for one takes an eighth of the time.
    """
    a = b = c = repeat(0.0)
    for j in range(numeric):
        x, here = load(many, first + j * step), at + j * stride
        s, t, u = item(centres, here), item(centres, here + 1), item(centres, here + 2)
        a, b, c = _by_number(a, x, s), _by_number(b, x, t), _by_number(c, x, u)
    for j in range(numeric, int(item(spec, INPUTS))):
        x, here, cap = load(many, first + j * step), at + j * stride, item(spec, CAPS + j)
        s, t, u = item(centres, here), item(centres, here + 1), item(centres, here + 2)
        if cap < math.inf:
            a, b, c = _by_level(a, x, s, cap), _by_level(b, x, t, cap), _by_level(c, x, u, cap)
        else:
            a, b, c = _by_number(a, x, s), _by_number(b, x, t), _by_number(c, x, u)
    return a, b, c


@part
def kernel_rows(
    spec: Floats, many: Floats, first: int, step: int, centres: Floats, at: int, count: int, out: Floats, out_step: int
) -> Lanes:
    """The kernel between WIDTH points and each of `count` centres; returns its weighted sum.

    From `at` on, `centres` has a padded row per input, and then the weights. Unless `out_step` is 0, the kernel
    for centre i goes to out[i × out_step].
    """
    stride, inputs = padded(count), int(item(spec, INPUTS))
    weights_at, weighted = at + inputs * stride, repeat(0.0)
    blocked = count - count % 3 if item(spec, KIND) == RBF else 0
    numeric = 0
    while numeric < inputs and item(spec, CAPS + numeric) == math.inf:
        numeric += 1
    for top in range(0, blocked, 3):
        a, b, c = _three_distances(spec, numeric, many, first, step, centres, at + top, stride)
        for r in range(3):
            value, a, b = halved(a), b, c
            weighted = fma(value, item(centres, weights_at + top + r), weighted)
            if out_step > 0:
                store(out, (top + r) * out_step, value)
    for i in range(blocked, count):
        value = kernel(spec, many, first, step, centres, at + i, stride, 0)
        weighted = fma(value, item(centres, weights_at + i), weighted)
        if out_step > 0:
            store(out, i * out_step, value)
    return weighted
