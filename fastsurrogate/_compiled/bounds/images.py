"""The image of a box under several quantities at once, covered by small pieces.

Quantities that conflict do not reach their least values at the same point, so the image is a thin, tilted slab, far
from the best corner of its bounds. Each quantity has a *plane* over the box: a middle, an error, and a slope for each
input's s, which runs from −1 to 1. A *slab* is the same with a few directions in place of the inputs.
"""

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load, load_some, repeat, store, store_some
from ..backend.parts import part
from ..backend.scratch import aligned
from ..simd.maths import absolute, fma, if_less, maximum, minimum

MIDDLE, ERROR, SLOPES = range(3)


@part
def _steepest(slopes: Floats, weights: Floats, quantities: int, inputs: int, direction: Floats, loads: Floats) -> None:
    """A `direction` in the inputs along which the weighted quantities change most, and their `loads` on it.

    It starts as the steepest quantity's, and power iteration does the rest. Any direction gives valid bounds.
    """
    row, longest = inputs * WIDTH, repeat(-1.0)
    for r in range(quantities):
        length = repeat(0.0)
        for j in range(0, row, WIDTH):
            length = fma(load(slopes, r * row + j), load(slopes, r * row + j), length)
        length *= load(weights, r * WIDTH) * load(weights, r * WIDTH)
        for j in range(0, row, WIDTH):
            store(direction, j, if_less(longest, length, load(slopes, r * row + j), load(direction, j)))
        longest = maximum(length, longest)
    for turn in range(3):
        length = repeat(1e-300)
        for j in range(0, row, WIDTH):
            along = load(direction, j) if turn == 0 else repeat(0.0)
            for r in range(quantities if turn else 0):
                weight = load(weights, r * WIDTH)
                along = fma(load(slopes, r * row + j) * weight, load(loads, r * WIDTH) * weight, along)
            store(direction, j, along)
            length = fma(along, along, length)
        for r in range(quantities):
            along = repeat(0.0)
            for j in range(0, row, WIDTH):
                along = fma(load(slopes, r * row + j), load(direction, j), along)
            store(loads, r * WIDTH, along / length)


@compiled
def flatten(planes: Floats, weights: Floats, cuts: Floats, slabs: Floats, scores: Floats) -> None:
    """Turn `planes` (quantities, 2 + inputs, m) into `slabs` (quantities, 2 + directions, m).

    Direction i will be cut into cuts[i] parts. `scores` (inputs, m) gains each input's share of a piece's size, in
    which the quantities count by their `weights` (quantities, m).
    """
    quantities, height, boxes = planes.shape
    inputs, depth = height - SLOPES, slabs.shape[1]
    row = inputs * WIDTH
    work = aligned(np.empty((quantities + 1) * row + 3 * quantities * WIDTH + 8))
    direction, own = work[quantities * row :], work[(quantities + 1) * row :]
    loads, errors = own[quantities * WIDTH :], own[2 * quantities * WIDTH :]
    for first in range(0, boxes, WIDTH):
        left = boxes - first
        for r in range(quantities):
            store(own, r * WIDTH, load_some(weights, r * boxes + first, left))
            error = load_some(planes, (r * height + ERROR) * boxes + first, left)
            for j in range(inputs):
                slope = load_some(planes, (r * height + SLOPES + j) * boxes + first, left)
                store(work, r * row + j * WIDTH, slope)
                error = fma(absolute(slope), 1e-12, error)
            middle = load_some(planes, (r * height + MIDDLE) * boxes + first, left)
            store(errors, r * WIDTH, fma(absolute(middle), 1e-15, error))
            store_some(slabs, (r * depth + MIDDLE) * boxes + first, left, middle)
        for turn in range(len(cuts)):
            _steepest(work, own, quantities, inputs, direction, loads)
            reach, size = repeat(0.0), repeat(0.0)
            for j in range(0, row, WIDTH):
                reach += absolute(load(direction, j))
            for r in range(quantities):
                along = load(loads, r * WIDTH)
                size = fma(absolute(along), load(own, r * WIDTH), size)
                store_some(slabs, (r * depth + SLOPES + turn) * boxes + first, left, along * reach)
                for j in range(0, row, WIDTH):
                    store(work, r * row + j, fma(-along, load(direction, j), load(work, r * row + j)))
            for j in range(inputs):
                share = absolute(load(direction, j * WIDTH)) * size / cuts[turn]
                store_some(scores, j * boxes + first, left, load_some(scores, j * boxes + first, left) + share)
        for j in range(inputs):
            score = load_some(scores, j * boxes + first, left)
            for r in range(quantities):
                rest = absolute(load(work, r * row + j * WIDTH))
                store(errors, r * WIDTH, load(errors, r * WIDTH) + rest)
                score = fma(rest, load(own, r * WIDTH), score)
            store_some(scores, j * boxes + first, left, score)
        for r in range(quantities):
            store_some(slabs, (r * depth + ERROR) * boxes + first, left, load(errors, r * WIDTH))


@compiled
def cover(slabs: Floats, bounds: Floats, chosen: Ints, cuts: Floats, centres: Floats, rows: Ints, ends: Floats) -> None:
    """Put the ends of each piece of the `chosen` slabs in ends[:, rows], box after box.

    The pieces have these `centres` (directions, a multiple of WIDTH), and stay within `bounds` (quantities, 2, m).
    """
    quantities, depth, boxes = slabs.shape
    pieces, stride = centres.shape[1], ends.shape[2]
    for r in range(quantities):
        for turn in range(len(chosen)):
            at = r * depth * boxes + chosen[turn]
            low, high = item(bounds, 2 * r * boxes + chosen[turn]), item(bounds, (2 * r + 1) * boxes + chosen[turn])
            radius = item(slabs, at + ERROR * boxes)
            for i in range(len(cuts)):
                radius += absolute(item(slabs, at + (SLOPES + i) * boxes)) / item(cuts, i)
            for piece in range(0, pieces, WIDTH):
                middle, out = repeat(item(slabs, at + MIDDLE * boxes)), rows[r] * stride + turn * pieces + piece
                for i in range(len(cuts)):
                    middle = fma(load(centres, i * pieces + piece), item(slabs, at + (SLOPES + i) * boxes), middle)
                store(ends, out, minimum(maximum(middle - radius, low), high))
                store(ends, out + ends.shape[1] * stride, maximum(minimum(middle + radius, high), low))
