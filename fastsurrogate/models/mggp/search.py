"""Independent runs of the compiled evolution, on threads and under one clock."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Floats
from ..._compiled.mggp.evolution import evolve
from ..._compiled.mggp.state import CONTROL, Crowd, Pool, allocate
from ..._compiled.trees.interpreter import LEVEL, LINK, VARIABLE
from ..._parallel import stop_if_abandoned
from .sample import Sample

# A call to compiled code makes children for about this many rows in all, which takes a few milliseconds.
_ROWS_PER_CALL = 500_000
# Breeding and solving for a child take as long as this many rows.
_OVERHEAD_ROWS = 400
# A gene's range over the inputs may span this many standard deviations of its output, plus one odd row's share.
_SPREAD = 40
# A gene is useless if it lowers the error by less than this share, over the number of independent results.
_LEAST_GAIN = 2


class Found(NamedTuple):
    """A member of a run's front. Its genes are packed trees."""

    complexity: int
    error: float
    constants: int
    genes: list[Floats]


class Clock:
    """Shares one timeout between all the runs of a fit, however many of them get a thread at a time."""

    def __init__(self, seconds: float | None, runs: int) -> None:
        self.end = math.inf if seconds is None else perf_counter() + seconds
        self._waiting, self._active, self._lock = runs, 0, threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[Callable[[], bool]]:
        """Yield a function that says whether this run's share of the time is over."""
        start = perf_counter()

        def is_over() -> bool:
            return perf_counter() > start + (self.end - start) / (1 + math.ceil(self._waiting / self._active))

        with self._lock:
            self._waiting, self._active = self._waiting - 1, self._active + 1
        try:
            yield is_over
        finally:
            with self._lock:
                self._active -= 1


class Search:
    """What the runs for one response share. `settings` has the user's fields of the control record."""

    def __init__(self, sample: Sample, settings: Mapping[str, Any]) -> None:
        self.sample = sample
        self.codes, self.table, mean, std = sample.for_search()
        self.has_signal = len(sample.varying) > 0 and std > 1e-12
        self.controls = np.zeros(1, CONTROL)
        control = self.controls[0]
        for name, value in settings.items():
            if name == "functions":
                control["function_count"], control[name][: len(value)] = len(value), value
            else:
                control[name] = value
        control["max_genes"] = max(min(control["max_genes"], len(sample.target) - 1), 1)
        control["widest_angle"] = sample.widest_angle
        control["widest_spread"] = _SPREAD + 2 * math.sqrt(len(sample.target))
        control["least_gain"] = _LEAST_GAIN / sample.evidence
        control["lowest"] = (sample.lowest - mean) / (std or 1.0)
        control["highest"] = (sample.highest - mean) / (std or 1.0)

    def start(self, seed: np.uint64) -> tuple[np.ndarray, Pool, Crowd]:
        """The state of a new run."""
        controls = self.controls.copy()
        controls["seed"] = seed
        return controls, *allocate(controls[0], self.codes, self.table, self.sample.inputs[self.sample.varying])

    def run(
        self,
        seed: np.uint64,
        generations: int | None,
        is_over: Callable[[], bool],
        is_good_enough: Callable[[Found], bool] | None,
    ) -> tuple[list[Found], int]:
        """One run's front, and the number of candidates that it scored."""
        if not self.has_signal:
            return [], 0
        controls, pool, crowd = self.start(seed)
        control = controls[0]
        population, brood = int(control["population"]), int(control["population"] - control["elites"])
        left = math.inf if generations is None else population + (generations - 1) * brood
        step, checked = max(_ROWS_PER_CALL // (self.codes.shape[1] + _OVERHEAD_ROWS), 1), math.inf
        while left:
            stop_if_abandoned()
            children = int(min(step, left, brood if is_good_enough else left))
            evolve(controls, pool, crowd, children, 0)
            left -= children
            if is_over():
                break
            if is_good_enough and control["bars"][-1] < checked:
                checked = control["bars"][-1]
                if is_good_enough(self._found(pool, crowd, control["front"][control["front_size"] - 1])):
                    break
        front = []
        for which in control["front"][: control["front_size"]].tolist():
            stop_if_abandoned()
            evolve(controls, pool, crowd, 0, which)
            front.append(self._found(pool, crowd, which))
        return front, int(control["evaluations"])

    def _found(self, pool: Pool, crowd: Crowd, which: int) -> Found:
        candidate = crowd.candidates[which]
        indices = candidate["genes"][: candidate["count"]]
        nodes, genes = pool.nodes[indices], pool.genes[indices]
        if len(self.sample.varying) < len(self.sample.codes):
            reads = np.isin(nodes[..., 0], (VARIABLE, LEVEL))
            nodes[reads, LINK] = self.sample.varying[nodes[reads, LINK].astype(np.intp)]
        packed = [tree[:size] for tree, size in zip(nodes, genes["size"].tolist(), strict=True)]
        return Found(int(candidate["complexity"]), float(candidate["error"]), int(genes["constants"].sum()), packed)
