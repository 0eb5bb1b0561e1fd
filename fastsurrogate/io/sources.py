"""A text file as a stream of text."""

import io
from pathlib import Path

from ..notices import Notice, announce

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# A table has too little text to choose among all code pages: a lone µ or € would pass for a letter of some script.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "cp1251", "gb18030", "cp932")


def opened(path: Path, encoding: str | None) -> io.TextIOWrapper:
    """The text, with every line end as "\\n"."""
    raw = path.read_bytes()
    try:
        return io.TextIOWrapper(io.BytesIO(raw), encoding or ("utf-8" if raw.isascii() else _detected(raw, path)))
    except LookupError:
        raise ValueError(f"there is no encoding named {encoding!r}; try utf-8, cp1252, cp1251, gbk or sjis") from None


def _detected(raw: bytes, path: Path) -> str:
    import chardet

    encoding = chardet.detect(raw, max_bytes=len(raw), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise ValueError("this is not text in a known encoding; state its encoding, or save it as CSV UTF-8 or .xlsx")
    if not encoding.lower().startswith("utf"):
        text = f"{path.name} is not in Unicode, and is read as {encoding}. If names look wrong, state its encoding."
        announce(Notice("guessed-encoding", text))
    return encoding
