"""The settings that are allowed. Designs, searches and suggestions share this, and it needs no model."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from .._arrays import Bools, Floats
from .._settings import as_names, listed
from .._trees import Tree
from ..data.factors import Factors
from .bounds import ROUNDING, Bounds, Domain, axis_codes, nearest, read_factors
from .formulas import parse_definitions, sources_of
from .limits import Limit, parse_limit
from .totals import Total, read_totals

# Where limits leave little room, a population of settings is walked into it.
_FEWEST_WALKERS, _MOST_WALKS, _STEPS_PER_WALK = 512, 60, 10


class Space:
    """Each input's range, steps or levels, with totals and limits on the inputs. Settings are (d, m) codes.

    `trees` has formulas by row, each after those that it reads. Rows past the inputs are quantities that only limits
    and other formulas use, and `rows` names all. An input with a formula is one of the `followers`, as is the last
    part of each total; the others are `free`. `choices` has the ascending codes of each input with listed values.
    The input `by`, whose values are searched one at a time, is never a last part.
    """

    def __init__(
        self,
        factors: Factors,
        domains: Mapping[str, Domain],
        totals: Sequence[Total] = (),
        limits: Sequence[Limit] = (),
        trees: Mapping[int, Tree] | None = None,
        rows: Sequence[str] | None = None,
        by: str | None = None,
    ) -> None:
        self.factors, self.names, self.rows = factors, factors.names, list(rows or factors.names)
        self.domains = {name: domains[name] for name in self.names}
        each = list(self.domains.values())
        self.choices = {
            row: np.sort(axis_codes(name, one.values, factors))
            for row, (name, one) in enumerate(self.domains.items())
            if one.values is not None
        }
        ends = [self.choices[row][[0, -1]] if row in self.choices else (k.low, k.high) for row, k in enumerate(each)]
        self.lower, self.upper = np.array(ends, dtype=np.float64).T.copy()
        self._logs = {row: one for row, one in enumerate(each) if one.in_logs}
        self.limits, self.trees = list(limits), dict(trees or {})
        self.totals = [total.in_order(each, self.names.index(by) if by in self.names else None) for total in totals]
        for total in self.totals:
            total.check(self.names, each)
            taken = sources_of([row for row in self.trees if row < len(each)], self.trees)
            if spare := [row for row in total.rows if row not in taken]:
                self.trees[spare[-1]] = total.remainder(spare[-1])
                # Formulas over the inputs must see this part.
                later = [row for row in self.trees if row not in taken and row != spare[-1]]
                self.trees |= {row: self.trees.pop(row) for row in later}
        self.followers = [row for row in self.trees if row < len(each)]
        self.free = [row for row in range(len(each)) if row not in self.trees]
        self._early = sources_of(self.followers, self.trees)

    @classmethod
    def of(
        cls,
        factors: Bounds,
        limits: str | Iterable[str] | None = None,
        mixture: Mapping[tuple[str, ...], float] | None = None,
        logs: Collection[str] = (),
    ) -> Self:
        """From the user's words: ranges, steps and levels by name, limits as text, and totals by their parts."""
        table, domains = read_factors(factors, logs)
        read = [limit for text in as_names(limits) for limit in parse_limit(text, table.names)]
        if categorical := [limit.name for limit in read if limit.name in table.levels]:
            raise ValueError(
                f"a limit names {categorical[0]!r}, which is categorical; list the levels that it may have"
            )
        formulas = {limit.name: limit.name for limit in read if limit.name not in table.names}
        rows = [*table.names, *formulas]
        return cls(table, domains, read_totals(mixture, table), read, parse_definitions(formulas, rows, table), rows)

    def table(self, codes: Floats) -> pd.DataFrame:
        return self.factors.table(codes)

    def from_unit(self, unit: Floats) -> Floats:
        """The settings for (d, m) points of the unit cube. Each listed value gets an equal share. Totals are unmet."""
        codes = self.along(list(range(len(unit))), unit)
        for row, values in self.choices.items():
            values.take((unit[row] * len(values)).astype(np.intp), out=codes[row], mode="clip")
        return codes

    def along(self, rows: list[int], unit: Floats) -> Floats:
        """The numbers that lie these (len(rows), m) shares along the inputs' ranges, whatever their steps."""
        low, high = self.lower[rows, None], self.upper[rows, None]
        codes = np.minimum(low + unit * np.nextafter(high - low, np.inf), high, order="C")
        for row in self._logs.keys() & rows:
            codes[rows.index(row)] = self._logs[row].from_unit(unit[rows.index(row)])
        return codes

    def to_unit(self, codes: Floats, stepped: bool = True) -> Floats:
        """The inverse of `from_unit`, where a listed value goes to the middle of its share; or else of `along`."""
        spans = self.upper - self.lower
        unit = (codes - self.lower[:, None]) / np.where(spans > 0, spans, 1.0)[:, None]
        for row, one in self._logs.items():
            unit[row] = one.to_unit(codes[row])
        for row, values in self.choices.items() if stepped else ():
            unit[row] = (nearest(values, codes[row]) + 0.5) / len(values)
        return unit

    def snap(self, codes: Floats) -> Floats:
        """Nearby settings within the ranges and on the steps and totals. Limits may still be broken."""
        codes = codes.clip(self.lower[:, None], self.upper[:, None])
        for total in self.totals:
            total.meet(codes, self.lower, self.upper, self.choices)
        for row, values in self.choices.items():
            codes[row] = values[nearest(values, codes[row])]
        if self.followers:
            self.follow(batch := self._widened(codes))
            codes = np.where(np.isfinite(batch[: len(codes)]), batch[: len(codes)], codes)
        return codes

    def follow(self, batch: Floats, snapping: bool = True) -> None:
        """Work out the followers, in an array with all `rows`.

        With `snapping`, one within rounding of an end or a step is put on it, and one between its steps is NaN.
        """
        for row, tree in self.trees.items():
            if row in self._early:
                values = tree.evaluate(batch, batch[row])
            if snapping and row < len(self.names):
                allowed = self._nearest_allowed(row, values)
                off = np.nan if row in self.choices else values
                values[:] = np.where(np.abs(values - allowed) <= self.slack[row], allowed, off)

    def contains(self, codes: Floats) -> Bools:
        """Whether each setting is allowed, up to rounding."""
        return self.excess(codes) <= 0

    def excess(self, codes: Floats) -> Floats:
        """How far each setting is from being allowed, in no particular unit; 0 if it is."""
        batch, excess = self._widened(codes), np.zeros(codes.shape[1])
        misses = [np.abs(row - self._nearest_allowed(j, row)) - self.slack[j] for j, row in enumerate(codes)]
        for row, tree in self.trees.items():
            tree.evaluate(batch, batch[row])
            if row < len(codes):
                misses.append(np.abs(batch[row] - codes[row]) - self.slack[row])
        for limit in self.limits:
            slack = 0.0 if limit.strict else 1e-12 * abs(limit.value)
            misses.append(
                (limit.sign * (batch[self.rows.index(limit.name)] - limit.last) - slack) / (abs(limit.value) or 1)
            )
        for miss in misses:
            excess += np.maximum(miss, 0.0)
        return np.where(np.isnan(excess), np.inf, excess)

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Settings spread evenly over the ranges, steps and totals. Limits may be broken."""
        codes = self.from_unit(random.random((len(self.names), count)))
        for total in self.totals:
            total.meet(codes, self.lower, self.upper, {})
            total.stir(codes, self.lower, self.upper, random)
        return self.snap(codes) if self.totals or self.followers else codes

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """Allowed settings, spread evenly. Raises `ValueError` if it finds none."""
        if not self.limits and not self.followers:
            return self.draw(count, random)
        codes = self.draw(max(2 * count, _FEWEST_WALKERS), random)
        excess = self.excess(codes)
        for _ in range(_MOST_WALKS):
            if np.count_nonzero(excess <= 0) >= count:
                break
            codes, excess = self._walk(codes, excess, random)
        if not len(allowed := np.flatnonzero(excess <= 0)):
            totals = [f"{' + '.join(self.names[row] for row in sorted(k.rows))} = {k.value:g}" for k in self.totals]
            raise ValueError(
                f"no setting within the ranges and steps meets {listed([*totals, *map(str, self.limits)])}"
            )
        return codes.take(np.resize(allowed, count), axis=1)

    def _walk(self, codes: Floats, excess: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Subset simulation: copy the best quarter, and move the copies about without getting worse than those."""
        size = codes.shape[1]
        level = np.partition(excess, size // 4)[size // 4]
        kept = random.choice(np.flatnonzero(excess <= level), size)
        codes, excess = codes[:, kept], excess[kept]
        for _ in range(_STEPS_PER_WALK):
            unit = self.to_unit(codes)
            reach = unit.std(axis=1, keepdims=True) * 2 * random.random(size)
            wanted = unit + reach * random.normal(size=unit.shape)
            moved = self.snap(self.from_unit(np.where(np.abs(wanted - 0.5) <= 0.5, wanted, unit)))
            own = self.excess(moved)
            taken = own <= level
            codes, excess = np.where(taken, moved, codes), np.where(taken, own, excess)
        return codes, excess

    @cached_property
    def slack(self) -> Floats:
        """For each input, how far rounding may put it off an end or a step."""
        size = np.maximum(np.abs(self.lower), np.abs(self.upper))
        spans = np.maximum(self.upper - self.lower, self.factors.upper - self.factors.lower)
        return ROUNDING * np.where(spans > 0, spans, size + 1e-6) + 4 * np.spacing(size)

    def _nearest_allowed(self, row: int, values: Floats) -> Floats:
        if row in self.choices:
            return self.choices[row][nearest(self.choices[row], values)]
        return values.clip(self.lower[row], self.upper[row])

    def _widened(self, codes: Floats) -> Floats:
        batch = np.empty((len(self.rows), codes.shape[1]))
        batch[: len(codes)] = codes
        return batch
