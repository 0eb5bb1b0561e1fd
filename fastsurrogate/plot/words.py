"""Settings and predictions as short text. Figures and the summary of findings both round here."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..models.base import Model

# A setting needs enough to be repeated.
_SETTING_DIGITS, _RESPONSE_DIGITS, _READING_DIGITS = 4, 3, 5
_NEGLIGIBLE = 1e-4


class Words:
    """Rounds each quantity to a few digits of its range in the runs, so that a large offset hides nothing."""

    def __init__(self, models: Sequence["Model"]) -> None:
        import numpy as np  # The command line's help loads this module.

        self._responses = {name for model in models for name in model.responses_}
        self._in_logs = {name for model in models for name, scale in model.transforms_.items() if scale == "log"}
        self._categorical = {name for model in models for name in model.levels_}
        self._passes = {name: word for model in models for name, word in model._training.pass_fail.items()}
        self._spans = {
            name: float(np.nanmax(values) - np.nanmin(values))
            for model, runs in ((model, model._training) for model in models)
            for name, values in zip(model.inputs_ + model.responses_, [*runs.codes, *runs.measured], strict=True)
        }

    def quantity(self, name: str) -> str:
        """What a prediction of this response is."""
        return f"chance that {name} is {self._passes[name]}" if name in self._passes else name

    def value(self, name: str, value: object) -> str:
        if name in self._categorical or not isinstance(value, float):
            return str(value)
        if name in self._passes:
            return chance(value)
        span = self._spans.get(name, 0.0)
        if name in self._responses:
            # Near an end of its range a prediction may be 1e-35, which only a scale of logs would tell from 0.
            value = 0.0 if abs(value) < _NEGLIGIBLE * span and name not in self._in_logs else value
            return rounded(value, _RESPONSE_DIGITS, span, padded=True)
        return rounded(value, _SETTING_DIGITS, span)

    def interval(self, name: str, low: float, high: float) -> str:
        return "" if math.isnan(low) else f"{self.value(name, low)} to {self.value(name, high)}"

    def reading(self, name: str, value: float) -> str:
        """With digits enough to be found again in the table of runs."""
        if name in self._passes:
            return {1.0: self._passes[name], 0.0: "fail"}.get(value) or chance(value)
        return rounded(value, _READING_DIGITS, self._spans.get(name, 0.0))


def rounded(value: float, digits: int, span: float = 0.0, padded: bool = False) -> str:
    """`digits` significant digits, and more if `span` is a smaller order of magnitude. `padded` keeps last zeros."""
    if value == 0 or not math.isfinite(value):
        return "0" if value == 0 else "–"
    if 0 < span < abs(value):
        digits += max(math.floor(math.log10(abs(value))) - math.floor(math.log10(span)), 0)
    short = float(f"{value:.{digits}g}")
    if padded and "e" not in (text := f"{short:#.{digits}g}"):
        return text.removesuffix(".")
    return f"{short:.15g}" if abs(short) < 1e7 or digits > 6 else f"{short:.{digits}g}"


def chance(probability: float) -> str:
    """In whole percent, rounded down, and never a certainty."""
    if math.isnan(probability):
        return "–"
    return ">99%" if probability > 0.99 else "<1%" if probability < 0.01 else f"{math.floor(100 * probability + 1e-9)}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def in_a_sentence(parts: Sequence[object]) -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, parts)
    return f"{', '.join(others)} and {last}" if others else last
