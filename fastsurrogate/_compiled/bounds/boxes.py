"""Boxes of a grid.

The grid's axes are each sorted, and laid end to end in tables. `boxes` is (m, 2, axes): the first and the last place
in those tables along each axis. A box's points are listed with the axes in an `order`, the fastest first.
"""

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.jit import compiled


@compiled
def corners(boxes: np.ndarray, codes: Floats, numbers: Ints, rows: Ints, ends: Floats, first: Ints) -> None:
    """Put the least and the most code along each axis in ends[:, rows[axis]], and the sum of `numbers` in `first`."""
    for box in range(len(boxes)):
        number = 0
        for axis in range(len(rows)):
            ends[0, rows[axis], box] = codes[boxes[box, 0, axis]]
            ends[1, rows[axis], box] = codes[boxes[box, 1, axis]]
            number += numbers[boxes[box, 0, axis]]
        first[box] = number


@compiled
def count_sides(boxes: np.ndarray, leading: int, sides: Ints) -> None:
    """`sides` (2, m) gets the number of combinations of the `leading` axes, and of the others."""
    for box in range(len(boxes)):
        rows = columns = 1
        for axis in range(leading):
            rows *= boxes[box, 1, axis] - boxes[box, 0, axis] + 1
        for axis in range(leading, boxes.shape[2]):
            columns *= boxes[box, 1, axis] - boxes[box, 0, axis] + 1
        sides[0, box], sides[1, box] = rows, columns


@compiled
def halve(boxes: np.ndarray, chosen: Ints, scores: Floats, rows: Ints, halves: np.ndarray) -> None:
    """Cut each `chosen` box in two, across the axis with the highest scores[rows[axis]] that has several values.

    The score is of the axis's whole width. A cut removes about half of a long one's, but all of it between two values.
    """
    for turn in range(len(chosen)):
        box, cut, best = chosen[turn], -1, 0.0
        for axis in range(len(rows)):
            first, last, score = boxes[box, 0, axis], boxes[box, 1, axis], scores[rows[axis], box]
            score *= (last - first + 1.0) / (last - first)
            halves[2 * turn, 0, axis] = halves[2 * turn + 1, 0, axis] = first
            halves[2 * turn, 1, axis] = halves[2 * turn + 1, 1, axis] = last
            if (first < last) & ((cut < 0) | (score > best)):
                cut, best = axis, score
        middle = (boxes[box, 0, cut] + boxes[box, 1, cut]) >> 1
        halves[2 * turn, 1, cut], halves[2 * turn + 1, 0, cut] = middle, middle + 1


@compiled
def unfold(boxes: np.ndarray, order: Ints, axis: int, counts: Ints, codes: Floats, out: Floats) -> None:
    """The code on one `axis` of each combination of the axes in `order`, of which the boxes have `counts`."""
    start = 0
    for box in range(len(boxes)):
        run, turn = 1, 0
        while order[turn] != axis:
            run *= boxes[box, 1, order[turn]] - boxes[box, 0, order[turn]] + 1
            turn += 1
        first, last = boxes[box, 0, axis], boxes[box, 1, axis]
        place, left = first, run
        for point in range(start, start + counts[box]):
            out[np.uint64(point)] = codes[np.uint64(place)]
            left -= 1
            if left == 0:
                place, left = first if place == last else place + 1, run
        start += counts[box]


@compiled
def numbers_at(boxes: np.ndarray, order: Ints, counts: Ints, numbers: Ints, positions: Ints, out: Ints) -> None:
    """The sum of `numbers` over the axes, for the points at these ascending `positions` in the list of all."""
    box = start = 0
    for turn in range(len(positions)):
        while positions[turn] >= start + counts[box]:
            start += counts[box]
            box += 1
        rest, number = np.uint32(positions[turn] - start), 0
        for axis in order:
            length = np.uint32(boxes[box, 1, axis] - boxes[box, 0, axis] + 1)
            number += numbers[boxes[box, 0, axis] + np.int64(rest % length)]
            rest = np.uint32(rest // length)
        out[turn] = number
