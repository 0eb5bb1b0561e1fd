"""Goals bound to models and bounds.

A *batch* of m settings is a matrix with one row for each of `names` and m columns: the codes of the
inputs, then the responses, then the defined quantities. One more row holds the distance from the runs.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Bools, Floats
from .._compiled.pareto.screening import pair_distances
from .._settings import listed
from .._trees import Tree
from ..data.factors import MAX_LEVELS
from ..models.base import Model
from ..notices import Notice
from ..space.bounds import Domain, as_axis, axis_codes, factors_of, shared_inputs
from ..space.formulas import parse_definitions
from ..space.grid import Grid
from ..space.limits import Limit
from ..space.region import Region
from .goals import GoalKeywords, read_goals
from .pareto.dominance_filter import Screening
from .responses import Response, shared_factors

# A value this close to the end of a range, as a share of the range, is taken to be on it.
_ROUNDING = 1e-9
_PIECE = 8192
_LARGEST = np.finfo(np.float64).max


class Problem:
    """`trees` has the formula of each defined row, and `followers` lists the inputs among those rows."""

    def __init__(self, models: list[Model], domains: Mapping[str, Domain], goals: GoalKeywords) -> None:
        self.factors = factors = shared_factors(models)
        self.inputs = len(factors.names)
        self.spans = factors.upper - factors.lower
        self.domains = {name: domains[name] for name in factors.names}
        responses = [
            Response(model, position, factors) for model in models for position in range(len(model._responses))
        ]
        self.responses = dict(enumerate(responses, self.inputs))
        measured = factors.names + [response.name for response in responses]
        self.goals = read_goals(goals, measured, factors.levels)
        self.names = list(dict.fromkeys([*measured, *self.goals.define]))
        self.distance = len(self.names)
        tables = {(*one.inputs_, repr(one.levels_), one._training.codes.tobytes()): one._training for one in models}
        self.regions = [Region(training, factors) for training in tables.values()]
        self.largest = max(region.largest for region in self.regions)
        self.trained = shared_inputs(factors_of(models))
        self.objectives = self.rows_of(self.goals.objectives)
        self.limits = list(self.goals.limits)
        self.notices: list[Notice] = []
        self.trees: dict[int, Tree] = {}
        self.add_trees(parse_definitions(self.goals.define, self.names, factors))
        self._check_confidence()

    def add_trees(self, trees: dict[int, Tree]) -> None:
        """Define more rows, which are worked out before the others. An input among them keeps its range as a limit."""
        self.trees = trees | self.trees
        self.followers = [row for row in self.trees if row < self.inputs]
        self.free = [row for row in range(self.inputs) if row not in self.trees]
        for row in trees:
            name = self.names[row]
            if row in self.responses or name in self.factors.levels:
                raise ValueError(f"define cannot replace {name!r}, which is a response or categorical")
            if row < self.inputs:
                if self._sources([row]) & self.responses.keys():
                    raise ValueError(f"the input {name!r} cannot be defined by a response, which depends on the inputs")
                span = self.domains[name]
                self.limits += [Limit(name, "lower", span.low), Limit(name, "upper", span.high)]
        if not self.free:
            raise ValueError("define leaves no input to search")
        self.limited = self.rows_of(limit.name for limit in self.limits)
        # The rows that the goals read, directly or through formulas.
        self.needed = self._sources([*self.objectives, *self.limited])
        self._early = self._sources(self.followers)

    def rows_of(self, names: Iterable[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def codes_of(self, name: str, values: np.ndarray) -> Floats:
        return axis_codes(name, values, self.factors)

    def axes_of(self, grid: Grid) -> dict[int, Floats]:
        """The codes along each axis, by row and in the grid's order. A defined input has no axis."""
        names = [self.names[row] for row in self.free]
        return {self.names.index(name): self.codes_of(name, axis) for name, axis in grid.axes.items() if name in names}

    def beyond_training(self, row: int, codes: Floats) -> Bools:
        trained = self.trained[self.names[row]]
        if isinstance(trained, list):
            return np.zeros(len(codes), dtype=bool)
        slack = _ROUNDING * self.spans[row] + 4 * np.spacing(np.abs(trained).max())
        return (codes < trained[0] - slack) | (codes > trained[1] + slack)

    def check_bounds(self) -> None:
        """Refuse bounds that the goals cannot honour."""
        for row, (name, span) in enumerate(self.domains.items()):
            if not self.goals.extrapolate and self.beyond_training(row, np.array([span.low, span.high])).any():
                raise ValueError(
                    f"the bounds of {name!r}, {span.low:g} to {span.high:g}, go past the training range, "
                    f"{self.trained[name][0]:g} to {self.trained[name][1]:g}; set extrapolate to allow that"
                )
            if row in self.followers and span.values is not None and len(span.values) > 1:
                raise ValueError(f"{name!r} is defined, so its bounds can be a range but not steps or listed values")

    def levels(self) -> dict[object, dict[int, Floats]]:
        """For each front that is wanted, its level of `by` (None without) and the code that this fixes, by row."""
        if (by := self.goals.by) is None:
            return {None: {}}
        values = self.domains[by].values if by in self.domains and by not in self.goals.define else None
        if values is None or len(values) > MAX_LEVELS:
            raise ValueError(
                f"by must be a categorical input ({listed(self.factors.levels) or 'there is none'}) or an input whose "
                f"bounds list at most {MAX_LEVELS} values, not {by!r}"
            )
        row, codes = self.names.index(by), np.unique(self.codes_of(by, values))
        levels = [self.factors.levels[by][int(code)] for code in codes] if by in self.factors.levels else codes
        pairs = zip(as_axis(by, levels).tolist(), codes[:, None], strict=True)
        return {level: {row: code} for level, code in pairs}

    def batch(self, count: int) -> Floats:
        return np.empty((self.distance + 1, count))

    def columns(self, batch: Floats) -> dict[str, Any]:
        """The batch by name, with the user's levels."""
        columns: dict[str, Any] = dict(zip(self.names, batch, strict=False))
        for name, levels in self.factors.levels.items():
            columns[name] = pd.Index(levels).take(columns[name].astype(np.intp))
        return columns

    def evaluate(self, batch: Floats) -> Floats:
        """Fill in the needed rows and the distance, given the free inputs."""
        self.follow(batch)
        self.measure_distance(batch)
        self.predict(batch)
        return batch

    def follow(self, batch: Floats) -> None:
        """Work out the defined inputs."""
        for row, tree in self.trees.items():
            if row in self._early:
                values = tree.evaluate(batch, batch[row])
            if row < self.inputs:
                span = self.domains[self.names[row]]
                nearest = values.clip(span.low, span.high)
                np.copyto(values, nearest, where=np.abs(values - nearest) <= _ROUNDING * (self.spans[row] or 1e-6))

    def measure_distance(self, batch: Floats) -> None:
        """Fill in the distance, in pieces that stay in the cache."""
        for start in range(0, batch.shape[1], _PIECE):
            piece = batch[:, start : start + _PIECE]
            for position, region in enumerate(self.regions):
                with np.errstate(all="ignore"):
                    offsets = region.offsets(piece[: self.inputs], range(self.inputs))
                pair_distances(np.zeros((len(offsets), 1)), offsets, self.largest, piece[self.distance], position == 0)

    def predict(self, batch: Floats) -> None:
        """Fill in the needed responses and defined quantities."""
        for row, response in self.responses.items():
            if row in self.needed:
                response.predict(batch, batch[row])
        self.derive(batch, self.needed - self._early)

    def derive(self, batch: Floats, rows: Collection[int]) -> None:
        for row, tree in self.trees.items():
            if row in rows:
                tree.evaluate(batch, batch[row])

    def layout(self, distance: bool = True) -> Screening:
        """The limits on predicted values, for screening. Objectives must be finite."""
        ranges = {} if self.goals.extrapolate or not distance else {self.distance: [0.0, self.largest]}
        ranges |= {row: [-_LARGEST, _LARGEST] for row in self.limited + self.objectives}
        for row, limit in zip(self.limited, self.limits, strict=True):
            low, high = ranges[row]
            ranges[row] = [low, min(high, limit.last)] if limit.sense == "upper" else [max(low, limit.last), high]
        rows, objectives = (np.array(list(one), dtype=np.int64) for one in (ranges, self.objectives))
        return Screening(rows, np.array(list(ranges.values())), objectives, self.goals.signs)

    @property
    def uncertain(self) -> list[int]:
        """The responses whose limits need a deviation."""
        wanted = (self.goals.confidence or 0) > 0.5
        return [row for row in self.responses if row in self.limited] if wanted else []

    def uncovered_limits(self) -> list[str]:
        """Under `confidence`, the limits on formulas over responses, which have no deviation of their own."""
        rows = [row for row in self.trees if self._sources([row]) & self.responses.keys()]
        pairs = zip(self.limited, self.limits, strict=True)
        return [str(limit) for row, limit in pairs if row in rows] if self.goals.confidence else []

    def limit_values(self, batch: Floats) -> Floats:
        """(limits, m): what each limit is compared with, which under `confidence` is the end of an interval."""
        values = batch[self.limited]
        for row in self.uncertain:
            ends = self.responses[row].confident(batch, self.goals.confidence or 0.5)
            for position, limit in enumerate(self.limits):
                if self.limited[position] == row:
                    values[position] = ends[limit.sense]
        return values

    def excess(self, values: Floats) -> Floats:
        """How far these `limit_values` break each limit, in units of its quantity's spread; ≤ 0 where it holds."""
        sign, last = np.array([(limit.sign, limit.last) for limit in self.limits]).reshape(-1, 2).T[:, :, None]
        beyond = np.where(np.isfinite(values), sign * (values - last), np.inf)
        return np.where(beyond > 0, np.maximum(beyond / self._spreads, 1e-300), beyond / self._spreads)

    def random_settings(self, count: int, random: np.random.Generator) -> Floats:
        """A batch with the free inputs drawn evenly within their bounds."""
        batch = self.batch(count)
        for row in self.free:
            span = self.domains[name := self.names[row]]
            if span.values is None:
                batch[row] = random.uniform(span.low, span.high, count)
            else:
                batch[row] = self.codes_of(name, random.choice(span.values, count))
        return batch

    @cached_property
    def _spreads(self) -> Floats:
        values = self.evaluate(self.random_settings(128, np.random.default_rng(0)))[self.limited]
        finite = [row[np.isfinite(row)] for row in values]
        spreads = [np.ptp(np.percentile(row, (10, 90))) if len(row) else 0.0 for row in finite]
        return np.array([spread or 1.0 for spread in spreads]).reshape(-1, 1)

    def _sources(self, rows: Iterable[int]) -> set[int]:
        sources = set(rows)
        for row, tree in reversed(self.trees.items()):
            if row in sources:
                sources |= tree.rows
        return sources

    def _check_confidence(self) -> None:
        if self.goals.confidence is None:
            return
        limited = [response for row, response in self.responses.items() if row in self.limited]
        lacking = [response for response in limited or self.responses.values() if not response.fitted.has_std]
        if lacking and (limited or len(lacking) == len(self.responses)):
            raise ValueError(
                f"confidence needs the deviation of {lacking[0].name!r}, and {lacking[0].family} gives none; "
                "use a GaussianProcess, or leave confidence out"
            )
