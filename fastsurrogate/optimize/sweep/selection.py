"""From predicted points to those that are feasible and may be on the front."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._arrays import Bools, Floats, Ints
from ..._compiled.pareto.screening import collect
from ..._parallel import parallel_map
from ..pareto.archive import Archive, Points
from ..pareto.dominance_filter import DominanceFilter
from .confidence import confident, holding, narrowed_layout
from .costs import confidence_cost
from .scanning import Predicted, Scan

# Under `confidence`, at most about so many points wait to be judged.
_MOST_WAITING = 2**16
# The nanoseconds of one thread's piece of the sample.
_PIECE_COST = 2e6


class Counts(NamedTuple):
    """Of the `evaluated` points, `passed` met the limits by their predicted values.

    Under `confidence` they held with it too, unless there is a `sample`: an even share of those evaluated, by number.
    """

    evaluated: int = 0
    passed: int = 0
    pruned: int = 0
    sample: tuple[Ints, ...] = ()

    def __add__(self, other: "Counts") -> "Counts":  # type: ignore[override]
        return Counts(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))  # type: ignore[operator]


class Selector:
    """`layout` has what a point's predicted values must meet. It pickles, and may be used by many threads."""

    def __init__(self, scan: Scan) -> None:
        self.scan, self.layout, self._carried = scan, narrowed_layout(scan), np.array(scan.carried)
        self._no_filter = DominanceFilter(np.empty((len(scan.problem.objectives), 0)))

    def select(self, predicted: Predicted, dominance_filter: DominanceFilter | None = None) -> tuple[int, Points]:
        """How many points pass the layout, and those of them that pass the filter too."""
        passed, positions = (dominance_filter or self._no_filter).screen(predicted.batch, self.layout)
        values = np.empty((len(self._carried), len(positions)))
        collect(predicted.batch, self._carried, self.scan.signs, positions, values)
        return passed, Points(predicted.numbers_at(positions), values)

    def feasible(self, counts: Counts, front_rows: int) -> int:
        """An estimate, if the counts have a sample."""
        if not (counts.sample and front_rows):
            return counts.passed if front_rows else 0
        scan, sample = self.scan, np.concatenate(counts.sample)

        def count(numbers: Ints) -> tuple[int, int]:
            batch = scan.problem.evaluate(scan.settings(numbers))
            passed, points = self.select(Predicted(len(numbers), batch, numbers.take))
            return len(holding(scan, points).keys), passed

        size = math.ceil(_PIECE_COST / confidence_cost(scan.problem))
        shares = parallel_map(count, [sample[start : start + size] for start in range(0, len(sample), size)])
        held, passed = map(sum, zip((0, 0), *shares, strict=True))
        return max(counts.passed * held // max(passed, 1), front_rows)


class Intake:
    """One thread's way from predictions to an archive.

    Under `confidence`, a `stride` of 1 has every point judged and counted. Otherwise one point in `stride` joins the
    sample, and points wait to be judged together, ever more seldom, since later ones will dominate most of them.
    """

    def __init__(self, selector: Selector, archive: Archive, stride: int) -> None:
        self._selector, self._archive, self._stride = selector, archive, stride
        self._uncertain, self._waiting = bool(selector.scan.problem.uncertain), [selector.scan.no_points()]
        self._evaluated = self._passed = self._batches = self._waiting_points = 0
        self._sample: list[Ints] = []

    def offer(
        self,
        predicted: Predicted,
        dominance_filter: DominanceFilter,
        unbeaten: Callable[[Floats, Ints], Bools] | None = None,
    ) -> None:
        """`unbeaten` is an exact test, for what the filter leaves."""
        if self._uncertain and self._stride == 1:
            points = holding(self._selector.scan, self._selector.select(predicted)[1])
            passed, points = len(points.keys), points.take(dominance_filter.survivors(points.values))
        else:
            passed, points = self._selector.select(predicted, dominance_filter)
        self._evaluated, self._passed = self._evaluated + predicted.evaluated, self._passed + passed
        if unbeaten:
            points = points.take(np.flatnonzero(unbeaten(points.values[: self._archive.objectives], points.keys)))
        if not self._uncertain or self._stride == 1:
            self._archive.add(points)
            return
        if passed:
            first = int(predicted.numbers_at(np.zeros(1, dtype=np.int64))[0]) % self._stride
            self._sample.append(predicted.numbers_at(np.arange(first, predicted.batch.shape[1], self._stride)))
        self._waiting.append(points)
        self._batches, self._waiting_points = self._batches + 1, self._waiting_points + len(points.keys)
        if self._waiting_points > _MOST_WAITING or len(self._waiting) > 0.75 * self._batches + 1:
            self._judge()

    def finish(self) -> Counts:
        self._judge()
        return Counts(self._evaluated, self._passed, 0, (np.concatenate(self._sample),) if self._sample else ())

    def _judge(self) -> None:
        if self._waiting_points:
            points = Points.joined(self._waiting)
            points = points.take(self._archive.dominance_filter.survivors(points.values))
            self._archive.add(confident(self._selector.scan, points), hurry=True)
        self._waiting, self._waiting_points = self._waiting[:1], 0
