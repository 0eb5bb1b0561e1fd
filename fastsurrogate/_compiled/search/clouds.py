"""How far settings lie from a cloud of runs: from its centre, and from the nearest run."""

import math

from ..._arrays import Floats
from ..backend.jit import compiled
from ..backend.lanes import WIDTH, item, load, load_some, repeat, store, store_some
from ..backend.masks import EVERY_LANE, at_most
from ..simd.maths import fma, maximum, minimum


@compiled
def cloud_distances(
    rows: Floats, columns: Floats, runs: Floats, gain: float, exact: bool, chunk: Floats, out: Floats
) -> None:
    """Raise the flat `out` to the distances of the offsets o = rows[:, r] + columns[:, c].

    They are |o|², and the least |o × gain − run|² over the `runs` (n, directions), if there are any. Unless `exact`,
    only whether a result is at most 1 is right. A NaN offset changes nothing.
    `chunk` is scratch, WIDTH values per direction.
    """
    directions, height = rows.shape
    width, count, recent = columns.shape[1], len(runs), 0
    for row in range(height):
        for column in range(0, width, WIDTH):
            left, squares = width - column, repeat(0.0)
            for direction in range(directions):
                offset = load_some(columns, direction * width + column, left) + item(rows, direction * height + row)
                store(chunk, direction * WIDTH, offset * gain)
                squares = fma(offset, offset, squares)
            squares = maximum(squares, load_some(out, row * width + column, left))
            wanted = at_most(squares, 1.0) & (EVERY_LANE if left >= WIDTH else (1 << left) - 1)
            if count > 0 and (exact or wanted != 0):
                least, run = repeat(math.inf if exact else 1.001), recent
                # Neighbours tend to be near the same run, so the search starts where the last one ended.
                for _ in range(count):
                    own, nearer = repeat(0.0), EVERY_LANE
                    for direction in range(directions):
                        gap = load(chunk, direction * WIDTH) - item(runs, run * directions + direction)
                        own = fma(gap, gap, own)
                        if direction % 4 == 3:
                            nearer = at_most(own, least)
                            if nearer == 0:
                                break
                    least = minimum(own, least)
                    if not exact and wanted & ~at_most(least, 1.0) == 0:
                        recent = run
                        break
                    run = run + 1 if run + 1 < count else 0
                squares = maximum(least, squares)
            store_some(out, row * width + column, left, squares)
