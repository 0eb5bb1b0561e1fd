"""What the cells of a column mean: numbers, truth values, or levels however they were spelled."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..._arrays import Bools, Ints
from ..._settings import listed
from ...data.columns import level_key
from ...data.readings import OUTCOMES
from ...notices import Notice
from .quantities import Quantity, duration_unit, quantity_of, seconds_of, unit_of
from .spelling import ERROR, FAILED, MISSING, NUMBER, OTHER_MARK, Unclear, evident_mark, is_number, number_of, tidy_text

Value = float | bool | str | Unclear
Cells: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray
_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Conventions:
    """How a file's cells are to be read. `decimal` is its mark, `stated` by the user or else inferred.

    `missing` has further words for no value. `categorical` has the `level_key`s of columns in which 1.1 and 1.10 are
    two levels. `doubtful` names those in which the file's own mark may set off thousands.
    """

    decimal: str = "."
    stated: bool = False
    missing: Collection[str] = ()
    categorical: Collection[str] = ()
    merge_levels: bool = True
    doubtful: Collection[str] = ()


class ColumnNotice(Notice):
    """It is of no interest to whoever does not use that `column`."""

    column: str


class Column(NamedTuple):
    """`faulty` marks the cells that are empty or stray, and `failed` those that say that the run failed."""

    values: Cells
    faulty: Bools
    failed: Bools
    notices: list[Notice]


def interpreted(column: pd.Series, name: str, conventions: Conventions) -> Column:
    """The values of a column that holds text, and from a workbook perhaps numbers too.

    Stray text among numbers is kept as it is, so that the column is refused where it is used and nowhere else.
    """
    which, distinct = factorized(column)
    cells = _Distinct(name, list(distinct), np.bincount(which + 1, minlength=len(distinct) + 1)[1:], conventions)
    values = cells.values()
    failed = [value != value and bool(FAILED.fullmatch(text)) for value, text in zip(values, cells.texts, strict=True)]
    if (which < 0).any():
        values, failed = [*values, np.nan], [*failed, False]
    if isinstance(column.dtype, pd.StringDtype) and values == cells.cells:
        nowhere = np.zeros(len(which), dtype=bool)
        return Column(column.values, nowhere, nowhere, cells.notices)
    typed = pd.Series(values)
    is_mixed = typed.dtype == object
    faulty = np.array([one != one or (is_mixed and isinstance(one, str | Unclear)) for one in values], dtype=bool)
    return Column(typed.values.take(which), faulty[which], np.array(failed, dtype=bool)[which], cells.notices)


def factorized(column: pd.Series) -> tuple[Ints, Collection[object]]:
    """Each cell's place among the distinct values, or −1 if it is empty, and those values."""
    return pd.factorize(np.asarray(column.array) if isinstance(column.dtype, pd.StringDtype) else column)


