"""Limits such as "Ra <= 8" or "a + b <= 10", parsed once and never evaluated as code."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from .._settings import listed
from .formulas import unknown_names, words_in

MAX_LIMIT_LENGTH = 1000

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_SIGN = r" *(<=|>=|<|>) *"
# A name is whatever is left between the comparisons, so it needs no quoting. Each form lists what it captures.
_FORMS = {
    "name sign number": re.compile(rf"(.*\S){_SIGN}{_NUMBER}"),
    "bound turned name sign number": re.compile(rf"{_NUMBER}{_SIGN}(.*\S){_SIGN}{_NUMBER}"),
    "bound turned name": re.compile(rf"{_NUMBER}{_SIGN}(.*\S)"),
}
_BETWEEN_FORMULAS = re.compile(rf"([^<>=]*[^<>= ]){_SIGN}([^<>=]+)")
_TYPOGRAPHY = str.maketrans({"≤": "<=", "≥": ">=", "−": "-"})


@dataclass(frozen=True)
class Limit:
    """`value` is the "lower" or the "upper" end of what `name` may be, and itself is allowed unless `strict`.

    A number within `slack` of the value counts as equal to it.
    """

    name: str
    sense: Literal["lower", "upper"]
    value: float
    strict: bool = False
    slack: float = 0.0

    @property
    def sign(self) -> float:
        """The direction in which a value breaks the limit."""
        return 1.0 if self.sense == "upper" else -1.0

    @property
    def last(self) -> float:
        """The last number that is allowed."""
        if self.strict:
            return math.nextafter(self.value - self.sign * self.slack, -self.sign * math.inf)
        return self.value + self.sign * self.slack

    def __str__(self) -> str:
        return f"{self.name} {'<' if self.sense == 'upper' else '>'}{'' if self.strict else '='} {self.value:.15g}"


def parse_limit(text: str, known: list[str]) -> list[Limit]:
    """One limit from "Ra <= 8" or "8 >= Ra", and two from "4 <= Ra <= 8".

    Its name is one of the `known` names, or else a formula over them. "a <= b" limits the formula "a - b".
    """
    if len(text) > MAX_LIMIT_LENGTH:
        raise ValueError(f"a limit has {len(text):,} characters; the most is {MAX_LIMIT_LENGTH:,}")
    matches = {fields: form.fullmatch(_plain(text)) for fields, form in _FORMS.items()}
    readings = [dict(zip(fields.split(), match.groups(), strict=True)) for fields, match in matches.items() if match]
    named = [parts | {"name": name} for parts in readings if (name := known_name(parts["name"], known))]
    formulas = [
        one for one in readings if not set(one["name"].replace("==", "")) & set("<>=") and words_in(one["name"])
    ]
    if not readings and (match := _BETWEEN_FORMULAS.fullmatch(_plain(text))):
        left, sign, right = match.groups()
        if words_in(left) and set(words_in(right)) & set(known) and left != right:
            name = f"{left} - {right}" if right in known else f"{left} - ({right})"
            formulas.append({"name": name, "sign": sign, "number": "0"})
    for parts in (named + formulas)[:1]:
        if not named and (unknown := unknown_names(parts["name"], known)):
            raise ValueError(
                f"the limit {text!r} names {unknown[0]!r}, which is none of {listed(known)}; "
                "in a formula, put a name with spaces or signs in `backticks`"
            )
        sides = [(parts.get("turned"), ">", parts.get("bound")), (parts.get("sign"), "<", parts.get("number"))]
        limits = [
            Limit(parts["name"], "upper" if sign[0] == upper else "lower", float(number), "=" not in sign)
            for sign, upper, number in sides
            if sign and number
        ]
        if len({limit.sense for limit in limits}) == len(limits) and all(math.isfinite(one.value) for one in limits):
            return limits
    hint = "; for one value, use a target, or fix an input with bounds" * ("=" in text and not set(text) & set("<>"))
    raise ValueError(f"cannot read the limit {text!r}; write it like 'Ra <= 8', '4 <= Ra <= 8' or 'a + b > 1'{hint}")


def known_name(text: str, known: list[str]) -> str | None:
    """The one name that `text` spells, with or without backticks."""
    if text in known:
        return text
    spellings = {_plain(text), _plain(text.removeprefix("`").removesuffix("`"))}
    matches = [name for name in known if _plain(name) in spellings]
    return matches[0] if len(matches) == 1 else None


def _plain(text: str) -> str:
    return " ".join(text.translate(_TYPOGRAPHY).split())
