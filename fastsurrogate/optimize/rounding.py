"""Settings that a person can dial in: rounded as far as changes nothing that matters."""

import math

import numpy as np

from .._arrays import Bools, Floats
from .problem import Problem

SURE = 0.95
# An objective may get worse by this share of a new measurement's standard deviation, kept within these shares of its
# spread. An input makes no difference if its whole range moves no objective by more than twice that.
_NOISE_SHARE, _LEAST_SHARE, _MOST_SHARE, _WHOLE_RANGE = 0.2, 0.0025, 0.01, 2
_CHANCE_LOST = 0.01
_DIGITS, _COMBINATIONS, _VALUES_TRIED = 7, 16, 9


class Dial:
    """Judges settings beside one `pick`, a column of a batch. `spans` are the objectives' ranges over the front."""

    def __init__(self, problem: Problem, pick: Floats, spans: Floats) -> None:
        self.problem, self.space, self.pick = problem, problem.space, pick
        batch, spreads = pick[:, None].copy(), problem.spreads.copy()
        spreads[problem.objectives] = np.minimum(np.where(spans > 0, spans, np.inf), spreads[problem.objectives])
        # By row, the change that does not matter.
        self._allowed = (_NOISE_SHARE * _noise(problem, batch)).clip(_LEAST_SHARE * spreads, _MOST_SHARE * spreads)
        chance = problem.p_limits(batch)
        self._least_chance = None if chance is None else max(chance[0] - _CHANCE_LOST, SURE * (chance[0] >= SURE))
        if problem.margin is not None and chance is not None:
            self._allowed[problem.margin] = np.inf
        by = problem.goals.by
        self._rows = [
            row for row in problem.free if self.space.upper[row] > self.space.lower[row] and problem.names[row] != by
        ]

    def rounded(self) -> Floats:
        """The codes."""
        codes = self.pick[: self.problem.inputs].copy()
        if rows := [row for row in self._rows if row not in self.space.choices]:
            codes = self._round(codes, rows)
        # A follower such as 100 − 33.3 − 33.3 is as round as the others, but for its last bits.
        codes[self.problem.followers] = [float(f"{value:.12g}") for value in codes[self.problem.followers]]
        return codes

    def _round(self, codes: Floats, rows: list[int]) -> Floats:
        """All inputs are first rounded together, since one alone may break a limit that two would keep."""
        options = np.array([self._roundings(row) for row in rows])
        sides = np.random.default_rng(0).integers(2, size=(len(rows), 1, _COMBINATIONS))
        sides[:, :, 0] = 0
        together = np.take_along_axis(options, sides.repeat(options.shape[1], axis=1), axis=2)
        codes, first = self._first(codes, rows, together.reshape(len(rows), -1))
        for row, own in zip(rows, options[:, : first // _COMBINATIONS].reshape(len(rows), -1), strict=True):
            codes = self._first(codes, [row], own[None])[0] if len(own) else codes
        return codes

    def indifferent(self, codes: Floats) -> Bools:
        """For each input, whether most of its values are like the runs and all of those do as well as these codes."""
        problem, indifferent = self.problem, np.zeros(len(codes), dtype=bool)
        values = self.space.from_unit(np.tile(np.linspace(0, 1, _VALUES_TRIED), (len(codes), 1)))
        for row in self._rows:
            own = self.space.choices[row] if problem.factors.categorical[row] else np.unique(values[row])
            batch = self._batch(codes, [row], own[None])
            batch = batch.compress(self._inside(batch), axis=1)
            with np.errstate(all="ignore"):
                small = np.abs(batch - self.pick[:, None]) <= _WHOLE_RANGE * self._allowed[:, None]
            if 2 * batch.shape[1] > len(own) and small[problem.objectives].all():
                indifferent[row] = small[problem.limited].all() or self._meets_limits(batch).all()
        return indifferent

    def _roundings(self, row: int) -> Floats:
        """(steps, 2): from coarse to fine, the nearer and the farther multiple of 10, 5, 1, 0.5 and so on."""
        value, domain = float(self.pick[row]), self.problem.domains[self.problem.names[row]]
        size = min(abs(value) or math.inf, domain.high - domain.low) if domain.log else domain.high - domain.low
        top = math.floor(math.log10(size))
        steps = [(digit, power) for power in range(top, top - _DIGITS, -1) for digit in (5, 1)][1:]
        options = []
        for digit, power in steps:
            count = value / (digit * 10.0**power)
            multiples = round(count), math.floor(count) + math.ceil(count) - round(count)
            nearer, farther = (float(f"{multiple * digit}e{power}") for multiple in multiples)
            within = [one for one in (nearer, farther) if domain.low <= one <= domain.high] or [value]
            options.append((within[0], within[-1]))
        return np.array(options)

    def _first(self, codes: Floats, rows: list[int], values: Floats) -> tuple[Floats, int]:
        """The first of these changes that is harmless, and its position; or the codes as they are."""
        problem, batch = self.problem, self._batch(codes, rows, values)
        losses = problem.goals.signs[:, None] * (batch[problem.objectives] - self.pick[problem.objectives, None])
        hopeful = np.flatnonzero(self._inside(batch) & (losses <= self._allowed[problem.objectives, None]).all(axis=0))
        harmless = hopeful[self._meets_limits(batch.take(hopeful, axis=1))].tolist()
        return (batch[: len(codes), harmless[0]].copy(), harmless[0]) if harmless else (codes, values.shape[1])

    def _batch(self, codes: Floats, rows: list[int], values: Floats) -> Floats:
        batch = self.problem.batch(values.shape[1])
        batch[: len(codes)] = codes[:, None]
        batch[rows] = values
        return self.problem.evaluate(batch)

    def _inside(self, batch: Floats) -> Bools:
        return (batch[self.problem.distance] <= self.problem.largest) | (not self.problem.guarded)

    def _meets_limits(self, batch: Floats) -> Bools:
        problem = self.problem
        met = problem.excess(problem.limit_values(batch)).max(axis=0, initial=0.0) <= 0
        return met if self._least_chance is None else met & (problem.chance.probability(batch) >= self._least_chance)


def _noise(problem: Problem, batch: Floats) -> Floats:
    """By row, the standard deviation for a new part at one setting; 0 if there is none or it is not needed."""
    noise, rows = np.zeros(len(batch)), sorted(problem.needed - {problem.margin})
    noise[rows] = np.nan_to_num(next(problem.chance.draws(batch, rows, 16))[1].std(axis=2)[:, 0])
    return noise
