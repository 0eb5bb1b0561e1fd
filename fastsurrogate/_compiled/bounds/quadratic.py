"""A quadratic over a box, in a variable s that runs from −1 to 1 along each input, for WIDTH boxes at a time.

The working memory has rows of WIDTH values per input. The box is PLACE ± REACH in the kernel's coordinates. SLOPE and
CURVE hold the coefficients of each s and s², and from CROSS on come those of each product of two, as a triangle.
SHARE is each input's part of the error, and SKEW how far its s may be from one that runs evenly with the code.
"""

from ..._arrays import Floats
from ..backend.lanes import WIDTH, Lanes, load, repeat, store
from ..backend.parts import inlined_part, part
from ..simd.maths import absolute, fma, if_less, maximum

PLACE, REACH, SLOPE, CURVE, SHARE, SKEW, SIGN, TILTED, RATES, WEIGHTED, CROSS = 0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16


@inlined_part
def add_to(work: Floats, at: int, lanes: Lanes) -> None:
    store(work, at, load(work, at) + lanes)


@inlined_part
def _least_of_parabola(slope: Lanes, curve: Lanes) -> Lanes:
    size = absolute(slope)
    return if_less(size, curve + curve, slope * slope / (-4.0 * curve), curve - size)


@part
def lower_bound(work: Floats, inputs: int, sense: float) -> Lanes:
    """At most the least value of `sense` times the quadratic, without its constant.

    A product of two variables is at least −1. It is also above its tangent plane at a corner where it is 1, which is
    the better bound when the slopes point to that corner.
    """
    row, pair, products = inputs * WIDTH, CROSS * inputs * WIDTH, repeat(0.0)
    for j in range(0, row, WIDTH):
        tilted = load(work, SLOPE * row + j) * sense
        sign = if_less(tilted, 0.0, 1.0, -1.0)
        for k in range(0, j, WIDTH):
            cross, other = load(work, pair) * sense, load(work, SIGN * row + k)
            against = maximum(cross * sign * other, 0.0)
            add_to(work, TILTED * row + k, against * other)
            tilted, products, pair = fma(against, sign, tilted), products + absolute(cross), pair + WIDTH
        store(work, SIGN * row + j, sign)
        store(work, TILTED * row + j, tilted)
    plain = tangent = -products
    for j in range(0, row, WIDTH):
        curve = load(work, CURVE * row + j) * sense
        plain += _least_of_parabola(load(work, SLOPE * row + j), curve)
        tangent += _least_of_parabola(load(work, TILTED * row + j), curve)
    return maximum(plain, tangent)


@part
def share_remainder(work: Floats, inputs: int, rest: Lanes, smooth: Lanes) -> None:
    """Give each input its share of the remainder. Where `smooth` is 0, the kernel is not to be expanded."""
    row, squares = inputs * WIDTH, repeat(1e-300)
    for j in range(REACH * row, (REACH + 1) * row, WIDTH):
        squares = fma(load(work, j), load(work, j), squares)
    for j in range(0, row, WIDTH):
        reach = load(work, REACH * row + j)
        add_to(work, SHARE * row + j, reach * reach / squares * (rest + rest))
        store(work, REACH * row + j, reach * smooth)


@part
def beyond_plane(work: Floats, inputs: int) -> tuple[Lanes, Lanes, Lanes]:
    """The middle and the radius of what the slopes leave out of the quadratic, and what its terms add to rounding.

    Each input's share gains its part of that radius.
    """
    row, pair = inputs * WIDTH, CROSS * inputs * WIDTH
    middle, radius, reaches = repeat(0.0), repeat(0.0), repeat(0.0)
    for j in range(0, row, WIDTH):
        reaches = fma(load(work, REACH * row + j), fma(absolute(load(work, j)), 2.0, 1.0), reaches)
        half = load(work, CURVE * row + j) * 0.5
        own = fma(absolute(load(work, SLOPE * row + j)), load(work, SKEW * row + j), absolute(half))
        share = 1.5 * own
        for k in range(0, j, WIDTH):
            cross = absolute(load(work, pair))
            add_to(work, SHARE * row + k, cross)
            own, share, pair = own + cross, share + cross, pair + WIDTH
        add_to(work, SHARE * row + j, share)
        middle, radius = middle + half, radius + own
    return middle, radius, reaches
