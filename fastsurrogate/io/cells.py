"""What the cells of a column mean: numbers under either decimal mark, or levels however they were spelled."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Bools, Ints
from ..data.columns import level_key
from .escaping import unescape

MISSING = re.compile(r"n/?a|n\.a\.|nan|null|n\.?d\.?|[-–—?.]+|#\S+", re.I)

_OTHER_MARK = {".": ",", ",": "."}
# By decimal mark. Thousands may be set off by the other mark, a space or an apostrophe.
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_PLAIN = {
    mark: str.maketrans(f"{mark}−", ".-", f"{other}'’ \t\n\u00a0\u2009\u202f") for mark, other in _OTHER_MARK.items()
}
_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Unclear:
    """A cell such as 1,234, or 4,2 among points. It is neither a number nor text, so no model accepts it."""

    text: str

    def __str__(self) -> str:
        return self.text

    @property
    def problem(self) -> str:
        return (
            f"the mark in {self.text!r} may be a decimal one or set off thousands; "
            "write all numbers alike, or state the decimal mark"
        )


def is_number(text: str) -> bool:
    """Under either decimal mark."""
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def evident_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of most numbers that can be read in only one way, if there are any."""
    votes = [bool(_NUMBER[","].fullmatch(text)) - bool(_NUMBER["."].fullmatch(text)) for text in texts]
    return None if not any(votes) else "," if sum(votes) > 0 else "."


def tidy_text(text: str) -> str:
    return unicodedata.normalize("NFC", unescape(text.strip()))


def interpreted(column: pd.Series, decimal: str, stated: bool) -> tuple[Any, Bools]:
    """The values of a column that holds text, and which of them are empty or stray.

    `decimal` is the file's mark, `stated` by the user or else inferred.
    Stray text among numbers is kept as it is, so that the column is refused where it is used and nowhere else.
    """
    which, distinct = factorized(column)
    texts = [str(cell).strip() for cell in distinct]
    counts = np.bincount(which + 1, minlength=len(texts) + 1)[1:]
    numeric = np.array([is_number(text) for text in texts], dtype=bool)
    others = [text for text, number in zip(texts, numeric, strict=True) if text and not number]
    values: list[Any]
    if numeric.any() and 2 * counts[numeric].sum() >= counts.sum():
        values = _numbers(texts, decimal, stated)
    elif numeric.any() and all(map(MISSING.fullmatch, others)):
        values = _numbers([text if is_number(text) else "" for text in texts], decimal, stated)
    elif not numeric.any() and all(text.lower() in _TRUTH for text in others):
        values = [_TRUTH.get(text.lower(), np.nan) for text in texts]
    else:
        values = _levels(texts, counts)
    if (which < 0).any():
        values.append(np.nan)
    typed = pd.Series(values)
    faulty = typed.isna().to_numpy()
    if typed.dtype == object:
        faulty = faulty | np.array([isinstance(value, str | Unclear) for value in values], dtype=bool)
    return typed.array.take(which), faulty[which]


def factorized(column: pd.Series) -> tuple[Ints, Any]:
    """Each cell's place among the distinct values, or −1 if it is empty, and those values."""
    return pd.factorize(np.asarray(column.array) if isinstance(column.dtype, pd.StringDtype) else column)


def _numbers(texts: list[str], decimal: str, stated: bool) -> list[Any]:
    own = evident_mark(texts)
    mark = decimal if stated else own or decimal
    pattern, other, plain = _NUMBER[mark], _OTHER_MARK[mark], _PLAIN[mark]
    # Another column's habits are too little to multiply this one by a thousand.
    settled = stated or own is not None

    def value(text: str) -> Any:
        if not pattern.fullmatch(text):
            return Unclear(text) if _NUMBER[other].fullmatch(text) else tidy_text(text) or np.nan
        if other in text and not settled:
            return Unclear(text)
        digits = text.translate(plain)
        return int(digits) if len(digits) < 19 and digits.lstrip("+-").isdecimal() else float(digits)

    return [value(text) for text in texts]


def _levels(texts: list[str], counts: np.ndarray) -> list[Any]:
    """Each text in the commonest spelling of its level."""
    tidied = [tidy_text(text) for text in texts]
    keys = [level_key(unicodedata.normalize("NFKC", text)).removesuffix(".") or text for text in tidied]
    spellings: dict[str, Any] = {"": np.nan}
    for position in np.argsort(-counts, kind="stable").tolist():
        spellings.setdefault(keys[position], tidied[position])
    return [spellings[key] for key in keys]
