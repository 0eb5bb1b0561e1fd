"""Means on a tile with one short side, with the same bits as `products.grid_tile` gives.

The long side lies across the lanes, and its kernel factors are used as soon as they are made.
"""

import numpy as np

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load, store, store_some
from ..backend.scratch import aligned, on_stack
from .expansion import COUNT, FEATURES, evaluate, layout_of
from .products import ROWS, block_product


@compiled
def grid_strip(packed: Floats, codes: Floats, short: Floats, few: int, tall: bool, out: Floats, stride: int) -> None:
    """`packed` and `codes` cover the long side: the rows if the tile is `tall`, and else the columns.

    `short` (features + 1, at least few + ROWS) has the other side's kernel factors, and last its trend. The
    columns' factors are the ones that take the weights.
    """
    header, _, _, weights = layout_of(packed)
    count, trend_at = int(item(packed, header + COUNT)), int(item(packed, header + FEATURES)) * WIDTH
    placed, features = aligned(np.empty(len(codes) * WIDTH + 8)), aligned(np.empty(trend_at + WIDTH + 8))
    values = on_stack(WIDTH)
    for first in range(0, codes.shape[1], WIDTH):
        left = codes.shape[1] - first
        evaluate(packed, codes, first, placed, features, WIDTH)
        for i in range(0 if tall else count):
            store(features, i * WIDTH, load(features, i * WIDTH) * item(packed, weights + i))
        for top in range(0, few, ROWS):
            a, b, c, d, e, f = block_product(short, top, 1, short.shape[1], features, 0, count)
            for k in range(top, min(top + ROWS, few)):
                means = a + (load(features, trend_at) + short[-1, k])
                if tall:
                    store(values, 0, means)
                    for lane in range(min(left, WIDTH)):
                        out[(first + lane) * stride + k] = item(values, lane)
                else:
                    store_some(out, k * stride + first, left, means)
                a, b, c, d, e = b, c, d, e, f
