"""Settings and predictions as short text."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..models.model import Model

# Of an input's range, so that a setting can be repeated, and of anything else's.
_INPUT_DIGITS, _OTHER_DIGITS = 4, 3


class Words:
    """Rounds each quantity to a few digits of its range in the runs, so that a large offset hides nothing."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._spans: dict[str, float] = {}
        self._inputs = {name for model in models for name in model.inputs_}
        self._categorical = {name for model in models for name in model.levels_}
        for training in (model.training_ for model in models):
            spans = [*np.ptp(training.codes, axis=1), *np.ptp(training.measured, axis=1)]
            self._spans |= zip(training.factors.names + training.responses, spans, strict=True)

    def value(self, name: str, value: Any) -> str:
        if name in self._categorical:
            return str(value)
        digits = _INPUT_DIGITS if name in self._inputs or name not in self._spans else _OTHER_DIGITS
        return rounded(value, digits, self._spans.get(name, 0.0))


def rounded(value: float, digits: int, span: float = 0.0) -> str:
    """`digits` significant digits, and more if `span` is a smaller order of magnitude."""
    if value == 0 or not math.isfinite(value):
        return "0" if value == 0 else "–"
    if 0 < span < abs(value):
        digits += max(math.floor(math.log10(abs(value))) - math.floor(math.log10(span)) - 1, 0)
    short = float(f"{value:.{digits}g}")
    return f"{short:.15g}" if abs(short) < 1e7 or digits > 6 else f"{short:.{digits}g}"


def in_a_sentence(parts: Sequence[Any]) -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, parts)
    return f"{', '.join(others)} and {last}" if others else last
