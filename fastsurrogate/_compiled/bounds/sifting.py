"""Bounds at each point of small boxes, from the boxes' planes. They cost one addition a point, whatever the model."""

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load, repeat, store
from ..simd.maths import absolute, maximum, minimum
from .images import ERROR, MIDDLE, SLOPES


@compiled
def point_ends(
    boxes: np.ndarray,
    chosen: Ints,
    codes: Floats,
    inputs: Ints,
    planes: Floats,
    bounds: Floats,
    rows: Ints,
    ends: Floats,
) -> None:
    """Put the ends at each point of the `chosen` boxes in ends[:, rows], with the first axis fastest.

    Axis j varies the input `inputs[j]`, whose s runs evenly with `codes`. The rest is as in `images.cover`.
    `ends` needs WIDTH spare columns.
    """
    quantities, height, count = planes.shape
    stride = ends.shape[2]
    for r in range(quantities):
        start = rows[r] * stride
        for box in chosen:
            at, size = r * height * count + box, 1
            corner = item(planes, at + MIDDLE * count)
            error = item(planes, at + ERROR * count) + 1e-14 * absolute(corner)
            store(ends, start, repeat(0.0))
            for axis in range(len(inputs)):
                first, last = boxes[box, 0, axis], boxes[box, 1, axis]
                slope, low = item(planes, at + (SLOPES + inputs[axis]) * count), item(codes, first)
                width = item(codes, last) - low
                error += absolute(slope) * (1e-12 if width > 0 else 2.0)
                # Whole vectors overrun each copy of the points so far, so the copies go upwards.
                for place in range(first + 1, last + 1):
                    step = 2.0 * slope * ((item(codes, place) - low) / width) if width > 0 else 0.0
                    for lane in range(start, start + size, WIDTH):
                        store(ends, lane + (place - first) * size, load(ends, lane) + step)
                corner -= slope
                size *= last - first + 1
            least, most = item(bounds, 2 * r * count + box), item(bounds, (2 * r + 1) * count + box)
            for lane in range(start, start + size, WIDTH):
                value = load(ends, lane) + corner
                store(ends, lane, minimum(maximum(value - error, least), most))
                store(ends, lane + ends.shape[1] * stride, maximum(minimum(value + error, most), least))
            start += size


@compiled
def points_at(boxes: np.ndarray, chosen: Ints, counts: Ints, positions: Ints, points: np.ndarray) -> None:
    """For ascending `positions` in that list: each point as a box of its own."""
    turn = start = 0
    for point in range(len(positions)):
        while positions[point] >= start + counts[turn]:
            start += counts[turn]
            turn += 1
        rest, box = np.uint32(positions[point] - start), chosen[turn]
        for axis in range(boxes.shape[2]):
            length = np.uint32(boxes[box, 1, axis] - boxes[box, 0, axis] + 1)
            points[point, 0, axis] = points[point, 1, axis] = boxes[box, 0, axis] + np.int32(rest % length)
            rest = np.uint32(rest // length)
