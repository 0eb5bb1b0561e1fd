"""Bounds on a weighted sum of trees over boxes, by affine arithmetic, WIDTH boxes at a time.

A *form* stands for middle + Σ slopeⱼ sⱼ ± error, where sⱼ runs from −1 to 1 across the box along input j. Terms that
cancel in the sum cancel in their forms too, which they would not as intervals. A form is stored as `Lanes`: the middle,
the error, the radius (the error plus all |slopes|), and then the slopes.
"""

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, item, load, load_some, repeat, store, store_some
from ..backend.parts import inlined_part, part
from ..backend.scratch import aligned
from ..simd.maths import absolute, fma, if_equal, if_less, maximum, sqrt
from ..trees import interpreter as trees
from .remainder import EPSILON

ERROR, RADIUS, SLOPES = WIDTH, 2 * WIDTH, 3 * WIDTH


@inlined_part
def _linearised(operation: int, a: Lanes, r: Lanes, b: Lanes, s: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """An operator on a ± r and b ± s: its value, its slopes in both, and how far it strays from that plane."""
    value = trees.operate(operation, a + r if operation == trees.EXP else a, b)
    error = r * r * 0.5
    if operation == trees.EXP:
        error, value = error * value, trees.operate(trees.EXP, a, a)
    left, right = trees.pass_back(operation, a, b, value, repeat(1.0))
    if operation >= trees.SQUARE:
        right = repeat(0.0)
    gap = maximum(absolute(b) - s, 0.0)
    if operation in (trees.ADD, trees.SUBTRACT):
        error = repeat(0.0)
    elif operation == trees.MULTIPLY:
        error = r * s
    elif operation == trees.SQUARE:
        value += error
    elif operation == trees.DIVIDE:
        error = fma(absolute(value), s, r) * s / (absolute(b) * gap)
    elif operation == trees.PLOG:
        error = if_equal(r, 0.0, 0.0, error / (gap * gap))
    elif operation != trees.EXP:
        # Over a wide box, or across the root's kink, the operator's own range is the better bound.
        half, middle = repeat(1.0), repeat(0.0)
        if operation == trees.PSQRT:
            half = middle = sqrt(absolute(a) + r) * 0.5
            error = if_equal(r, 0.0, 0.0, error * 0.25 / (gap * sqrt(gap)))
        value, left = if_less(error, half, value, middle), if_less(error, half, left, 0.0)
        error = if_less(error, half, error, half)
    return value, left, right, error


@part
def _combine(
    forms: Floats, size: int, own: int, a: int, b: int, value: Lanes, left: Lanes, right: Lanes, error: Lanes
) -> None:
    """Make the form at `own` from those at `a` and `b`, with room for rounding here and in the interpreter."""
    # A slope of 0 stands for a bounded operator, whose operand may have no bound.
    error += if_equal(left, 0.0, 0.0, absolute(left) * load(forms, a + ERROR))
    error += if_equal(right, 0.0, 0.0, absolute(right) * load(forms, b + ERROR))
    reach, moved = repeat(0.0), repeat(0.0)
    for at in range(SLOPES, size, WIDTH):
        first = if_equal(left, 0.0, 0.0, left * load(forms, a + at))
        second = if_equal(right, 0.0, 0.0, right * load(forms, b + at))
        store(forms, own + at, first + second)
        reach, moved = reach + absolute(first + second), moved + absolute(first) + absolute(second)
    error = fma(absolute(value) + moved + error, 16 * EPSILON, error)
    store(forms, own, value)
    store(forms, own + ERROR, error)
    store(forms, own + RADIUS, fma(reach, size * EPSILON, reach + error))


@inlined_part
def _leaf(packed: Floats, at: int, ends: Floats, first: int, forms: Floats, own: int) -> None:
    _, inputs, boxes = ends.shape
    operation, row = int(item(packed, at)), int(item(packed, at + trees.LINK))
    shift, factor = item(packed, at + trees.SHIFT), item(packed, at + trees.FACTOR)
    low = load_some(ends, row * boxes + first, boxes - first)
    high = load_some(ends, (inputs + row) * boxes + first, boxes - first)
    middle, slope, error = repeat(factor), repeat(0.0), repeat(0.0)
    if operation == trees.LEVEL:
        middle, error = if_equal(low, high, if_equal(low, shift, 1.0, 0.0), 0.5), if_equal(low, high, 0.0, 0.5)
    elif operation == trees.VARIABLE:
        middle, slope = ((low - shift) + (high - shift)) * (factor * 0.5), (high - low) * (factor * 0.5)
        error = if_equal(low, high, 0.0, (absolute(middle) + absolute(slope)) * (8 * EPSILON))
    for j in range(inputs):
        store(forms, own + SLOPES + j * WIDTH, slope if j == row else repeat(0.0))
    store(forms, own, middle)
    store(forms, own + ERROR, error)
    store(forms, own + RADIUS, absolute(slope) + error)


@compiled
def enclose_sum(packed: Floats, largest: int, ends: Floats, bounds: Floats, plane: Floats) -> None:
    """As `taylor.enclose`, for a sum whose trees have at most `largest` nodes."""
    _, inputs, boxes = ends.shape
    size = SLOPES + inputs * WIDTH
    forms, total = aligned(np.empty((largest + 1) * size + 8)), largest * size
    for first in range(0, boxes, WIDTH):
        for at in range(0, size, WIDTH):
            store(forms, total + at, repeat(0.0 if at else item(packed, 0)))
        at = 1
        while at < len(packed):
            weight, nodes = item(packed, at), int(item(packed, at + 1))
            at += 2
            for own in range(0, nodes * size, size):
                operation = int(item(packed, at))
                if operation < trees.ADD:
                    _leaf(packed, at, ends, first, forms, own)
                else:
                    a, b = own - int(item(packed, at + trees.LINK)) * size, own - size
                    value, left, right, error = _linearised(
                        operation, load(forms, a), load(forms, a + RADIUS), load(forms, b), load(forms, b + RADIUS)
                    )
                    _combine(forms, size, own, a, b, value, left, right, error)
                at += trees.NODE
            root = (nodes - 1) * size
            value = fma(load(forms, root), weight, load(forms, total))
            _combine(forms, size, total, total, root, value, repeat(1.0), repeat(weight), repeat(0.0))
        store_some(bounds, first, boxes - first, load(forms, total) - load(forms, total + RADIUS))
        store_some(bounds, boxes + first, boxes - first, load(forms, total) + load(forms, total + RADIUS))
        for part_of_plane in range(2 + inputs):
            at = total + (part_of_plane + (part_of_plane >= 2)) * WIDTH
            store_some(plane, part_of_plane * boxes + first, boxes - first, load(forms, at))
