"""A text file as a stream of text."""

import io
import re
from pathlib import Path

from ...notices import Notice, announce

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# A table has too little text to choose among all code pages: a lone µ or € would pass for a letter of some script.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "cp1251", "gb18030", "cp932")
# Numbers would drown its few words, and control characters would pass for binary data.
_NOT_WORDS = bytes(range(3, 32)) + b"0123456789.;"
_TO_COMMAS = bytes.maketrans(_NOT_WORDS, b"," * len(_NOT_WORDS))
_GAP, _SCORED_BYTES = re.compile(rb"(?<=[^\0]{3})[\0-\2,]+"), 1 << 16


def opened(path: Path, encoding: str | None) -> io.TextIOWrapper:
    """The text, with every line end as "\\n"."""
    raw = path.read_bytes()
    try:
        return io.TextIOWrapper(io.BytesIO(raw), encoding or ("utf-8" if raw.isascii() else _detected(raw, path)))
    except LookupError:
        raise ValueError(f"there is no encoding named {encoding!r}; try utf-8, cp1252, cp1251, gbk or sjis") from None


def _detected(raw: bytes, path: Path) -> str:
    import chardet

    plain = raw.translate(_TO_COMMAS)
    # Each gap stays odd or even in length, as UTF-16 needs.
    words = _GAP.sub(lambda gap: b"," * (2 - len(gap[0]) % 2), plain[:_SCORED_BYTES]) + plain[_SCORED_BYTES:]
    encoding = chardet.detect(words, max_bytes=len(words), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise ValueError("this is not text in a known encoding; use encoding= or --encoding, or save it as CSV UTF-8")
    if not encoding.lower().startswith("utf"):
        text = f"{path.name} is not in Unicode, and is read as {encoding}."
        announce(Notice("guessed-encoding", f"{text} If names look wrong, use encoding= or --encoding."))
    return encoding
