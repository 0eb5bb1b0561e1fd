"""A kernel expansion at every point of many small boxes, with the very bits that `products.grid_tile` gives there."""

import numpy as np

from ..._arrays import Floats, Ints
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load, repeat, store, store_some
from ..backend.parts import part
from ..backend.scratch import aligned
from ..kernel.expansion import COUNT, FEATURES, evaluate, layout_of
from ..simd.maths import fma

# The most columns in one box, and how many of them share each load of the rows' factors.
MOST_COLUMNS, COLUMNS_AT_ONCE = 128, 4
_PANEL = MOST_COLUMNS + 8


@part
def _fill_panel(packed: Floats, codes: Floats, start: int, placed: Floats, panel: Floats) -> None:
    """The weighted kernel factors and the trend of the columns from `start` on."""
    header, _, _, weights = layout_of(packed)
    for lane in range(0, MOST_COLUMNS, WIDTH):
        if start + lane < codes.shape[1]:
            evaluate(packed, codes, start + lane, placed, panel[lane:], _PANEL)
            for centre in range(int(item(packed, header + COUNT))):
                at = centre * _PANEL + lane
                store(panel, at, load(panel, at) * item(packed, weights + centre))


@compiled
def box_means(
    row_packed: Floats, row_codes: Floats, column_packed: Floats, column_codes: Floats, sides: Ints, out: Floats
) -> None:
    """Box b takes the next sides[0, b] of the rows and sides[1, b] of the columns. Its rows run fastest in `out`.

    The factors are worked out for WIDTH rows or columns at a time, whichever boxes those belong to.
    """
    count = int(item(row_packed, layout_of(row_packed)[0] + COUNT))
    row_trend = int(item(row_packed, layout_of(row_packed)[0] + FEATURES)) * WIDTH
    column_trend = int(item(column_packed, layout_of(column_packed)[0] + FEATURES)) * _PANEL
    placed = aligned(np.empty((len(row_codes) + len(column_codes)) * WIDTH + 8))
    block, panel = aligned(np.empty(row_trend + 2 * WIDTH + 8)), aligned(np.empty(column_trend + _PANEL + 8))
    # Spare lanes and columns are thrown away, but stray subnormal numbers in them would be slow.
    store(block, row_trend + WIDTH, repeat(0.0))
    for at in range(len(panel)):
        panel[at] = 0.0
    row, column, first, block_start, panel_start = 0, 0, 0, -WIDTH, -MOST_COLUMNS
    for box in range(sides.shape[1]):
        rows, columns, done = sides[0, box], sides[1, box], 0
        if column + columns > panel_start + MOST_COLUMNS:
            panel_start = column
            _fill_panel(column_packed, column_codes, column, placed, panel)
        while done < rows:
            if row + done == block_start + WIDTH:
                block_start += WIDTH
                evaluate(row_packed, row_codes, block_start, placed, block, WIDTH)
            lane = row + done - block_start
            lanes = rows - done if rows - done < WIDTH - lane else WIDTH - lane
            for own in range(0, columns, COLUMNS_AT_ONCE):
                a = b = c = d = repeat(0.0)
                at = column - panel_start + own
                for centre in range(count):
                    factors, here = load(block, centre * WIDTH + lane), centre * _PANEL + at
                    a, b = fma(factors, item(panel, here), a), fma(factors, item(panel, here + 1), b)
                    c, d = fma(factors, item(panel, here + 2), c), fma(factors, item(panel, here + 3), d)
                for turn in range(COLUMNS_AT_ONCE):
                    if own + turn < columns:
                        trend = item(panel, column_trend + at + turn) + load(block, row_trend + lane)
                        store_some(out, first + (own + turn) * rows + done, lanes, a + trend)
                    a, b, c = b, c, d
            done += lanes
        row, column, first = row + rows, column + columns, first + rows * columns


@compiled
def point_means(
    row_packed: Floats, row_codes: Floats, column_packed: Floats, column_codes: Floats, out: Floats
) -> None:
    """`box_means` for boxes of one point each."""
    header, _, _, weights = layout_of(column_packed)
    row_trend = int(item(row_packed, layout_of(row_packed)[0] + FEATURES)) * WIDTH
    column_trend = int(item(column_packed, header + FEATURES)) * WIDTH
    placed = aligned(np.empty((len(row_codes) + len(column_codes)) * WIDTH + 8))
    rows, columns = aligned(np.empty(row_trend + WIDTH + 8)), aligned(np.empty(column_trend + WIDTH + 8))
    for first in range(0, len(out), WIDTH):
        evaluate(row_packed, row_codes, first, placed, rows, WIDTH)
        evaluate(column_packed, column_codes, first, placed, columns, WIDTH)
        mean = repeat(0.0)
        for centre in range(int(item(column_packed, header + COUNT))):
            column = load(columns, centre * WIDTH) * item(column_packed, weights + centre)
            mean = fma(load(rows, centre * WIDTH), column, mean)
        store_some(out, first, len(out) - first, mean + (load(columns, column_trend) + load(rows, row_trend)))
