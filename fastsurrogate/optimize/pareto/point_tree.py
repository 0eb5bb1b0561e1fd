"""The exact test of whether some known point beats another. `_compiled.pareto.point_tree` says how."""

from itertools import pairwise

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._compiled.backend.lanes import WIDTH
from ..._compiled.pareto.point_tree import halve_groups, search_tree


class PointTree:
    """Of at least one point: C-contiguous `values` (k, m). `order` is theirs in the tree, which `keys` follow."""

    def __init__(self, values: Floats, keys: Ints) -> None:
        objectives, count = values.shape
        self.order, scratch = np.arange(count), np.empty(count)
        spans = [2**power for power in range((count - 1).bit_length(), 0, -1) if 2**power > WIDTH]
        for depth, span in enumerate(spans):
            halve_groups(values[depth % objectives], self.order, span, scratch)
        self.keys = keys.take(self.order)
        sizes = [-(-count // WIDTH)]
        while sizes[-1] > 1:
            sizes.append(-(-sizes[-1] // WIDTH))
        starts = np.cumsum([0, *sizes]).tolist()
        children = (np.arange(start, stop, WIDTH) for start, stop in pairwise(starts[:-1]))
        self._children, self._depth = np.concatenate([np.full(sizes[0], -1), *children]), len(sizes)
        self._nodes = np.empty((starts[-1], objectives, WIDTH))
        for objective, own in enumerate(values):
            level = own.take(self.order)
            for start, size in zip(starts, sizes, strict=False):
                nodes = np.append(level, np.full(size * WIDTH - len(level), np.nan)).reshape(size, WIDTH)
                self._nodes[start : start + size, objective], level = nodes, np.fmin.reduce(nodes, axis=1)

    def unbeaten(self, values: Floats, keys: Ints) -> Bools:
        """Which of these C-contiguous points no known one dominates, or equals with a lower key."""
        stack, unbeaten = np.empty(WIDTH * self._depth, dtype=np.int64), np.empty(len(keys), dtype=bool)
        search_tree(self._nodes, self._children, self.keys, values, keys, stack, unbeaten)
        return unbeaten
