"""How far a function of norm 1 in a kernel's Hilbert space can stray from its Taylor polynomial over a box.

By Cauchy–Schwarz, that is the norm of the same remainder of k(x, ·). For a stationary kernel, whose spectrum has the
frequencies ω, its square at a step δ is the mean of |exp(iθ) − 1 − iθ + θ²/2|² with θ = ω · δ. That rises with |θ|, and
the frequencies are independent, symmetric and unimodal, so it is largest at the box's corners (Birnbaum, 1948).
"""

import math
import sys

from ..._arrays import Floats
from ..backend.lanes import WIDTH, Lanes, item, load, repeat, store
from ..backend.parts import inlined_part, part
from ..kernel.expansion import COUNT, STRIDE, layout_of
from ..kernel.kernels import (
    CAPS,
    DEGREE,
    INPUTS,
    KIND,
    LOG2_E,
    MATERN32,
    MATERN52,
    POLYNOMIAL,
    RBF,
    halved_from,
    kernel,
)
from ..simd.maths import absolute, fma, maximum, minimum, sqrt

EPSILON = sys.float_info.epsilon
# −∂² log k / ∂t² for the RBF kernel.
RBF_CURVATURE = 2 / LOG2_E


@inlined_part
def log_slopes(kind: float, t: Lanes) -> tuple[Lanes, Lanes]:
    """The first and second derivatives of the logarithm of one input's factor in a stationary kernel."""
    if kind == RBF:
        return t * -RBF_CURVATURE, repeat(-RBF_CURVATURE)
    size = absolute(t)
    if kind == MATERN32:
        inverse = 1.0 / (size + 1.0)
        return -t * inverse, -inverse * inverse
    inverse = 1.0 / fma(size + 3.0, size, 3.0)
    first = -t * (size + 1.0) * inverse
    return first, fma(size - 1.0, size, -1.0) * inverse - first * first


@part
def remainder(spec: Floats, middle: Floats, reach: Floats) -> tuple[Lanes, Lanes]:
    """For boxes of coordinates middle ± reach: the remainder's norm, and the most that the norm of k(x, ·) can be.

    The polynomial is of the second order, or of the first for the Matérn 3/2 kernel, which is no smoother.
    """
    kind, inputs = item(spec, KIND), int(item(spec, INPUTS))
    squares, fourths, lifted = repeat(0.0), repeat(0.0), repeat(1.0)
    for j in range(inputs):
        square, x = load(reach, j * WIDTH) * load(reach, j * WIDTH), load(middle, j * WIDTH)
        squares, fourths = squares + square, fma(square, square, fourths)
        lifted = lifted + 1.0 if item(spec, CAPS + j) < math.inf else fma(x, x, lifted)
    if kind == RBF:
        return squares * sqrt(squares) * math.sqrt(15 * RBF_CURVATURE**3 / 36), repeat(1.0)
    if kind == POLYNOMIAL:
        degree, length, size = item(spec, DEGREE), sqrt(lifted) + sqrt(squares), repeat(1.0)
        for _ in range(int(degree)):
            size *= length
        share = sqrt(squares) / length
        return size * share * share * share * (degree * (degree - 1) * (degree - 2) / 6), size
    distance, product, slope, curvature = repeat(0.0), repeat(1.0), repeat(0.0), repeat(0.0)
    for j in range(inputs):
        t = load(reach, j * WIDTH)
        first, second = log_slopes(kind, t)
        distance, product = distance + t, product * fma(fma(t, 1 / 3 if kind == MATERN52 else 0.0, 1.0), t, 1.0)
        slope, curvature = fma(t, first, slope), fma(t * t, second, curvature)
    k = halved_from(product, minimum(distance * LOG2_E, 1000.0))
    square = 2.0 + 2.0 * k * (slope - 1.0)
    if kind == MATERN32:
        square += squares
    else:
        square += (squares * squares + 2.0 * fourths) / 12.0 - k * fma(slope, slope, curvature)
    return sqrt(maximum(square, 0.0) * 1.000001 + (16 * inputs + 32) * EPSILON), repeat(1.0)


@part
def term_by_term(packed: Floats, middle: Floats, reach: Floats, nearest: Floats) -> tuple[Lanes, Lanes]:
    """The least and the most that a stationary kernel's terms add up to, each taken where it is largest.

    That is the better bound on a box of many length scales. `nearest` is scratch, like `middle`.
    """
    header, _, centres, weights = layout_of(packed)
    least, most, stride = repeat(0.0), repeat(0.0), int(item(packed, header + STRIDE))
    for i in range(int(item(packed, header + COUNT))):
        for j in range(int(item(packed, INPUTS))):
            place, half = load(middle, j * WIDTH), load(reach, j * WIDTH)
            store(
                nearest, j * WIDTH, minimum(maximum(item(packed, centres + j * stride + i), place - half), place + half)
            )
        term = kernel(packed, nearest, 0, WIDTH, packed, centres + i, stride, 0) * item(packed, weights + i)
        least, most = least + minimum(term, 0.0), most + maximum(term, 0.0)
    return least, most
