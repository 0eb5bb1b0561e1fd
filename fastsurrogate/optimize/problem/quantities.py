"""The inputs, responses and defined quantities of a search, and how each is worked out."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from ..._arrays import Floats
from ..._settings import listed
from ...data.levels import MAX_LEVELS, Level
from ...models.base import Model
from ...space.bounds import Bounds, as_axis, axis_codes
from ...space.formulas import sources_of
from ...space.limits import Limit
from ..goals import GoalKeywords
from ..responses import Response, shared_factors
from .binding import bind_models, search_space
from .regions import SharedRegion
from .scatter import Scatter

_SAMPLE = 128
# As a share of a formula's size.
_FORMULA_ROUNDING = 1e-13


class Quantities:
    """Goals bound to models and bounds. Settings must be like the runs if `guarded`.

    `trees` has the formula of each defined row, and `followers` lists the inputs among those rows. `limits` are the
    user's, then the followers' ranges; `limited` has each one's row. `needed` are the rows that the goals read.
    """

    # The greatest distance that is like the runs.
    largest = 1.0

    def __init__(self, models: list[Model], bounds: Bounds | None, goals: GoalKeywords, open_ended: bool) -> None:
        self.factors = factors = shared_factors(models)
        self.models, self.goals, self.notices = bind_models(models, factors, goals, open_ended)
        self.inputs, self.spans = len(factors.names), factors.upper - factors.lower
        responses = [Response(one, position, factors) for one in self.models for position in range(len(one._responses))]
        self.responses = dict(enumerate(responses, self.inputs))
        measured = factors.names + [response.name for response in responses]
        self.names = list(dict.fromkeys([*measured, *self.goals.define, *filter(None, [self.goals.margin])]))
        self.distance = len(self.names)
        self.margin = None if self.goals.margin is None else self.distance - 1
        self.region, self.guarded = SharedRegion(models, factors), not (open_ended or self.goals.extrapolate)
        self.space, self.trees, notices = search_space(
            self.region, self.goals, self.names, self.responses.keys(), bounds, goals.get("mixture"), self.guarded
        )
        self.notices += notices
        self.domains, self.free, self.followers = self.space.domains, self.space.free, self.space.followers
        self.limits = list(self.goals.limits)
        for row in self.followers:
            span = self.domains[name := self.names[row]]
            self.limits += [Limit(name, "lower", span.low), Limit(name, "upper", span.high)]
        self.objectives = self.rows_of(self.goals.objectives)
        self.limited = self.rows_of(limit.name for limit in self.limits)
        self.needed = self.sources([*self.objectives, *self.limited])
        # Points of a given grid that lie off a total, and so are never visited.
        self.unvisited = 0
        self.scatter = Scatter(self.space, self.goals.tolerance) if self.goals.tolerance else None
        if self.scatter:
            self.scatter.refine(self._sample, self._outputs(self.needed), partial(self.predict_at, rows=self.needed))
        self.limits[: len(self.goals.limits)] = map(self._as_typed, self.goals.limits)

    @cached_property
    def restricted(self) -> bool:
        """Whether any setting within the bounds may have to be skipped as unlike the runs."""
        return self.guarded and (bool(self.followers) or not self.region.holds_box(self.space.lower, self.space.upper))

    @cached_property
    def spreads(self) -> Floats:
        """For each needed row, how much it varies over the space, or 1."""
        self.predict_means(batch := self._sample.copy(), self.needed)
        spreads, rows = np.ones(len(batch)), sorted(self.needed - {self.margin})
        for row, values in zip(rows, np.sort(batch[rows]), strict=True):
            values = values[np.isfinite(values)]
            spreads[row] = (values[-1 - len(values) // 10] - values[len(values) // 10] if len(values) else 0.0) or 1.0
        return spreads

    def rows_of(self, names: Iterable[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    def sources(self, rows: Iterable[int]) -> set[int]:
        """These rows, and all that they read through formulas."""
        return sources_of(rows, self.trees)

    def codes_of(self, name: str, values: np.ndarray) -> Floats:
        return axis_codes(name, values, self.factors)

    def levels(self) -> dict[Level | None, dict[int, Floats]]:
        """For each front that is wanted, its level of `by` (None without) and the code that this fixes, by row."""
        if (by := self.goals.by) is None:
            return {None: {}}
        row = self.names.index(by) if by in self.domains else -1
        if (codes := self.space.choices.get(row)) is None or row in self.followers or len(codes) > MAX_LEVELS:
            raise ValueError(
                f"by must be a categorical input ({listed(self.factors.levels) or 'there is none'}) or an input whose "
                f"bounds list at most {MAX_LEVELS} values, not {by!r}"
            )
        codes = np.unique(codes)
        levels = [self.factors.levels[by][int(code)] for code in codes] if by in self.factors.levels else codes
        return {level: {row: code} for level, code in zip(as_axis(by, levels).tolist(), codes[:, None], strict=True)}

    def batch(self, count: int) -> Floats:
        return np.empty((self.distance + 1, count))

    def settings(self, codes: Floats, snapping: bool = True) -> Floats:
        """A batch with these (inputs, m) codes, and the followers worked out anew."""
        batch = self.batch(codes.shape[1])
        batch[: self.inputs] = codes
        self.space.follow(batch, snapping)
        return batch

    def columns(self, batch: Floats) -> dict[str, Floats | pd.Index]:
        """The batch by name, with the user's levels."""
        levels, pairs = self.factors.levels, zip(self.names, batch, strict=False)
        return {k: pd.Index(levels[k]).take(row.astype(np.intp)) if k in levels else row for k, row in pairs}

    def ranges_at(self, batch: Floats) -> tuple[Floats, Floats]:
        """(inputs, m) each: the ends of the bounds, narrowed to what each setting's levels were run with."""
        space, count = self.space, batch.shape[1]
        low, high = space.lower[:, None].repeat(count, axis=1), space.upper[:, None].repeat(count, axis=1)
        for level, row, ends in self.region.level_ranges() if self.guarded else ():
            own = ends[:, batch[level].astype(np.intp)]
            low[row], high[row] = own.clip(low[row], high[row])
        return low, high

    def confine(self, batch: Floats) -> None:
        """Move each continuous input into `ranges_at`, which may be a single value that no search would hit."""
        rows = (
            [row for _, row, _ in self.region.level_ranges() if row not in self.space.choices] if self.guarded else []
        )
        if rows:
            low, high = self.ranges_at(batch)
            batch[rows] = batch[rows].clip(low[rows], high[rows])

    def measure_distance(self, batch: Floats, exact: bool = True) -> None:
        """Fill in the distance. Unless `exact`, only whether it is at most `largest` is right."""
        self.region.measure(batch, batch[self.distance], exact)

    def predict_means(self, batch: Floats, rows: Collection[int]) -> None:
        """Fill in these responses and defined quantities, which include all that they read."""
        if self.scatter is None:
            self.predict_at(batch, rows)
        elif outputs := self._outputs(rows):
            self.scatter.average(batch, outputs, partial(self.predict_at, rows=rows))

    def predict_at(self, batch: Floats, rows: Collection[int]) -> None:
        """Fill in these responses and defined quantities at the very settings, with no scatter."""
        for row, response in self.responses.items():
            if row in rows:
                response.predict(batch, batch[row])
        self.derive(batch, [row for row in self.trees if row in rows and row >= self.inputs])

    def derive(self, batch: Floats, rows: Collection[int]) -> None:
        """Work out the formulas among these rows, from whatever the batch holds."""
        for row, tree in self.trees.items():
            if row in rows:
                tree.evaluate(batch, batch[row])

    def _as_typed(self, limit: Limit) -> Limit:
        """A formula of listed values can land right on its limit, and 0.1 + 0.2 must then count as 0.3."""
        row = self.names.index(limit.name)
        if row in self.trees and self.sources([row]) <= self.trees.keys() | self.space.choices.keys():
            return replace(limit, slack=_FORMULA_ROUNDING * max(abs(limit.value), float(self.spreads[row])))
        return limit

    @cached_property
    def _sample(self) -> Floats:
        return self.settings(self.space.draw(_SAMPLE, np.random.default_rng(0)))

    def _outputs(self, rows: Collection[int]) -> list[int]:
        return [row for row in sorted(rows) if row >= self.inputs and row != self.margin]
