"""Where the next run may be: anywhere in the input space, or among listed candidates."""

from collections.abc import Callable, Collection, Sequence
from typing import Protocol

import numpy as np

from .._arrays import Bools, Floats
from .._settings import listed
from ..designs.dial import tidy
from ..optimize.problem import Problem
from ..space.totals import Total
from .maximizing import SCATTERED, explore

Score = Callable[[Floats], Floats]

# Below every log score, so that settings which are not allowed come last, the worst last of all.
_FORBIDDEN = -1e150
# A guarded search may go this far, where 1 is the edge of the runs' region.
_FARTHEST = 1.2
_PIECE = 4096
# Parts that were rounded, such as thirds written as 0.33, miss their total by up to this share.
_TOTAL_SLACK = 0.015
_DIGITS = np.arange(2.0, 5.0)


class Options(Protocol):
    is_listed: bool

    def scored(self, score: Score, good: Floats, corners: Floats | None) -> tuple[Floats, Floats]:
        """Allowed settings, among which is the one with the highest score, and their scores.

        A search looks closely near the `good` settings, and keeps to the box with these (d, 2) `corners`.
        """

    def ranges(self, settings: Floats) -> Floats:
        """(d, m): the length against which nearness to each setting is judged, or 0 where values are listed."""

    def roundings(self, setting: Floats) -> Floats:
        """Allowed settings near this (d, 1) one that are easier to dial in, the roundest first."""

    def spread(self, count: int) -> Floats:
        """At most so many allowed settings, from all over."""

    def holds(self, settings: Floats) -> Bools:
        """Whether each run is one that the next should be compared with."""


class Anywhere:
    """`fixed` has the code of each input that is held, by row. If `guarded`, a search keeps near to the runs."""

    is_listed = False

    def __init__(self, problem: Problem, fixed: dict[int, Floats], random: np.random.Generator, guarded: bool) -> None:
        self.problem, self.space, self.fixed, self.random, self.guarded = problem, problem.space, fixed, random, guarded
        space = self.space
        self._restricted = bool(space.limits or space.followers or space.totals)
        self._spacing = np.array(
            [1 / len(space.choices[j]) if j in space.choices else 0 for j in range(problem.inputs)]
        )
        self._in_logs = np.array([[domain.log] for domain in space.domains.values()])

    def scored(self, score: Score, good: Floats, corners: Floats | None) -> tuple[Floats, Floats]:
        tried, space, spacing = [], self.space, self._spacing
        start, width = np.zeros((1, 1)), np.ones((1, 1))
        if corners is not None:
            start, end = np.hsplit(space.to_unit(corners).clip(0.0, 1.0), 2)
            width = np.maximum(end - start, 1e-12)
            spacing = np.minimum(spacing / width[:, 0], 1.0)

        def score_units(units: Floats) -> Floats:
            tried.append(settings := self._settings(units if corners is None else start + width * units))
            if not (self._restricted or self.guarded):
                return score(settings)
            excess = self.space.excess(settings)
            if self.guarded:
                self.problem.region.measure(settings, distance := np.empty(len(excess)), exact=True)
                excess += np.maximum(distance - _FARTHEST, 0.0)
            return np.where(excess > 0, _FORBIDDEN * (1 + np.minimum(excess, 1e100)), score(settings))

        scores = explore(
            score_units, (space.to_unit(good) - start) / width, self._scatter(SCATTERED), spacing, self.random
        )
        allowed = scores > _FORBIDDEN
        return np.hstack(tried).compress(allowed, axis=1), scores[allowed]

    def ranges(self, settings: Floats) -> Floats:
        spans = (self.space.upper - self.space.lower)[:, None]
        return np.where(self._in_logs, 3 * np.abs(settings), spans) * (self._spacing == 0)[:, None]

    def roundings(self, setting: Floats) -> Floats:
        return self._allowed(self._rounded(setting, _DIGITS))

    def spread(self, count: int) -> Floats:
        settings = self._settings(self._scatter(count).clip(0.0, 1.0))
        rounded = self._allowed(self._rounded(settings, _DIGITS[0]))
        return rounded if 4 * rounded.shape[1] > count else self._allowed(settings)

    def holds(self, settings: Floats) -> Bools:
        return _within(self.problem, settings, range(len(settings)), self.fixed)

    def _allowed(self, settings: Floats) -> Floats:
        return settings.compress(self.space.contains(settings), axis=1) if self._restricted else settings

    def _rounded(self, settings: Floats, digits: Floats | float) -> Floats:
        """To so many digits of a third of each range."""
        space, size = self.space, self.ranges(settings) / 3
        places = digits - np.floor(np.log10(np.where(size > 0, size, 1.0)))
        up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
        rounded = (np.round(settings * up / down) * down / up + 0.0).clip(space.lower[:, None], space.upper[:, None])
        rounded = np.where(size > 0, rounded, settings)
        return tidy(space, self.problem.settings(rounded)[: len(rounded)]) if space.followers else rounded

    def _scatter(self, count: int) -> Floats:
        """Points of the unit cube, or just outside it so that some fall on its faces."""
        units = self.random.uniform(-0.05, 1.05, (len(self._spacing), count))
        if self._restricted:
            units[:, ::2] = self.space.to_unit(self.space.sample(len(units[0, ::2]), self.random))
        return units

    def _settings(self, units: Floats) -> Floats:
        settings = self.space.from_unit(units)
        for row, code in self.fixed.items():
            settings[row] = code
        return self.space.snap(settings) if self.space.followers else settings