class _Distinct:
    """A column's distinct cells, and how often each occurs."""

    def __init__(self, name: str, cells: list[object], counts: Ints, conventions: Conventions) -> None:
        self.name, self.cells, self.counts, self.conventions = name, cells, counts, conventions
        texts = (str(cell).strip() for cell in cells)
        self.texts = ["" if text.casefold() in conventions.missing else text for text in texts]
        self.notices: list[Notice] = []

    def values(self) -> list[Value]:
        present = np.array([bool(text) and not MISSING.fullmatch(text) for text in self.texts], dtype=bool)
        words = [text.casefold() for text, filled in zip(self.texts, present, strict=True) if filled]
        if words and all(word in _TRUTH for word in words):
            return [_TRUTH.get(text.casefold(), np.nan) for text in self.texts]
        if words and all(seconds_of(word, self.name) is not None for word in words):
            return self._durations()
        quantities = [quantity_of(text) for text in self.texts]
        if (unit := unit_of([one for one in quantities if one])) is None:
            quantities = [None if one and one.unit else one for one in quantities]
        numeric = np.array([one is not None for one in quantities], dtype=bool)
        if numeric.any() and 2 * self.counts[numeric].sum() >= self.counts[present].sum():
            if level_key(self.name) in self.conventions.categorical and (labels := self._labels()):
                return labels
            return self._numbers(quantities, unit or "")
        if all(word in OUTCOMES for word in words) and (words or len(set(self.texts) - {""}) < 3):
            # Among passes, "failed" is a result. With no result at all, every word says that there is none yet.
            kept = [bool(words) and text.casefold() in OUTCOMES for text in self.texts]
            return self._levels([text if keep else "" for text, keep in zip(self.texts, kept, strict=True)], False)
        return self._levels(["" if ERROR.fullmatch(text) else text for text in self.texts], True)

    def _tell(self, code: str, text: str, warns: bool = False) -> None:
        notice = ColumnNotice(code, text, warns)
        notice.column = self.name
        self.notices.append(notice)

    def _durations(self) -> list[Value]:
        unit, size = duration_unit(self.name)
        self._tell("durations", f"The durations in {self.name!r} are read as {unit}.")
        seconds = (seconds_of(text, self.name) for text in self.texts)
        return [np.nan if one is None else one / size for one in seconds]

    def _labels(self) -> list[Value] | None:
        """Numbers as levels in their own spelling, if that says more than their values do."""
        labels = [re.sub(r"[.,]0*$", "", text) for text in self.texts if text]
        values = {number_of(text, self.conventions.decimal) if is_number(text) else None for text in labels}
        return self._levels(self.texts, True) if None in values or len(values) < len(set(labels)) else None

    def _numbers(self, quantities: list[Quantity | None], unit: str) -> list[Value]:
        conventions = self.conventions
        own = evident_mark(
            one.number for one, cell in zip(quantities, self.cells, strict=True) if one and type(cell) is str
        )
        mark = conventions.decimal if conventions.stated else own or conventions.decimal
        # Another column's habits are too little to multiply this one by a thousand.
        unsettled = "" if conventions.stated or own else ".," if self.name in conventions.doubtful else OTHER_MARK[mark]

        def value(cell: object, text: str, quantity: Quantity | None) -> Value:
            if isinstance(cell, int | float):
                return cell if text else np.nan
            if quantity is None:
                return np.nan if not text or MISSING.fullmatch(text) else tidy_text(text)
            if quantity.unit not in ("", unit):
                return Unclear(text, f"{text!r} is in another unit than the column's {unit!r}; write all in one unit")
            if not NUMBER[mark].fullmatch(quantity.number) or set(unsettled) & set(quantity.number):
                remedy = "write all numbers alike, or state the mark with decimal= or --decimal"
                return Unclear(text, f"the mark in {text!r} may be a decimal one or set off thousands; {remedy}")
            number = number_of(quantity.number, mark)
            return f"{quantity.bound}{number}" if quantity.bound else number

        if unit:
            self._tell("units-in-cells", f"The cells of {self.name!r} are read as numbers, in {unit}.")
        return list(map(value, self.cells, self.texts, quantities))

    def _levels(self, texts: list[str], warns: bool) -> list[Value]:
        """Each text in the commonest spelling of its level."""
        keys = tidied = [tidy_text(text) for text in texts]
        if self.conventions.merge_levels:
            keys = [level_key(unicodedata.normalize("NFKC", text)).removesuffix(".") or text for text in tidied]
        spellings = {"": ""}
        for position in np.argsort(-self.counts, kind="stable").tolist():
            spellings.setdefault(keys[position], tidied[position])
        if merged := {text: spellings[key] for text, key in zip(tidied, keys, strict=True) if spellings[key] != text}:
            text = f"In {self.name!r}, {listed(merged, 5)} is read as {listed(dict.fromkeys(merged.values()), 5)}."
            self._tell("merged-levels", f"{text} If they differ, use merge_levels=False or --no-merge-levels.", warns)
        if garbled := [text for text in tidied if text and unicodedata.category(text[0]) == "Mn"]:
            text = f"{self.name!r} holds {garbled[0]!a}, which is no word. Use encoding= or --encoding, such as gbk."
            self._tell("garbled-text", text, warns=True)
        return [spellings[key] or np.nan for key in keys]
