"""A quadratic over a box, in a variable s that runs from −1 to 1 along each input, for WIDTH boxes at a time.

The working memory has rows of WIDTH values per input. The box is PLACE ± REACH in the kernel's coordinates. SLOPE and
CURVE hold the coefficients of each s and s², and from CROSS on come those of each product of two, as a triangle.
SHARE is each input's part of the error, and SKEW how far its s may be from one that runs evenly with the code.
"""

from ..._arrays import Floats
from ..backend.lanes import WIDTH, Lanes, load, repeat, store
from ..backend.parts import inlined_part, part
from ..simd.maths import absolute, fma, if_less, maximum, minimum

PLACE, REACH, SLOPE, CURVE, SHARE, SKEW, SIGN, TILTED, COUPLING = range(9)
# Four rows each of scratch, which are done with before COUPLING is written.
RATES, WEIGHTED, CROSS = 8, 12, 16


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

    One bound takes the coupling that `beyond_plane` left. But a product of two variables is also above its tangent
    plane at a corner where it is 1, and above −1, which is better when the slopes point to that corner.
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
    plain, tangent = repeat(0.0), -products
    for j in range(0, row, WIDTH):
        curve = load(work, CURVE * row + j) * sense
        plain += _least_of_parabola(load(work, SLOPE * row + j), curve - load(work, COUPLING * row + j))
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

    A product of two variables is at most the mean of their squares, so it can be set off against their curves.
    Each input's share gains its part of the radius.
    """
    row, pair = inputs * WIDTH, CROSS * inputs * WIDTH
    for j in range(0, row, WIDTH):
        own = repeat(0.0)
        for k in range(0, j, WIDTH):
            half = absolute(load(work, pair)) * 0.5
            add_to(work, COUPLING * row + k, half)
            own, pair = own + half, pair + WIDTH
        store(work, COUPLING * row + j, own)
    middle, radius, reaches = repeat(0.0), repeat(0.0), repeat(0.0)
    for j in range(0, row, WIDTH):
        reaches = fma(load(work, REACH * row + j), fma(absolute(load(work, j)), 2.0, 1.0), reaches)
        curve, coupling = load(work, CURVE * row + j), load(work, COUPLING * row + j)
        least, most = minimum(0.0, curve - coupling), maximum(0.0, curve + coupling)
        own = fma(absolute(load(work, SLOPE * row + j)), load(work, SKEW * row + j), (most - least) * 0.5)
        add_to(work, SHARE * row + j, 1.75 * own)
        middle, radius = fma(least + most, 0.5, middle), radius + own
    return middle, radius, reaches