class Candidates:
    """Those of the `given` settings that meet the limits on inputs and lie within the `bounded` inputs' bounds.

    They add up to the `totals`, as far as a printed recipe does.
    """

    is_listed = True

    def __init__(
        self,
        problem: Problem,
        fixed: dict[int, Floats],
        random: np.random.Generator,
        given: Floats,
        bounded: Collection[str],
        totals: Sequence[Total],
    ) -> None:
        self.problem, self.fixed, self.random = problem, fixed, random
        self.bounded = problem.rows_of(bounded)
        allowed = self.holds(given)
        for row in self.bounded:
            if row in problem.space.choices:
                allowed &= np.isin(given[row], problem.space.choices[row])
        rules = [*(f"the bounds of {name}" for name in bounded), *map(str, problem.space.limits)]
        for rows, value in totals:
            allowed &= np.abs(given[list(rows)].sum(axis=0) - value) <= _TOTAL_SLACK * abs(value)
            rules.append(f"{' + '.join(problem.names[row] for row in rows)} = {value:g}")
        if not allowed.any() and not fixed:
            why = f"none of the {len(allowed):,} is within {listed(rules)}" if len(allowed) else "the table is empty"
            raise ValueError(f"no candidates are left: {why}")
        self.settings = given.compress(allowed, axis=1)

    def ranges(self, settings: Floats) -> Floats:
        return np.zeros(settings.shape)

    def roundings(self, setting: Floats) -> Floats:
        return setting

    def scored(self, score: Score, good: Floats, corners: Floats | None) -> tuple[Floats, Floats]:
        starts = range(0, self.settings.shape[1], _PIECE)
        scores = [score(self.settings[:, start : start + _PIECE].copy()) for start in starts]
        return self.settings, np.concatenate([np.empty(0), *scores])

    def spread(self, count: int) -> Floats:
        return self.settings.take(self.random.permutation(self.settings.shape[1])[:count], axis=1)

    def holds(self, settings: Floats) -> Bools:
        return _within(self.problem, settings, self.bounded, self.fixed)


def _within(problem: Problem, settings: Floats, rows: Collection[int], fixed: dict[int, Floats]) -> Bools:
    """Whether each setting has the `fixed` codes, meets the limits on inputs, and is within these rows' ranges."""
    space, rows = problem.space, list(rows)
    inside = ((settings[rows] >= space.lower[rows, None]) & (settings[rows] <= space.upper[rows, None])).all(axis=0)
    for row in rows:
        if problem.factors.categorical[row]:
            inside &= np.isin(settings[row], space.choices[row])
    for row, code in fixed.items():
        inside &= settings[row] == code
    if space.limits:
        batch = problem.batch(settings.shape[1])
        batch[: len(settings)] = settings
        problem.derive(batch, [row for row in problem.trees if row >= len(settings)])
        for limit in space.limits:
            slack = 0.0 if limit.strict else 1e-12 * abs(limit.value)
            inside &= limit.sign * (batch[problem.names.index(limit.name)] - limit.last) <= slack
    return inside
