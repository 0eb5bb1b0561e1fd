"""What the searches, and suggestions, ask about a batch of settings: how good each is, and whether it is feasible."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..._arrays import Bools, Floats
from ...models.base import Model
from ...space.bounds import Bounds
from ..goals import GoalKeywords
from ..pareto.dominance_filter import Screening
from ..responses import as_models
from .binding import check_bounds
from .chance import Chance
from .quantities import Quantities

_LARGEST = np.finfo(np.float64).max


class Problem(Quantities):
    """`Quantities`, judged by the limits and by the `chance` of meeting them."""

    def __init__(self, models: list[Model], bounds: Bounds | None, goals: GoalKeywords, open_ended: bool) -> None:
        super().__init__(models, bounds, goals, open_ended)
        self.chance = Chance(self)
        self._check_confidence()

    @classmethod
    def of(
        cls, model: Model | Sequence[Model], bounds: Bounds | None, goals: GoalKeywords, *, open_ended: bool = False
    ) -> Self:
        """If `open_ended`, there need be no objective, and neither bounds nor settings are held to the runs."""
        problem = cls(as_models(model), bounds, goals, open_ended)
        if problem.guarded:
            check_bounds(problem.region, problem.domains)
        return problem

    @property
    def pointwise(self) -> bool:
        """Whether only `predict` can fill in the rows, which are then no plain functions of a grid's axes."""
        return bool(self.followers) or self.scatter is not None or self.margin is not None

    @property
    def uncertain(self) -> list[int]:
        """The rows whose limits must hold with a confidence."""
        return list(self.chance.ranges) if (self.goals.confidence or 0) > 0.5 else []

    def evaluate(self, batch: Floats) -> Floats:
        """Fill in the needed rows and the exact distance, given the free inputs."""
        self.space.follow(batch)
        self.measure_distance(batch)
        self.predict(batch, lazily=False)
        return batch

    def predict(self, batch: Floats, lazily: bool = True) -> None:
        """Fill in the needed responses and defined quantities: under `tolerance`, their means over the scatter.

        The margin is dear, so `lazily` it is worked out only where the predicted values meet the limits.
        """
        self.predict_means(batch, self.needed)
        if self.margin is not None:
            batch[self.margin] = 0.0
            wanted = np.flatnonzero(self.meets_limits(batch)) if lazily else slice(None)
            batch[self.margin, wanted] = self.chance.margin(batch[:, wanted])

    def layout(self, distance: bool = True) -> Screening:
        """The limits on predicted values, for screening. Objectives must be finite."""
        ranges = {self.distance: [0.0, self.largest]} if distance and self.restricted else {}
        ranges |= {row: [-_LARGEST, _LARGEST] for row in self.limited + self.objectives}
        for row, limit in zip(self.limited, self.limits, strict=True):
            low, high = ranges[row]
            ranges[row] = [low, min(high, limit.last)] if limit.sense == "upper" else [max(low, limit.last), high]
        rows, objectives = (np.array(list(one), dtype=np.int64) for one in (ranges, self.objectives))
        return Screening(rows, np.array(list(ranges.values())).reshape(-1, 2), objectives, self.goals.signs)

    def meets_limits(self, batch: Floats) -> Bools:
        """By the values in the batch, with no allowance for `confidence`."""
        layout, met = self.layout(distance=False), np.ones(batch.shape[1], dtype=bool)
        for row, (low, high) in zip(layout.limited, layout.ranges, strict=True):
            met &= (batch[row] >= low) & (batch[row] <= high)
        return met

    def limit_values(self, batch: Floats) -> Floats:
        """(limits, m): what each limit is compared with, which under `confidence` is the end of an interval."""
        values = batch[self.limited]
        if rows := self.uncertain:
            ends = self.chance.ends(batch, rows, self.goals.confidence or 0.5)
            for own, row, limit in zip(values, self.limited, self.goals.limits, strict=False):
                if row in rows:
                    lower, upper = ends[rows.index(row)]
                    own[:] = np.maximum(own, upper) if limit.sense == "upper" else np.minimum(own, lower)
        return values

    def excess(self, values: Floats) -> Floats:
        """How far these `limit_values` break each limit, in units of its quantity's spread; ≤ 0 where it holds."""
        sign, last, spreads = self._limit_terms
        beyond = np.where(np.isfinite(values), sign * (values - last), np.inf)
        return np.where(beyond > 0, np.maximum(beyond / spreads, 1e-300), beyond / spreads)

    def confident(self, batch: Floats) -> Bools:
        """Whether the `uncertain` limits hold with the confidence. It is dear, and reads the inputs alone."""
        rows, ranges = self.uncertain, np.array(list(self.chance.ranges.values()))
        ends = self.chance.ends(batch, rows, self.goals.confidence or 0.5)
        return np.asarray(((ends[:, 0] >= ranges[:, :1]) & (ends[:, 1] <= ranges[:, 1:])).all(axis=0))

    def p_limits(self, batch: Floats) -> Floats | None:
        """The probability that a new part meets every limit that is uncertain, if the models give one."""
        return self.chance.probability(batch) if self.chance.known else None

    def intervals(self, settings: pd.DataFrame, probability: float = 0.95) -> dict[str, tuple[Floats, Floats]]:
        """For each response that has one, the central interval of a new part, with the inputs' scatter."""
        rows = [row for row, response in self.responses.items() if response.fitted.has_std]
        ends = (
            self.chance.ends(self.settings(self.factors.codes(settings)), rows, (1 + probability) / 2) if rows else ()
        )
        return {self.names[row]: (low, high) for row, (low, high) in zip(rows, ends, strict=True)}

    @cached_property
    def _limit_terms(self) -> Floats:
        terms = [(one.sign, one.last, self.spreads[row]) for row, one in zip(self.limited, self.limits, strict=True)]
        return np.array(terms).reshape(-1, 3).T[:, :, None]

    def _check_confidence(self) -> None:
        limited = list(self.chance.responses.values())
        lacking = [response for response in limited or self.responses.values() if not response.fitted.has_std]
        if self.goals.confidence is not None and lacking and (limited or len(lacking) == len(self.responses)):
            reason = lacking[0].fitted.why_no_std or f"{lacking[0].family} gives none"
            raise ValueError(
                f"confidence needs the standard deviation of {lacking[0].name!r}, but {reason}; "
                "use a GaussianProcess, or leave confidence out"
            )
