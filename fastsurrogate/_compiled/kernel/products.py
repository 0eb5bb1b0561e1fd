"""The two matrix products of prediction: means on a grid, and standard deviations.

They do not use BLAS, whose last bits depend on the shape of the tile and on its thread count.
"""

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, Lanes, item, load, repeat, store_some
from ..backend.parts import inlined_part
from ..backend.scratch import aligned
from ..simd.maths import fma, maximum, sqrt
from .expansion import COUNT, FEATURES, evaluate, layout_of

# The product keeps ROWS × WIDTH sums in registers. A grid's rows are evaluated PANEL at a time.
ROWS, PANEL = 6, 96
# A `spread` array: the variance is PRIOR + GAIN × Σ sign (W features)², at least 0, plus NOISE, in units of UNIT².
# The sign is − for the rows of W that belong to centres, + for the rest up to DEPTH, and 0 beyond.
PRIOR, GAIN, NOISE, UNIT, DEPTH = range(5)


@inlined_part
def block_product(
    left: Floats, at: int, row_step: int, depth_step: int, right: Floats, right_at: int, depth: int
) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]:
    a = b = c = d = e = f = repeat(0.0)
    for k in range(depth):
        lanes, here = load(right, right_at + k * WIDTH), at + k * depth_step
        a = fma(lanes, item(left, here), a)
        b = fma(lanes, item(left, here + row_step), b)
        c = fma(lanes, item(left, here + 2 * row_step), c)
        d = fma(lanes, item(left, here + 3 * row_step), d)
        e = fma(lanes, item(left, here + 4 * row_step), e)
        f = fma(lanes, item(left, here + 5 * row_step), f)
    return a, b, c, d, e, f


@compiled
def grid_tile(packed: Floats, codes: Floats, factors: Floats, columns: int, out: Floats, stride: int) -> None:
    """out[r × stride + c] = the mean in row r and column c of a tile.

    `packed` and `codes` cover the inputs that vary along rows. `factors` (blocks, centres + 1, WIDTH) has the
    columns' weighted kernel factors, and then their trend.
    """
    header = layout_of(packed)[0]
    count, trend_at = int(item(packed, header + COUNT)), int(item(packed, header + FEATURES)) * PANEL
    placed, panel = aligned(np.empty(len(codes) * WIDTH + 8)), aligned(np.empty(trend_at + PANEL + 8))
    for top in range(0, codes.shape[1], PANEL):
        rows = codes.shape[1] - top if codes.shape[1] - top < PANEL else PANEL
        for first in range(0, rows + -rows % ROWS, WIDTH):
            evaluate(packed, codes, top + first, placed, panel[first:], PANEL)
        for first in range(0, columns, WIDTH):
            block, left = first * (count + 1), columns - first
            for row in range(0, rows, ROWS):
                a, b, c, d, e, f = block_product(panel, row, 1, PANEL, factors, block, count)
                trend, at = load(factors, block + count * WIDTH), (top + row) * stride + first
                for r in range(ROWS):
                    if row + r < rows:
                        store_some(out, at + r * stride, left, a + (trend + item(panel, trend_at + row + r)))
                    a, b, c, d, e = b, c, d, e, f


@compiled
def means_and_stds(packed: Floats, whitening: Floats, spread: Floats, codes: Floats, mean: Floats, std: Floats) -> None:
    """`whitening` is W: lower triangular, with at least ROWS rows more than `spread`'s depth."""
    header = layout_of(packed)[0]
    count, depth, stride = int(item(packed, header + COUNT)), int(spread[DEPTH]), whitening.shape[1]
    placed = aligned(np.empty(len(codes) * WIDTH + 8))
    features = aligned(np.empty((int(item(packed, header + FEATURES)) + 1) * WIDTH + 8))
    for first in range(0, len(mean), WIDTH):
        store_some(mean, first, len(mean) - first, evaluate(packed, codes, first, placed, features, WIDTH))
        squares = repeat(0.0)
        # The block with too few rows comes first, where the triangle's rows are short.
        for reach in range((depth - 1) % ROWS + 1, depth + 1, ROWS):
            row = reach - ROWS if reach > ROWS else 0
            a, b, c, d, e, f = block_product(whitening, row * stride, stride, 1, features, 0, reach)
            for r in range(ROWS):
                if row + r < reach:
                    squares = fma(a, a, squares) if row + r >= count else fma(-a, a, squares)
                a, b, c, d, e = b, c, d, e, f
        variance = maximum(fma(squares, spread[GAIN], spread[PRIOR]), 0.0) + spread[NOISE]
        store_some(std, first, len(mean) - first, sqrt(variance) * spread[UNIT])
