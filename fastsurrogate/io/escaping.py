"""The apostrophe that keeps a cell's text from being taken as a formula, a number or a date."""

import re

# Apostrophes in front count too, so that text which starts with one comes back whole.
_MISTAKEN = re.compile(r"'*\s*(?:[=+\-@].+|[.,]?\d[\d\s.,:/%e+-]*|true|false|inf|infinity|nan)", re.I | re.S)

_FORMULA = re.compile(r"\s*(?![-+][\d.]+(?:[eE][-+]?\d+)?\s*$)[=+\-@].", re.S)


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def escape(text: str) -> str:
    return f"'{text}" if _MISTAKEN.fullmatch(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _MISTAKEN.fullmatch(text) else text
