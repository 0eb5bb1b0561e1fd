"""Exact tests of dominance. All objectives are minimised, and of equal points the one with the lowest key wins."""

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import item
from ..backend.masks import floor, highest_bit, lowest_bit
from ..backend.parts import inlined_part


@compiled
def dense_ranks(values: Floats, order: Ints, ranks: np.ndarray) -> None:
    """Number the distinct values from 1 upwards, given the `order` that sorts them."""
    rank, previous = 0, np.nan
    for point in order:
        rank += item(values, point) != previous
        previous = item(values, point)
        ranks[point] = rank


@inlined_part
def _highest_up_to(bits: Ints, slot: int) -> int:
    """The highest member of a set that is at most `slot`; there must be one.

    Each row of `bits` has one bit for each word of the row before that is not zero.
    """
    level, word = 0, bits[0, slot >> 6] & ~(-2 << (slot & 63))
    while word == 0:
        level, slot = level + 1, slot >> 6
        word = bits[level, slot >> 6] & ~(-1 << (slot & 63))
    slot = (slot & ~63) | highest_bit(word)
    for lower in range(level - 1, -1, -1):
        slot = (slot << 6) | highest_bit(bits[lower, slot])
    return slot


@inlined_part
def _insert(bits: Ints, slot: int) -> None:
    for level in range(len(bits)):
        bits[level, slot >> 6] |= 1 << (slot & 63)
        slot >>= 6


@inlined_part
def _remove(bits: Ints, slot: int) -> None:
    for level in range(len(bits)):
        bits[level, slot >> 6] &= ~(1 << (slot & 63))
        slot >>= 6
        if bits[level, slot] != 0:
            break


@compiled
def sweep_staircase(
    first: Floats, ranks: np.ndarray, last: Floats, order: Ints, keys: Ints, bits: Ints, steps: np.ndarray, front: Bools
) -> None:
    """Mark the non-dominated among points of three objectives, which are sorted by the `first`, ties in any order.

    The second objective is given by its dense `ranks`. The points so far form a staircase in the other two: `bits`
    is the set of its ranks, and `steps[rank]` holds that step's point and the next step's rank. Rank 0 stands for
    both ends. `bits`, `steps` and `front` start as zeros. `keys` are not sorted: a point has `keys[order[point]]`.
    """
    _insert(bits, 0)
    for point in range(len(first)):
        rank, height = ranks[point], item(last, point)
        before = _highest_up_to(bits, rank)
        rival = steps[before, 0]
        if before != 0 and item(last, rival) <= height:
            equal = (before == rank) & (item(last, rival) == height) & (item(first, rival) == item(first, point))
            if not (equal and keys[order[point]] < keys[order[rival]]):
                continue
        after = rank if before == rank else steps[before, 1]
        while after != 0 and item(last, steps[after, 0]) >= height:
            covered = steps[after, 0]
            if item(first, covered) == item(first, point):
                front[covered] = False
            _remove(bits, after)
            after = steps[after, 1]
        _insert(bits, rank)
        steps[before, 1] = rank
        steps[rank, 0], steps[rank, 1] = point, after
        front[point] = True


@inlined_part
def _precedes(values: Floats, keys: Ints, point: int, rival: int) -> bool:
    for objective in range(len(values)):
        if values[objective, point] != values[objective, rival]:
            return values[objective, point] < values[objective, rival]
    return keys[point] < keys[rival]


@compiled
def least_in_boxes(values: Floats, keys: Ints, cuts: Floats, slots: Ints, boxes: Floats, least: Ints) -> int:
    """Find the lexicographically least of the points (k, m) in each box. Returns the number of boxes.

    `cuts` = (origins, scales). Box b has the coordinates `boxes[b]` and the point `least[b]`. `slots` is a hash
    table that starts as −1, whose length is a power of two above m.
    """
    objectives, count = values.shape
    found, shift = 0, 64 - lowest_bit(len(slots))
    for point in range(count):
        mixed = 0
        for objective in range(objectives):
            box = floor((values[objective, point] - cuts[0, objective]) * cuts[1, objective])
            boxes[found, objective] = box
            mixed = (mixed + int(min(max(box, -1e18), 1e18))) * 0x2545F4914F6CDD1D
        slot = mixed >> shift
        while True:
            slot = (slot + 1) & (len(slots) - 1)
            known, same = slots[slot], True
            if known < 0:
                slots[slot], least[found] = found, point
                found += 1
                break
            for objective in range(objectives):
                same &= boxes[known, objective] == boxes[found, objective]
            if same:
                if _precedes(values, keys, point, least[known]):
                    least[known] = point
                break
    return found
