"""Inputs that add up to a fixed total, as the parts of a mixture do."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from .._settings import as_names, check_number, listed
from .._trees import Tree, variable
from ..data.factors import Factors
from .bounds import ROUNDING, Domain, nearest
from .formulas import weighted_sum

_EXCHANGES_PER_PART = 6


class Total(NamedTuple):
    """The inputs in `rows` add up to `value`."""

    rows: tuple[int, ...]
    value: float

    def in_order(self, domains: Sequence[Domain], first: int | None) -> "Total":
        """With the parts from the coarsest steps to the widest free range, so that the last can make up the rest."""

        def freedom(row: int) -> tuple[bool, bool, float, float]:
            one = domains[row]
            step = 0.0 if one.values is None else (one.high - one.low) / max(len(one.values) - 1, 1)
            return row != first, one.high > one.low, -step, one.high - one.low

        return Total(tuple(sorted(self.rows, key=freedom)), self.value)

    def beside(self, others: Sequence["Total"]) -> "Total | None":
        """What is left once `others` have fixed the sums of some parts. None if they take its place."""
        rows, value = set(self.rows), self.value
        for other in others:
            if rows & set(other.rows):
                if not rows > set(other.rows):
                    return None
                rows, value = rows - set(other.rows), value - other.value
        return Total(tuple(sorted(rows)), value)

    def remainder(self, row: int) -> Tree:
        """What the other parts leave for this one."""
        return weighted_sum([(-1.0, variable(other)) for other in self.rows if other != row], self.value)

    def check(self, names: Sequence[str], domains: Sequence[Domain]) -> None:
        least, most = (sum(getattr(domains[row], end) for row in self.rows) for end in ("low", "high"))
        if not least - ROUNDING * abs(least) <= self.value <= most + ROUNDING * abs(most):
            reach = f"at least {least:g}" if least > self.value else f"at most {most:g}"
            parts = listed(names[row] for row in sorted(self.rows))
            raise ValueError(f"{parts} must add up to a total of {self.value:g}, but their bounds add up to {reach}")

    def meet(self, codes: Floats, lower: Floats, upper: Floats, choices: Mapping[int, Floats]) -> None:
        """Share what is missing among the parts, by the room that each has. Those with steps are settled in turn."""
        rows, left = list(self.rows), np.full(codes.shape[1], self.value)
        while rows:
            parts, low, high = codes[rows], lower[rows, None], upper[rows, None]
            missing = left - parts.sum(axis=0)
            room = np.where(missing > 0, high - parts, parts - low)
            codes[rows] = (parts + missing * room / np.maximum(room.sum(axis=0), 1e-300)).clip(low, high)
            if (row := rows.pop(0)) not in choices:
                return
            values, slack = choices[row], ROUNDING * abs(self.value)
            first = values.searchsorted(left - upper[rows].sum() - slack)
            last = values.searchsorted(left - lower[rows].sum() + slack, "right") - 1
            codes[row] = values.take(nearest(values, codes[row]).clip(first, last), mode="clip")
            left -= codes[row]

    def stir(self, codes: Floats, lower: Floats, upper: Floats, random: np.random.Generator) -> None:
        """Share out pairs of parts anew, until recipes that meet the total are spread evenly (Gibbs sampling)."""
        rows = [row for row in self.rows if upper[row] > lower[row]]
        for _ in range(_EXCHANGES_PER_PART * (len(rows) > 1)):
            order = random.permutation(rows).tolist()
            for one, other in zip(order, order[1:] + order[:1], strict=True):
                both = codes[one] + codes[other]
                low, high = np.maximum(lower[one], both - upper[other]), np.minimum(upper[one], both - lower[other])
                codes[one] = low + (high - low) * random.random(len(both))
                codes[other] = both - codes[one]


def read_totals(mixture: Mapping[tuple[str, ...], float] | None, factors: Factors) -> list[Total]:
    """From `{("a", "b", "c"): 100}`."""
    if not isinstance(mixture, Mapping | None):
        raise ValueError(f"mixture must map names to their total, such as {{('a', 'b', 'c'): 100}}, not {mixture!r}")
    totals: list[Total] = []
    for parts, value in (mixture or {}).items():
        names = as_names(parts)
        rows = tuple(map(factors.position, names))
        if len(set(rows)) < max(len(rows), 2) or factors.categorical[list(rows)].any():
            raise ValueError(f"a mixture needs two or more different numeric inputs, not {listed(names)}")
        if shared := [factors.names[row] for total in totals for row in total.rows if row in rows]:
            raise ValueError(f"{listed(shared)} cannot be part of two mixtures")
        totals.append(Total(rows, check_number(f"the total of {listed(names)}", value)))
    return totals
