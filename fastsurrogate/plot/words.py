"""Settings and predictions as short text."""

import math
from collections.abc import Sequence
from typing import Any

from ..models.base import Model

# A setting needs enough to be repeated.
_SETTING_DIGITS, _RESPONSE_DIGITS = 4, 3


class Words:
    """Rounds each quantity to a few digits of its range in the runs, so that a large offset hides nothing.

    `ranges` has the least and the largest value of each numeric input and response.
    """

    def __init__(self, models: Sequence[Model]) -> None:
        self._responses = {name for model in models for name in model.responses_}
        self._categorical = {name for model in models for name in model.levels_}
        self.ranges = {
            name: (float(values.min()), float(values.max()))
            for model, runs in ((model, model._training) for model in models)
            for name, values in zip(model.inputs_ + model.responses_, [*runs.codes, *runs.measured], strict=True)
            if name not in self._categorical
        }

    def value(self, name: str, value: Any) -> str:
        if name in self._categorical:
            return str(value)
        low, high = self.ranges.get(name, (0.0, 0.0))
        return rounded(value, _RESPONSE_DIGITS if name in self._responses else _SETTING_DIGITS, high - low)


def rounded(value: float, digits: int, span: float = 0.0) -> str:
    """`digits` significant digits, and more if `span` is a smaller order of magnitude."""
    if value == 0 or not math.isfinite(value):
        return "0" if value == 0 else "–"
    if 0 < span < abs(value):
        digits += max(math.floor(math.log10(abs(value))) - math.floor(math.log10(span)), 0)
    short = float(f"{value:.{digits}g}")
    return f"{short:.15g}" if abs(short) < 1e7 or digits > 6 else f"{short:.{digits}g}"


def in_a_sentence(parts: Sequence[Any]) -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, parts)
    return f"{', '.join(others)} and {last}" if others else last
