"""What a response can be: as the user says, or as its name and readings suggest."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ..._arrays import Floats
from ..._settings import check_number

Range: TypeAlias = tuple[float, float]
_OneRange: TypeAlias = str | Sequence[float | None] | None
RangeChoice: TypeAlias = _OneRange | Mapping[str, _OneRange]

UNBOUNDED: Range = (-math.inf, math.inf)

_PERCENT = re.compile(r"[%％]|percent|per cent|\bpct\b|\bperc\b")
_SHARE = re.compile(
    r"\b(yields?|yld|conversion|conv|purity|selectivity|recovery|recovered|removal|efficiency|viability|survival|"
    r"porosity|share|fraction|frac|proportion|probability|prob|accuracy|ee)\b"
)
# A yield strength is no share, and nor is a yield with a unit.
_NO_SHARE = re.compile(r"strength|stress|\bload|\bpoint|/|\b(per|[mk]?g|[mkg]pa|[kp]si|tons?|tonnes|ml)\b")
# A share may be read this far past an end, as a part of the whole, and in at most this part of the rows.
_OVERSHOOT, _MOST_BEYOND = 0.1, 0.4
# Readings that gather and stop this near 100 or 1 are taken to end there. On an arbitrary scale, few do by chance.
_NEAR, _PLATEAU = 0.05, 0.2


def checked_range(argument: str, given: object) -> Range:
    """`(low, high)` with None for an open end, or None, as two numbers."""
    if given is None:
        return UNBOUNDED
    if isinstance(given, str) or not isinstance(given, Sequence | np.ndarray) or len(given) != 2:
        raise ValueError(f"{argument} must be 'auto', None or (low, high), not {given!r}")
    low, high = (
        open_end if end in (None, open_end) else check_number(f"an end of {argument}", end)
        for end, open_end in zip(given, UNBOUNDED, strict=True)
    )
    if low >= high:
        raise ValueError(f"{argument} must rise from low to high, not be {given!r}")
    return low, high


def check_readings_within(name: str, y: Floats, low: float, high: float) -> None:
    """A few may stray beyond a range, but most mean that it is wrong, as one in other units would be."""
    if 2 * np.count_nonzero((y < low) | (y > high)) > len(y):
        raise ValueError(
            f"response_range says that {name!r} is {in_words(low, high)}, "
            f"but it was measured from {y.min():g} to {y.max():g}"
        )


def assumed_range(name: str, y: Floats, is_share: bool = False) -> Range:
    """A share is from 0 to its whole, and anything else that was never negative cannot be."""
    least, most = float(y.min()), float(y.max())
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name).lower()
    percent = bool(_PERCENT.search(words))
    whole = 1.0 if most <= 1 + _OVERSHOOT and not percent else 100.0
    if is_share or percent or (_SHARE.search(words) and not _NO_SHARE.search(words)):
        near = -_OVERSHOOT * min(whole, most) <= least and most <= (1 + _OVERSHOOT) * whole
        if near and (is_share or np.mean(y > whole) <= _MOST_BEYOND) and np.mean(y < 0) <= _MOST_BEYOND:
            return 0.0, whole
    return UNBOUNDED if least < 0 else (0.0, whole if _levels_off(y, whole) else math.inf)


def _levels_off(y: Floats, whole: float) -> bool:
    """Whether readings stop at the whole and gather there, or for a percentage near 0."""
    if abs(y.max() - whole) > _NEAR * whole:
        return False
    at_top = np.count_nonzero(y >= (1 - _NEAR) * whole)
    if y.max() > whole:  # Then it takes a plateau at the top of a wide range, whose noise carries readings over.
        is_plateau = at_top >= max(4, _PLATEAU * len(y)) and 2 * y.min() < whole
        return bool(is_plateau and np.median(y[y >= (1 - _NEAR) * whole]) <= (1 + _NEAR / 5) * whole)
    at_bottom = np.count_nonzero(y <= _NEAR * whole) if whole > 1 else 0
    return bool(at_top + at_bottom >= max(2, _PLATEAU / 2 * len(y)))


def in_words(low: float, high: float) -> str:
    if math.isfinite(high - low):
        return f"from {low:g} to {high:g}"
    return f"at least {low:g}" if math.isfinite(low) else f"at most {high:g}"
