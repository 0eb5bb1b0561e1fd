"""A kernel expansion at one point, laid out by `point_layout`. Nothing here allocates.

A caller often waits for one value before it asks for the next, so short chains of dependent steps count here.
"""

import math

from ..._arrays import Floats
from ..backend.lanes import LINE, WIDTH, Line, folded, item, load, load_line, repeat, store, total, with_lane
from ..backend.parts import inlined_part, part
from ..backend.scratch import on_stack
from ..simd.maths import absolute, fma, if_equal, maximum, minimum
from . import point_layout as at
from .expansion import FARTHEST
from .kernels import CAPS, DEGREE, KIND, MOST_HALVINGS, POLYNOMIAL, RBF, decay, halved, halved_soon, kernel
from .point_layout import PANEL, RECORD, centre_at, sections

# Scratch is on the stack, so these bound what a model may have.
MOST_INPUTS, MOST_FEATURES = 256, 24_000
_FEATURE_ROOM = MOST_FEATURES + 64


@inlined_part
def _standardised(packed: Floats, record: int, code: Floats, first: int) -> tuple[Line, Line]:
    """z and c of the inputs from `first` on."""
    line = centre = load_line(packed, record + at.CENTRE)
    for lane in range(LINE):
        if first + lane >= len(code):
            break
        line = with_lane(line, lane, item(code, first + lane))
    z = (line - centre) * load_line(packed, record + at.PER_CODE)
    c = minimum(maximum(z, load_line(packed, record + at.LOW)), load_line(packed, record + at.HIGH))
    return minimum(maximum(z, -FARTHEST), FARTHEST), c


@inlined_part
def _place(packed: Floats, code: Floats, placed: Floats) -> float:
    """Put the coordinates in `placed`, and return the trend."""
    header, record, _ = sections(len(code))
    trend = item(packed, header + at.CONSTANT)
    for first in range(0, len(code), LINE):
        z, c = _standardised(packed, record, code, first)
        stretch = load_line(packed, record + at.STRETCH)
        coordinates = fma(-c, load_line(packed, record + at.WARPED), z) * stretch
        if item(packed, header + at.WARPS):
            growth = halved_soon(c * load_line(packed, record + at.HALVINGS)) - 1.0
            coordinates = fma(growth, fma(z - c, stretch, load_line(packed, record + at.BEND)), coordinates)
        store(placed, first, coordinates)
        on_c = fma(c, load_line(packed, record + at.ON_SQUARE), load_line(packed, record + at.ON_C))
        trend += total(fma(z, load_line(packed, record + at.ON_Z), c * on_c))
        record += RECORD
    if not item(packed, header + at.NUMERIC):
        weight = int(item(packed, header + at.TREND))
        for j in range(len(code)):
            terms = _terms(packed, header, j)
            if terms > 0 and item(packed, CAPS + j) < math.inf:
                trend += item(packed, weight + int(item(code, j)))
            weight += terms
    return trend


