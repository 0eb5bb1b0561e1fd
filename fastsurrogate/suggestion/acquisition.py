"""How much a run at each setting is worth: its log expected hypervolume improvement, within the limits."""

import math
from collections.abc import Mapping

import numpy as np

from .._arrays import Bools, Floats
from .._compiled.suggestion.improvement import log_improvement, undominated_boxes
from .._trees import Tree
from ..models.predictive import standard_quantile
from ..models.surrogate import FittedResponse
from ..optimize.pareto.exact import nondominated
from ..optimize.problem import Problem
from .beliefs import Quantities
from .history import History

_MOST_BOXES, _MOST_STARTS = 4000, 4
# The reference point lies so many of the runs' standard deviations beyond the front.
_REFERENCE_MARGIN = 0.7
# Runs must be this many standard deviations inside the region where they finish to have even odds.
_CAUTION = 2.0
# Noise below this share of the runs' standard deviation is as good as none.
_EXACT = 1e-3


class Acquisition:
    """Its quantities are the objectives, signed so that less is better, and then whatever is limited.

    Runs are judged by their posterior means, so that a lucky reading sets no standard. `counted` says which finished
    runs lie where the next one may.
    """

    def __init__(
        self, problem: Problem, history: History, counted: Bools, sources: Mapping[int, FittedResponse]
    ) -> None:
        self.history, self.counted, goals = history, counted, problem.goals
        rows = problem.rows_of(goals.objectives)
        self.objectives = len(rows)
        inner = [_within_distance(problem, row, sign) for row, sign in zip(rows, goals.signs, strict=True)]
        self.folded = np.array([tree is not None for tree in inner], dtype=np.int64)
        ranges = {
            row: ends for row, ends in problem.chance.ranges.items() if problem.sources([row]) & {*problem.responses}
        }
        self.limited = len(ranges)
        wanted = [*(tree or row for tree, row in zip(inner, rows, strict=True)), *ranges]
        self.quantities = Quantities(problem, wanted, history.finished, sources)
        self.signs = np.append(goals.signs, np.ones(len(ranges)))[:, None]
        self._scatter, self._quantile = problem.scatter, standard_quantile(goals.confidence or 0.5)
        self.ends = self._modelled_ends(list(ranges.values()))
        self.at_runs = self._moments(history.finished)[0]
        self.spread = np.array([_spread(values) for values in self.at_runs])[:, None]
        # The most noise of any quantity, as a share of its spread.
        self.noise = float((self.quantities.noise / self.spread).max())
        self.is_exact = self.noise < _EXACT
        self.anticipate(history.under_way)

    def anticipate(self, ahead: Floats) -> None:
        """Take these settings as run, with the results that are predicted for them."""
        settings, means, counted = self.history.finished, self.at_runs, self.counted
        self._has_ahead = bool(ahead.size)
        if ahead.size:
            settings = np.hstack((settings, ahead))
            means = np.hstack((means, self._moments(ahead)[0]))
            counted = np.append(counted, np.ones(ahead.shape[1], dtype=bool))
        values, excess = self._values(means), self._excess(means)
        feasible = np.flatnonzero(counted & (excess == 0) & np.isfinite(values).all(axis=0))
        self.front = values[:, :0]
        if self.objectives and len(feasible):
            feasible = feasible[nondominated(values.take(feasible, 1))]
            self.front = values[:, feasible]
        self.is_met = bool(len(feasible))
        self._divide(values)
        # What is uncertain at the best run itself is no reason to go back there: only differences from it count.
        best = feasible if self.objectives == 1 and not self.is_exact else feasible[:0]
        if (known := np.hstack((ahead, self.history.failed, settings[:, best[:1]]))).size:
            for belief in self.quantities.beliefs.values():
                belief.anticipate(known)
        if self.objectives > 1 and len(feasible):
            self.good = settings[:, feasible]
        else:
            self.good = settings[:, np.lexsort((*values, excess, ~counted))[:_MOST_STARTS]]

    def score(self, settings: Floats, daring: float = 1.0) -> Floats:
        """The log of the expected gain, as a share of the runs' spread. `daring` scales the objectives' uncertainty."""
        means, stds = self._moments(settings)
        own = stds[: self.objectives]
        if self.objectives > 1 or not self._has_ahead:
            # How far one noisy reading can move the mean. Among runs ahead this would leave no gain near the best.
            own *= own / (np.hypot(own, self.quantities.noise[: self.objectives]) + 1e-300)
        own *= daring
        stds += 1e-12 * self.spread
        ends, scores = self.ends, np.empty(settings.shape[1])
        if self.history.success is not None:
            side = self.history.success.predictive(settings, noise=False)
            means = np.vstack((means, side.location - _CAUTION * side.scale))
            stds, ends = np.vstack((stds, side.scale + 1e-12)), np.vstack((ends, (0.0, math.inf)))
        log_improvement(means, stds, self.knots, self.slopes, self.folded, self.boxes, ends, scores)
        return scores if self.objectives else scores + self.quantities.log_novelty(settings)

    def promises(self, setting: Floats) -> bool:
        """Whether the prediction for one setting meets the limits and adds to the front."""
        means = self._moments(setting)[0]
        return not (self._excess(means).item() or (self.front <= self._values(means)).all(axis=0).any())

    def _moments(self, settings: Floats) -> tuple[Floats, Floats]:
        means, stds = self.quantities.moments(settings)
        if self._scatter is not None:
            scattered, limited = self.quantities.scattered(settings, self._scatter), slice(self.objectives, None)
            means, noise = scattered.mean(axis=2), self.quantities.noise[limited]
            # The ends allow for the noise. What the scatter adds to it moves the mean towards the nearer one.
            towards = np.where(self.ends[:, 1:] - means[limited] < means[limited] - self.ends[:, :1], 1.0, -1.0)
            means[limited] += towards * self._quantile * (np.hypot(scattered[limited].std(axis=2), noise) - noise)
        means *= self.signs
        return means, stds

    def _values(self, means: Floats) -> Floats:
        return np.where(self.folded[:, None], np.abs(means[: self.objectives]), means[: self.objectives])

    def _excess(self, means: Floats) -> Floats:
        limited = means[self.objectives :]
        beyond = np.maximum(self.ends[:, :1] - limited, limited - self.ends[:, 1:])
        return (np.maximum(beyond, 0.0) / self.spread[self.objectives :]).sum(axis=0)

    def _divide(self, values: Floats) -> None:
        """Cut what the front leaves undominated into boxes, as far as a reference point beyond its worst values."""
        count, spread = self.front.shape[1], self.spread[: self.objectives]
        if count:
            reference = self.front.max(axis=1, keepdims=True) + _REFERENCE_MARGIN * spread
        else:
            reference = np.where(np.isfinite(values), values, -np.inf).max(axis=1, keepdims=True) + spread
        ranks = np.argsort(np.argsort(self.front)).T + 1
        self.boxes = undominated_boxes(np.ascontiguousarray(ranks), count + 1, _MOST_BOXES)
        self.boxes = self.boxes if self.objectives else self.boxes[:0]
        self.knots = np.hstack((np.sort(self.front), reference))[:, : self.boxes.max(initial=1)].copy()
        self.slopes = np.ones(self.knots.shape) / spread
        for place in range(self.objectives) if self.objectives > 1 else ():
            if not (transform := self.quantities.transform(place)).is_identity:
                # Volumes are in the user's units, with the transform taken as straight between knots.
                knots = self.knots[place] * self.signs[place]
                slopes = transform.slope((knots + np.append(knots[0], knots[:-1])) / 2) + 1e-300
                self.slopes[place] *= slopes / slopes.mean()

    def _modelled_ends(self, ranges: list[tuple[float, float]]) -> Floats:
        """Where each limited quantity's underlying value must lie for a measurement to meet its limits."""
        ends = np.empty((len(ranges), 2))
        for place, (low, high) in enumerate(ranges, self.objectives):
            transform = self.quantities.transform(place)
            (least, most), (start, end) = transform.range, transform.modelled_range(low, high)
            start, end = -math.inf if low <= least else start, math.inf if high >= most else end
            margin = min(self._quantile * self.quantities.noise[place, 0], 0.45 * (end - start))
            ends[place - self.objectives] = start + margin, end - margin
        return ends


def _within_distance(problem: Problem, row: int, sign: float) -> Tree | None:
    """For a distance that is to be least, such as that from a target, the difference inside it."""
    tree = problem.trees.get(row)
    is_distance = tree is not None and row >= problem.inputs and sign > 0 and tree.nodes[-1].name == "absolute"
    return Tree(tree.nodes[:-1]) if tree and is_distance else None


def _spread(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return (float(finite.std()) or 1e-6 * abs(finite[0]) or 1e-12) if len(finite) else 1.0
