"""Numbers that carry a unit or a bound in their cell, as in 5 A, 12%, >1500 and 0:30:00."""

import re
from collections import Counter
from typing import NamedTuple

from .spelling import UNIT, is_number

_QUANTITY = re.compile(
    r"(?P<bound>[<>]=?|[≤≥])?\s*(?P<money>[$€£¥])?\s*(?P<number>[-+−]?[\d.,]*\d(?:[ '’\u00a0\u202f]\d{3}[\d.,]*)*"
    r"(?:[eE][-+−]?\d+)?)(?P<gap>\s*)(?P<unit>[^\d\s.,:;/+(\-−–]\S*(?: [CF])?|1/\S+)?"
)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_DURATION = re.compile(r"(\d+):([0-5]\d(?:\.\d+)?)(?::([0-5]\d(?:\.\d+)?))?")
_SECONDS_IN = {"hours": (3600, r"hh?|hrs?|hours?"), "minutes": (60, r"mins?|minutes?|ss"), "seconds": (1, r".*")}


class Quantity(NamedTuple):
    """Each part as it was typed. `evident` says that the unit is a known one, or stands apart from the number."""

    bound: str
    number: str
    unit: str
    evident: bool


def quantity_of(text: str) -> Quantity | None:
    text = text.translate(_FULL_WIDTH)
    if is_number(text):
        return Quantity("", text, "", False)
    if not (parts := _QUANTITY.fullmatch(text)) or not is_number(parts["number"]):
        return None
    unit = parts["money"] or re.sub(r"(?<=\w{3})s$| ", "", parts["unit"] or "")
    evident = bool(parts["money"] or parts["gap"] or UNIT.fullmatch(unit))
    return Quantity(parts["bound"] or "", parts["number"], unit, evident)


def unit_of(quantities: list[Quantity]) -> str | None:
    """The commonest unit of these distinct cells, "" for none, or None if they are labels: 1A and 1B, 304L and 316L."""
    counts = Counter(one.unit for one in quantities if one.unit)
    if not counts:
        return ""
    unit, count = counts.most_common(1)[0]
    evident = {one.unit for one in quantities if one.evident}
    measured = count > 1 or len(counts) == 1 or all(map(UNIT.fullmatch, counts))
    return unit if measured and evident >= set(counts) else None


def duration_unit(name: str) -> tuple[str, int]:
    """The unit of time that a column's name mentions, or else seconds, and the seconds in it."""
    words = re.findall(r"[^\W\d_]+", name.casefold()) or [""]
    return next(
        (unit, size) for unit, (size, form) in _SECONDS_IN.items() if any(re.fullmatch(form, word) for word in words)
    )


def seconds_of(text: str, name: str) -> float | None:
    """1:30 may be a ratio, so it is a duration only in a column whose name says of hours or of minutes."""
    if not (parts := _DURATION.fullmatch(text)):
        return None
    size = 3600 if parts[3] else duration_unit(name)[1]
    return None if size == 1 else size * int(parts[1]) + size // 60 * float(parts[2]) + float(parts[3] or 0)