@inlined_part
def _terms(packed: Floats, header: int, j: int) -> int:
    return int(item(packed, header + at.HEADER + (j & -LINE) * (RECORD // LINE) + at.TERMS + (j & (LINE - 1))))


@inlined_part
def _weighted_sum(packed: Floats, placed: Floats, lowered: int, kept: Floats, keep: bool) -> float:
    """Over the centres. With `keep`, the kernel's values go to `kept`. `lowered` is as in `kernel`."""
    (header, _, centres), inputs = sections(len(placed)), len(placed)
    count, rbf = int(item(packed, header + at.COUNT)), item(packed, KIND) == RBF
    # The usual kernel has a loop without tests, and takes its last few centres a line at a time.
    first, whole, weighted = 0, count - (WIDTH - LINE) if rbf else count, repeat(0.0)
    if rbf and item(packed, header + at.NUMERIC):
        while first < whole:
            here, distance = centres + centre_at(first, inputs), repeat(0.0)
            for j in range(inputs):
                t = load(packed, here + j * PANEL) - item(placed, j)
                distance = fma(t, t, distance)
            value = halved(distance)
            weighted = fma(value, load(packed, here + inputs * PANEL), weighted)
            if keep:
                store(kept, first, value)
            first += WIDTH
    while first < whole:
        here = centres + centre_at(first, inputs)
        value = kernel(packed, packed, here, PANEL, placed, 0, 1, lowered)
        weighted = fma(value, load(packed, here + inputs * PANEL), weighted)
        if keep:
            store(kept, first, value)
        first += WIDTH
    sums = folded(weighted)
    while first < count:
        here, short = centres + centre_at(first, inputs), folded(repeat(0.0))
        for j in range(inputs):
            gap, cap = load_line(packed, here + j * PANEL) - item(placed, j), item(packed, CAPS + j)
            short = if_equal(gap, 0.0, short, short + cap * cap) if cap < math.inf else fma(gap, gap, short)
        short = halved_soon(minimum(short, MOST_HALVINGS))
        sums = fma(short, load_line(packed, here + inputs * PANEL), sums)
        if keep:
            store(kept, first, short)
        first += LINE
    return total(sums)


@inlined_part
def point_mean(packed: Floats, code: Floats) -> float:
    placed = on_stack(MOST_INPUTS)[: len(code)]
    trend = _place(packed, code, placed)
    return _weighted_sum(packed, placed, 0, placed, False) + trend


@inlined_part
def _add_trend_features(packed: Floats, code: Floats, features: Floats, feature: int) -> None:
    header, record, _ = sections(len(code))
    lines, squares = on_stack(MOST_INPUTS), on_stack(MOST_INPUTS)
    for first in range(0, len(code), LINE):
        z, c = _standardised(packed, record, code, first)
        store(lines, first, z if item(packed, header + at.UNBOUNDED) else c)
        store(squares, first, c * c)
        record += RECORD
    for j in range(len(code)):
        terms = _terms(packed, header, j)
        if item(packed, CAPS + j) < math.inf:
            for level in range(terms):
                features[feature + level] = item(code, j) == level
        else:  # A term too many is overwritten by the next.
            features[feature], features[feature + 1] = item(lines, j), item(squares, j)
        feature += terms
    features[feature] = 1.0


@part
def point_mean_and_std(packed: Floats, code: Floats, noise: bool) -> tuple[float, float]:
    """See `products.means_and_stds`."""
    header, placed, features = sections(len(code))[0], on_stack(MOST_INPUTS)[: len(code)], on_stack(_FEATURE_ROOM)
    count, depth = int(item(packed, header + at.COUNT)), int(item(packed, header + at.DEPTH))
    trend = _place(packed, code, placed)
    mean = _weighted_sum(packed, placed, 0, features, True) + trend
    if depth > count:
        _add_trend_features(packed, code, features, count)
    store(features, depth, folded(repeat(0.0)))
    here, squares = int(item(packed, header + at.WHITENING)), folded(repeat(0.0))
    for reach in range((depth - 1) % LINE + 1, depth + 1, LINE):
        a = b = c = d = folded(repeat(0.0))
        k = 0
        while k < reach:
            a = fma(load_line(packed, here), item(features, k), a)
            b = fma(load_line(packed, here + LINE), item(features, k + 1), b)
            c = fma(load_line(packed, here + 2 * LINE), item(features, k + 2), c)
            d = fma(load_line(packed, here + 3 * LINE), item(features, k + 3), d)
            here, k = here + 4 * LINE, k + 4
        whitened = (a + b) + (c + d)
        squares = fma(whitened * load_line(packed, here), whitened, squares)
        here += LINE
    variance = maximum(item(packed, header + at.PRIOR) + total(squares), 0.0)
    variance += item(packed, header + at.NOISE) if noise else 0.0
    return mean, math.sqrt(variance) * item(packed, header + at.UNIT)


@part
def point_mean_and_gradient(packed: Floats, code: Floats, out: Floats) -> float:
    """`out` has room for whole lines."""
    header, record, centres = sections(len(code))
    count, kind = int(item(packed, header + at.COUNT)), item(packed, KIND)
    placed, weighted = on_stack(MOST_INPUTS)[: len(code)], on_stack(_FEATURE_ROOM)
    trend, kernels = _place(packed, code, placed), 0.0
    store(weighted, count & -WIDTH, repeat(0.0))
    for lowered in range(2 if kind == POLYNOMIAL else 1):
        summed = _weighted_sum(packed, placed, lowered, weighted, True)
        kernels = kernels if lowered else summed
    for first in range(0, count, WIDTH):
        weights = load(packed, centres + centre_at(first, len(code)) + len(code) * PANEL)
        store(weighted, first, load(weighted, first) * weights)
    for top in range(0, len(code), LINE):
        z, c = _standardised(packed, record, code, top)
        pulls = folded(repeat(0.0))
        for j in range(top, min(top + LINE, len(code))):
            if item(packed, CAPS + j) == math.inf:
                pull = repeat(0.0)
                for first in range(0, count, WIDTH):
                    factor = load(packed, centres + centre_at(first, len(code)) + j * PANEL)
                    if kind != POLYNOMIAL:
                        factor -= item(placed, j)
                        factor *= decay(kind, absolute(factor))
                    pull = fma(load(weighted, first), factor, pull)
                pulls = with_lane(pulls, j - top, total(pull) * (item(packed, DEGREE) if kind == POLYNOMIAL else 1.0))
        pulls *= load_line(packed, record + at.STRETCH) * halved_soon(c * load_line(packed, record + at.HALVINGS))
        curve = fma(c + c, load_line(packed, record + at.ON_SQUARE), load_line(packed, record + at.ON_C))
        slopes = pulls + load_line(packed, record + at.ON_Z) + if_equal(z, c, curve, 0.0)
        store(out, top, slopes * load_line(packed, record + at.PER_CODE))
        record += RECORD
    return kernels + trend
