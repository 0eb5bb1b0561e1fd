"""How people spell a number, a bound on one, and the lack of one."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from ..escaping import unescape

FAILED = re.compile(r"fail(ed|ure)?|broken?|error|aborted|crashed|lost|invalid", re.I)
# A spreadsheet's, in any language. Unlike other words for no value, it is never a level.
ERROR = re.compile(r"#(N/[AD]|NV|Н/Д|\D\S*[!?])")
MISSING = re.compile(
    r"n/?a|n\.a\.?|nan|null|none|n\.?[dm]\.?|[-–—−?.*/]+|#\D\S*|pending|tb[acd]|to ?do|running|missing"
    r"|no (data|reading|result|value)|k\. ?a\.|n\. ?[bv]\."
    rf"|not (yet )?(measured|run|done|tested|available)|{FAILED.pattern}",
    re.I,
)
# These only settle doubts; other units are recognised by where they stand.
UNIT = re.compile(r"%|\S+/\S+|[°º]\S*|[kcmµμunMG]?(m|s|g|N|Pa|Hz|A|V|W|J|l|mol)[²³]?|[mµμu]L|min|h|rpm|ppm|deg|bar|K")

OTHER_MARK = {".": ",", ",": "."}
# By decimal mark. Thousands may be set off by the other mark, a space or an apostrophe.
NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?"
    )
    for mark, other in OTHER_MARK.items()
}
_ANY_NUMBER = re.compile("|".join([r"-?\d+(?:\.\d+)?", *(form.pattern for form in NUMBER.values())]))
_PLAIN = {
    mark: str.maketrans(f"{mark}−", ".-", f"{other}'’ \t\n\u00a0\u2009\u202f") for mark, other in OTHER_MARK.items()
}


@dataclass(frozen=True)
class Unclear:
    """A cell with two readings, such as 1,234. It is neither a number nor text, so no model accepts it."""

    text: str
    problem: str

    def __str__(self) -> str:
        return self.text


def is_number(text: str) -> bool:
    """Under either decimal mark."""
    return bool(_ANY_NUMBER.fullmatch(text))


def number_of(text: str, mark: str) -> float:
    """An int where the text has no decimals."""
    digits = text.translate(_PLAIN[mark])
    return int(digits) if len(digits) < 19 and digits.lstrip("+-").isdecimal() else float(digits)


def evident_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of most numbers that can be read in only one way, if there are any."""
    votes = [bool(NUMBER[","].fullmatch(text)) - bool(NUMBER["."].fullmatch(text)) for text in texts]
    return None if not any(votes) else "," if sum(votes) > 0 else "."


def may_be_thousands(texts: list[str], mark: str) -> bool:
    """Whether numbers with two readings, as 1.071 has beside 431, lie closer together if `mark` sets off thousands."""

    def span(decimal: str) -> float:
        sizes = [size for text in texts if (size := abs(number_of(text, decimal)))]
        return max(sizes, default=1) / min(sizes, default=1)

    return mark in "".join(texts) and span(OTHER_MARK[mark]) * 1.001 < span(mark)


def tidy_text(text: str) -> str:
    return unicodedata.normalize("NFC", unescape(text.strip()))
