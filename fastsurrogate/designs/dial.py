"""Settings that a person can dial in: round numbers, where the user gave a range with no step."""

import math
from collections.abc import Callable

import numpy as np

from .._arrays import Floats
from ..space.bounds import nearest
from ..space.space import Space

# Digits of a range that a setting keeps; the rest is the rounding of sums.
_DIGITS = 9
# Steps are too coarse for a region if rounding takes more than this share of its settings out of it.
_MOST_LOST = 0.2
_MOST_REFINEMENTS = 4


def round_values(low: float, high: float, divisions: int) -> Floats:
    """The ends, and between them the multiples of the largest round step that makes so many divisions."""
    places = -math.floor(math.log10((high - low) / divisions) + 1e-9)
    step = max(k for k in (1, 2, 5) if k * 10.0**-places <= (high - low) / divisions * (1 + 1e-9)) * 10.0**-places
    inner = (np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step).round(places) + 0.0
    return np.concatenate([[low], inner[(inner > low + step / 4) & (inner < high - step / 4)], [high]])


def three_values(space: Space, row: int) -> Floats:
    """An input's least, middle and greatest setting."""
    low, high = space.lower[row], space.upper[row]
    return _tidied(space, row, np.array([low, (low + high) / 2, high]))


class Dial:
    """The values that each input is set to, over the part of its range that an allowed `sample` (d, m) reaches."""

    def __init__(self, space: Space, sample: Floats) -> None:
        self._space, self._low, self._high = space, space.lower, space.upper
        if space.limits or space.totals:
            margin = np.ptp(sample, axis=1)  # A sample falls short of sharp corners.
            self._low = np.maximum(space.lower, sample.min(axis=1) - margin)
            self._high = np.minimum(space.upper, sample.max(axis=1) + margin)

    def values(self, row: int, divisions: int) -> Floats:
        """Ascending, with about so many divisions. Listed values are thinned only if they are far more."""
        space, low, high = self._space, self._low[row], self._high[row]
        choices = space.choices.get(row)
        if choices is not None and (len(choices) <= 2 * divisions + 1 or space.factors.categorical[row]):
            return choices
        if choices is None and (domain := space.domains[space.names[row]]).log:
            digits = max(3, len(str(divisions)))
            return np.unique(np.clip([float(f"{x:.{digits}g}") for x in domain.axis(2 * divisions)], low, high))
        values = round_values(low, high, divisions) if low < high else np.array([low])
        # Where the sample's reach stands in for an end, that is no round number.
        values = values[int(low > space.lower[row]) : len(values) - int(high < space.upper[row])]
        values = np.union1d(values, three_values(space, row))
        return values if choices is None else np.unique(choices[nearest(choices, values)])

    def rounded(
        self, codes: Floats, divisions: int, suffice: Callable[[Floats], bool] = lambda codes: True
    ) -> tuple[Floats, int]:
        """The allowed settings that stay so when rounded, and the divisions that it takes for them to `suffice`."""
        space = self._space
        for _ in range(_MOST_REFINEMENTS):
            batch = np.empty((len(space.rows), codes.shape[1]))
            batch[: len(codes)] = codes
            for row in set(space.free) - set(space.choices):
                values = self.values(row, divisions)
                batch[row] = values[nearest(values, codes[row])]
            space.follow(batch)
            rounded = tidy(space, batch[: len(codes)])
            allowed = space.contains(batch[: len(codes)]) & space.contains(rounded)
            if allowed.mean() > 1 - _MOST_LOST and suffice(rounded[:, allowed]):
                return rounded[:, allowed], divisions
            divisions *= 10
        return codes, divisions // 10


def tidy(space: Space, codes: Floats) -> Floats:
    """On the listed values, and elsewhere without stray digits such as those of 0.1 + 0.2."""
    return np.array([_tidied(space, row, values) for row, values in enumerate(codes)])


def _tidied(space: Space, row: int, values: Floats) -> Floats:
    if row in space.choices:
        return space.choices[row][nearest(space.choices[row], values)]
    if space.domains[space.names[row]].log:
        return values
    low, high = space.lower[row], space.upper[row]
    short = values.round(_DIGITS - math.floor(math.log10(high - low or 1))) + 0.0
    return np.where((values == low) | (values == high), values, short.clip(low, high))
