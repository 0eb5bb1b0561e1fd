"""Run sheets on their way to a file: a new one, or the end of the table of runs. No reading is ever replaced."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import fastsurrogate as fs
from fastsurrogate.notices import collecting
from fastsurrogate.plot.words import counted

from ..parsing import options
from ..parsing.arguments import matching
from .checks import is_own_file
from .terminal import tell

if TYPE_CHECKING:
    import pandas as pd

RUN = "run"


def check_no_results(out: Path | None, planned: Collection[str]) -> None:
    """A run sheet may replace only an untouched one: a table with nothing in it but the `planned` columns."""
    from fastsurrogate.io.reading import pieces_as_typed

    if out is None or not is_own_file(out) or not out.expanduser().stat().st_size:
        return
    remedy = "choose another file, or delete this one"
    try:
        with collecting() as left_out:
            fs.read_table(out)
            filled = [name for _, typed in pieces_as_typed(out) for name, cells in typed.items() if cells.notna().any()]
    except ValueError:
        raise ValueError(f"--out {out} is not a run sheet, and what it holds would be lost; {remedy}") from None
    if results := [name for name in filled if name not in (RUN, *planned)]:
        raise ValueError(f"--out {out} has results in the column {results[0]!r}, which would be lost; {remedy}")
    if left_out or not filled:
        raise ValueError(f"--out {out} holds something other than a run sheet, which would be lost; {remedy}")


def numbered(sheet: pd.DataFrame, earlier: pd.DataFrame | None) -> pd.DataFrame:
    """With the runs' numbers in front, which go on from those of the `earlier` runs."""
    if matching(RUN, list(sheet.columns)) is not None:
        return sheet
    name, last = RUN, 0
    if earlier is not None:
        name = matching(RUN, list(earlier.columns)) or RUN
        if name in earlier and earlier[name].dtype.kind not in "iuf":
            return sheet
        last = int(earlier[name].max()) if name in earlier and earlier[name].notna().any() else len(earlier)
    sheet = sheet.copy()
    sheet.insert(0, name, range(last + 1, last + 1 + len(sheet)))
    return sheet


def append(sheet: pd.DataFrame, path: Path, reading: options.Reading) -> None:
    from fastsurrogate.io.appending import append_rows

    keywords = reading.keywords()
    append_rows(sheet, path, keywords["sheet"], keywords["decimal"], keywords["encoding"])
    tell(f"Added {counted(len(sheet), 'run')} to the end of {path}. Fill in their readings there.")
