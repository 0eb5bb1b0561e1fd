"""The cheap tests that every point of a sweep meets: the limits, and a dominance filter.

A *filter* drops most of the points that some known points dominate, and never one that they do not. It has two
parts. `strong` (s, k) holds a few known points, a hair worse in the last objective so that none drops its equal.
`table` cuts each other objective into `side` cells, by `cuts` = (origins, scales). A cell holds the least last
objective among the known points in cells that are lower along every axis, or infinity.
"""

import sys

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, item, load, load_some, repeat, store, store_some
from ..backend.masks import EVERY_LANE, at_most, bit_count, floor, look_up, lowest_bit
from ..backend.parts import inlined_part
from ..simd.maths import fma, maximum, minimum

# An empty cell must not drop an infinite value.
_LARGEST = sys.float_info.max


@inlined_part
def _first_lanes(count: int) -> int:
    return EVERY_LANE if count >= WIDTH else (1 << count) - 1


@inlined_part
def _cell(values: Lanes, cuts: Floats, axis: int, side: int) -> Lanes:
    """Never falls as the value rises, which is all that the table relies on. NaN gives 0."""
    scaled = (values - item(cuts, axis)) * item(cuts, cuts.shape[1] + axis)
    return floor(minimum(maximum(scaled, 0.0), side - 1.0))


@compiled
def fill_table(known: Floats, cuts: Floats, side: int, table: Floats) -> None:
    """Enter the `known` points (k, m) in a dominance filter's table, which starts as infinite. Needs k ≥ 2."""
    axes, count = known.shape[0] - 1, known.shape[1]
    for point in range(count):
        cell, fits = 0, True
        for axis in range(axes):
            above = int(_cell(item(known, axis * count + point), cuts, axis, side)) + 1
            cell, fits = cell * side + above, fits & (above < side)
        last = item(known, axes * count + point)
        if fits:
            table[cell] = minimum(last, item(table, cell))
    for start in range(0, len(table), side):
        least = item(table, start)
        for cell in range(start, start + side):
            least = minimum(least, item(table, cell))
            table[cell] = least
    step = side
    for _ in range(axes - 1):
        for start in range(0, len(table), step * side):
            for layer in range(start + step, start + step * side, step):
                for cell in range(layer, layer + step, WIDTH):
                    left = layer + step - cell
                    below, own = load_some(table, cell - step, left), load_some(table, cell, left)
                    store_some(table, cell, left, minimum(below, own))
        step *= side


@inlined_part
def _dominated_by(strong: Floats, point: int, chunk: Floats) -> int:
    lanes = EVERY_LANE
    for objective in range(strong.shape[1]):
        lanes &= at_most(item(strong, point * strong.shape[1] + objective), load(chunk, objective * WIDTH))
    return lanes


@compiled
def screen(
    batch: Floats,
    limited: Ints,
    ranges: Floats,
    objectives: Ints,
    signs: Floats,
    strong: Floats,
    cuts: Floats,
    side: int,
    table: Floats,
    chunk: Floats,
    kept: Ints,
) -> tuple[int, int]:
    """Test the columns of `batch`. Returns how many are feasible, and how many the filter then keeps.

    Row `limited[i]` must lie within `ranges[i]`. Objective j is row `objectives[j]` times `signs[j]`. The positions
    of the survivors go to `kept`. `chunk` is scratch, WIDTH values per objective.
    """
    count, last = batch.shape[1], len(objectives) - 1
    feasible = survivors = recent = 0
    for start in range(0, count, WIDTH):
        left = count - start
        alive = _first_lanes(left)
        for limit in range(len(limited)):
            values = load_some(batch, limited[limit] * count + start, left)
            alive &= at_most(item(ranges, 2 * limit), values) & at_most(values, item(ranges, 2 * limit + 1))
        if alive == 0:
            continue
        feasible += bit_count(alive)
        for objective in range(last + 1):
            values = load_some(batch, objectives[objective] * count + start, left)
            store(chunk, objective * WIDTH, values * item(signs, objective))
        # Neighbours tend to fall to the same point, so the one that finished the last chunk goes first.
        for turn in range(len(strong)):
            point = recent if turn == 0 else 0 if turn == recent else turn
            alive &= ~_dominated_by(strong, point, chunk)
            if alive == 0:
                recent = point
                break
        if alive != 0 and side > 1:
            cells = repeat(0.0)
            for axis in range(last):
                cells = fma(cells, side, _cell(load(chunk, axis * WIDTH), cuts, axis, side))
            alive &= ~at_most(look_up(table, cells), minimum(load(chunk, last * WIDTH), _LARGEST))
        while alive != 0:
            kept[survivors] = start + lowest_bit(alive)
            survivors += 1
            alive &= alive - 1
    return feasible, survivors


@compiled
def collect(batch: Floats, rows: Ints, signs: Floats, positions: Ints, out: Floats) -> None:
    """`out = batch[rows][:, positions] * signs`, in one call, since each call may have to wait for the GIL."""
    for row in range(len(rows)):
        for column in range(len(positions)):
            out[row, column] = item(batch, rows[row] * batch.shape[1] + positions[column]) * item(signs, row)
