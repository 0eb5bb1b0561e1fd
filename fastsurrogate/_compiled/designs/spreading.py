"""Spread a Latin hypercube by swapping two runs' values of one input.

`points` is (d, n) in −½ to ½. `scores` holds the two measures that are lowered together: the squared centred L2
discrepancy, and the crowding, which is the sum over pairs of (spacing / (squared distance + SOFTNESS × spacing))⁸.
"""

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, load_some, repeat, total
from ..backend.parts import inlined_part
from ..simd.maths import absolute, fma

DISCREPANCY, CROWDING = range(2)
# Keeps the crowding of equal runs finite.
SOFTNESS = 0.05


@inlined_part
def _overlap(a: float, b: Lanes) -> Lanes:
    return 1.0 + 0.5 * (absolute(b) - absolute(b - a) + abs(a))


@inlined_part
def _crowding(squared_distance: Lanes, spacing: float) -> Lanes:
    ratio = spacing / (squared_distance + SOFTNESS * spacing)
    ratio *= ratio
    ratio *= ratio
    return ratio * ratio


@inlined_part
def _pairs(points: Floats, run: int, skipped: int, start: int) -> tuple[Lanes, Lanes]:
    """The overlaps and squared distances of one run with those from `start`, over all inputs but one."""
    count, overlap, squared = points.shape[1], repeat(1.0), repeat(0.0)
    for k in range(len(points)):
        if k != skipped:
            others = load_some(points, k * count + start, count - start)
            gap = others - points[k, run]
            overlap, squared = overlap * _overlap(points[k, run], others), fma(gap, gap, squared)
    return overlap, squared


@inlined_part
def _alone(points: Floats, run: int, replaced: int, value: float) -> float:
    """What a run adds to the discrepancy by itself, with `value` for one input."""
    single = own = 1.0
    for k in range(len(points)):
        z = abs(value if k == replaced else points[k, run])
        single, own = single * (1 + z * (1 - z) / 2), own * (1 + z)
    return (own / points.shape[1] - 2 * single) / points.shape[1]


@compiled
def measure(points: Floats, spacing: float, scores: Floats) -> None:
    count = points.shape[1]
    ones, scores[DISCREPANCY], scores[CROWDING] = np.ones(WIDTH), (13 / 12) ** len(points), 0.0
    for run in range(count):
        overlaps = crowding = repeat(0.0)
        for start in range(run + 1, count, WIDTH):
            overlap, squared = _pairs(points, run, -1, start)
            live = load_some(ones, 0, count - start)
            overlaps, crowding = fma(live, overlap, overlaps), fma(live, _crowding(squared, spacing), crowding)
        scores[DISCREPANCY] += 2 * total(overlaps) / count**2 + _alone(points, run, -1, 0.0)
        scores[CROWDING] += total(crowding)


@compiled
def try_swaps(points: Floats, swaps: Ints, slack: Floats, spacing: float, weight: float, scores: Floats) -> None:
    """Make each swap (input, run, other run) by which log discrepancy + `weight` × log crowding rises under `slack`."""
    count = points.shape[1]
    others = np.ones(count)
    for swap in range(len(swaps)):
        k, i, j = swaps[swap, 0], swaps[swap, 1], swaps[swap, 2]
        a, b = points[k, i], points[k, j]
        if a == b:
            continue
        others[i] = others[j] = 0.0
        overlaps = crowding = repeat(0.0)
        for start in range(0, count, WIDTH):
            (overlap_i, squared_i), (overlap_j, squared_j) = _pairs(points, i, k, start), _pairs(points, j, k, start)
            live, values = load_some(others, start, count - start), load_some(points, k * count + start, count - start)
            overlaps = fma(live * (overlap_i - overlap_j), _overlap(b, values) - _overlap(a, values), overlaps)
            to_a, to_b = (values - a) * (values - a), (values - b) * (values - b)
            after = _crowding(squared_i + to_b, spacing) + _crowding(squared_j + to_a, spacing)
            before = _crowding(squared_i + to_a, spacing) + _crowding(squared_j + to_b, spacing)
            crowding = fma(live, after - before, crowding)
        others[i] = others[j] = 1.0
        alone = _alone(points, i, k, b) + _alone(points, j, k, a) - _alone(points, i, k, a) - _alone(points, j, k, b)
        uneven, crowded = 2 * total(overlaps) / count**2 + alone, total(crowding)
        if uneven / scores[DISCREPANCY] + weight * crowded / scores[CROWDING] < slack[swap]:
            points[k, i], points[k, j] = b, a
            scores[DISCREPANCY] += uneven
            scores[CROWDING] += crowded
