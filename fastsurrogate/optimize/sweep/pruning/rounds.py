"""A pruned sweep from start to end.

The top of the tree is dealt into tasks, which run in rounds. All the tasks of a round prune with the front of the
rounds before, so the counts do not depend on which thread or worker finishes first.
"""

import math
from collections.abc import Callable
from concurrent.futures import Executor, as_completed
from functools import partial

import numpy as np

from ...._arrays import Floats
from ...._parallel import parallel_map, serial_blas
from ...pareto.archive import Archive, Points
from ...pareto.known_front import KnownFront, some_of
from ..confidence import sampling_stride
from ..costs import scan_cost
from ..outline import Outline
from ..scanning import Scan
from ..selection import Counts, Selector
from .boxes import Boxes
from .branching import CHUNK, Pruner
from .estimate import deal, estimate

# In nanoseconds: the work of one task, if that makes no more than the most tasks.
_SHORTEST_TASK, _LONGEST_TASK, _MOST_TASKS = 6e7, 4e8, 4096
# Each round has so many times the tasks of all before it.
_FIRST_ROUND, _GROWTH, _MOST_IN_ROUND, _PARCELS = 4, 2, 512, 64
# The share of a sweep's work that goes into finding good points first, and the nanoseconds of the first try.
_OUTLINE_SHARE, _FIRST_OUTLINE = 0.1, 5e6
_MOST_KNOWN = 2**17
# About the fewest nanoseconds of a sweep for each point that it predicts.
_EVALUATED_COST = 20.0
# A small grid would be quickest as one leaf, but then nothing would be pruned.
_FEWEST_LEAVES = 16

Found = tuple[Counts, Points]
Search = Callable[[Boxes], Found]


class PrunedSweep:
    """Making one finds good points and estimates the `cost` in nanoseconds, in about `allowance` of them at most.

    `boxes` are the archive's. Progress comes in `steps`.
    """

    def __init__(self, scan: Scan, selector: Selector, boxes: Floats | None, allowance: float) -> None:
        self.scan, self.pruner, self.outline = scan, Pruner(scan, selector), Outline(scan, selector)
        effort, spent, self.cost = min(_FIRST_OUTLINE, allowance), 0.0, math.inf
        nothing = KnownFront(scan.no_points(objectives_only=True), boxes, self.pruner.bounds.for_pieces)
        while True:
            self.outline.grow(effort)
            found = self.pruner.exactly(self.outline.front.keys)
            self._known = nothing.joined([found], _MOST_KNOWN)
            beam = int(np.clip(effort / 64 / self.pruner.box_cost, 128, CHUNK))
            before, (self.cost, self._leaf_cost, estimating) = self.cost, estimate(self.pruner, self._known, beam)
            spent += effort + estimating
            effort = min(4 * effort, (min(_OUTLINE_SHARE * self.cost, allowance) - spent) / 2)
            if effort < spent / 2 or (self.cost > 0.9 * before and spent > 0.01 * self.cost):
                break
        self._leaf_cost = min(self._leaf_cost, scan_cost(scan) / _FEWEST_LEAVES)
        self.steps = min(math.ceil(self.cost / np.clip(self.cost / 32, _SHORTEST_TASK, _LONGEST_TASK)), _MOST_TASKS)

    def run(self, archive: Archive, executor: Executor | None, advance: Callable[..., None]) -> Counts:
        tasks, pruned = deal(self.pruner, self._known, self._leaf_cost, self.steps)
        counts = Counts(pruned=pruned)
        known, done, stride = self._known, 0, sampling_stride(self.scan, self.cost / _EVALUATED_COST, self.cost)
        room = int(np.clip(self.cost / 2e4, 1024, _MOST_KNOWN))

        def gather(result: Found) -> Found:
            archive.add(result[1])
            advance()
            return result[0], some_of(result[1], max(4 * room // len(now), 64))

        while now := tasks[done : done + min(max(_GROWTH * done, _FIRST_ROUND), _MOST_IN_ROUND)]:
            search = partial(
                self.pruner.search, known=known, leaf_cost=self._leaf_cost, room=archive.room, stride=stride
            )
            results = _on_executor(executor, search, now, gather) if executor else _on_threads(search, now, gather)
            counts, done = sum((one for one, _ in results), counts), done + len(now)
            if done < len(tasks):
                known = known.joined([points for _, points in results], room)
        return counts


def _search_all(search: Search, tasks: list[Boxes]) -> list[Found]:
    with serial_blas():
        return [search(task) for task in tasks]


def _on_threads(search: Search, tasks: list[Boxes], gather: Callable[[Found], Found]) -> list[Found]:
    return parallel_map(lambda task: gather(search(task)), tasks)


def _on_executor(
    executor: Executor, search: Search, tasks: list[Boxes], gather: Callable[[Found], Found]
) -> list[Found]:
    """Each parcel takes the known front along, so short tasks travel together."""
    size, results = -(-len(tasks) // _PARCELS), {}
    out = {executor.submit(_search_all, search, tasks[at : at + size]): at for at in range(0, len(tasks), size)}
    try:
        for future in as_completed(out):
            results[out.pop(future)] = [gather(result) for result in future.result()]
    finally:
        for future in out:
            future.cancel()
    return [result for at in sorted(results) for result in results[at]]
