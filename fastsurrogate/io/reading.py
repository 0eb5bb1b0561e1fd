"""Tables as people save them."""

import io
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from .._parallel import parallel_map
from .._settings import check_choice
from ..data.columns import RUN_INDEX
from .cells import interpreted
from .layout import SAMPLE_ROWS, SEPARATORS, Layout, find_layout
from .parsing import Block, RowError, blocks_of, parse
from .sources import WORKBOOKS, opened

# By column and position, the file's row of the first cells that no model would accept, for later messages.
Faults = dict[str, dict[int, int]]

_MOST_FAULTS_NOTED = 20
_SUMMARY = re.compile(r"(totals?|sum|mean|average|avg|median|std|st\.? ?dev|standard deviation)\W*", re.I)
_MOST_SUMMARY_ROWS = 5


def read_table(
    path: str | os.PathLike[str], sheet: str | int | None = None, *, decimal: str | None = None, file_rows: bool = False
) -> pd.DataFrame:
    """Read a table from a text file, or from a workbook's `sheet`: a name, or a position from 0.

    The separator, the `decimal` mark, the encoding and the header's place are found from the file. An empty or
    stray cell is no error here, but is refused by whatever uses its column.

    Rows are numbered from 0, or by a column named `source_run`. With `file_rows` they are numbered as a
    spreadsheet shows the file, and `source_run` stays a column.
    """
    with _reading(path, sheet, decimal) as (layout, blocks):
        texts = list(blocks)
        parsed = _parsed(texts, layout, layout.rows_above)
        if mixed := _columns_of_mixed_kind(parsed):
            parsed = _parsed(texts, layout, layout.rows_above, mixed)
        table, faults = _finished(parsed, layout, layout.rows_above, decimal is not None)
        if not all(layout.names):
            table = table.iloc[:, _worth_keeping(table, layout)]
        _check_no_summary(table)
    if file_rows:
        return table
    if faults := {name: rows for name, rows in faults.items() if name in table}:
        table.attrs["faults"] = faults
    return table.set_index(RUN_INDEX) if list(table.columns).count(RUN_INDEX) == 1 else table.reset_index(drop=True)


def read_pieces(
    path: str | os.PathLike[str], sheet: str | int | None = None, *, decimal: str | None = None
) -> Iterator[pd.DataFrame]:
    """`read_table` with `file_rows`, a few megabytes at a time. There is always at least one piece."""
    with _reading(path, sheet, decimal) as (layout, blocks):
        above, kept = layout.rows_above, None
        for text in blocks:
            parsed = _parsed([text], layout, above)
            piece, _ = _finished(parsed, layout, above, decimal is not None)
            above += parsed[0].length
            kept = kept or _worth_keeping(piece, layout)
            yield piece.iloc[:, kept]


@contextmanager
def _reading(
    given: str | os.PathLike[str], sheet: str | int | None, decimal: str | None
) -> Iterator[tuple[Layout, Iterator[str]]]:
    """The layout, and the text under the header. Errors inside the block are given the file's name."""
    check_choice("decimal", decimal, (None, ".", ","))
    path = Path(given).expanduser()
    try:
        with opened(path, sheet) as file:
            blocks = blocks_of(file)
            start = next(blocks, "")
            lines = list(islice(io.StringIO(start), 10 * SAMPLE_ROWS))
            layout = find_layout(lines, (",",) if path.suffix.lower() in WORKBOOKS else SEPARATORS)
            for row in layout.units:
                logging.getLogger("fastsurrogate").info("Row %d of %s is taken as units, not as a run.", row, path)
            body = start[sum(map(len, lines[: layout.lines_above])) :]
            yield replace(layout, decimal=decimal or layout.decimal), chain([body], blocks)
    except OSError as error:
        raise _Unreadable(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


class _Unreadable(ValueError, OSError):
    """Both bad input and a failure of the system, so that either way of catching it works."""


def _parsed(texts: list[str], layout: Layout, above: int, as_text: Sequence[int] = ()) -> list[Block]:
    def attempt(text: str) -> Block | RowError:
        try:
            return parse(text, layout, as_text)
        except RowError as error:  # Its row's number is known only once the blocks before it are.
            return error

    blocks = []
    for outcome in parallel_map(attempt, texts):
        if isinstance(outcome, RowError):
            raise ValueError(f"row {above + outcome.position + 1}: {outcome.problem}")
        blocks.append(outcome)
        above += outcome.length
    return blocks


def _columns_of_mixed_kind(blocks: list[Block]) -> list[int]:
    """Those that hold text in one block and only numbers in another, whose spelling would otherwise be lost."""
    textual = [[dtype.kind not in "iuf" for dtype in block.table.dtypes] for block in blocks if len(block.table)]
    return [column for column, kinds in enumerate(zip(*textual, strict=True)) if len(set(kinds)) > 1]


def _finished(blocks: list[Block], layout: Layout, above: int, stated: bool) -> tuple[pd.DataFrame, Faults]:
    starts = np.cumsum([above + 1, *(block.length for block in blocks[:-1])])
    rows = np.concatenate([start + block.positions for start, block in zip(starts, blocks, strict=True)])
    tables = [block.table for block in blocks if len(block.table)] or [blocks[0].table.astype(float)]
    table = pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]
    names = [name or f"column {number}" for number, name in enumerate(layout.names, 1)]
    faults = {}
    for position, name in enumerate(names):
        column = table[position]
        if column.dtype.kind == "O":
            table[position], faulty = interpreted(column, layout.decimal, stated)
        else:
            faulty = ~np.isfinite(column.values)
        if len(first := np.flatnonzero(faulty)[:_MOST_FAULTS_NOTED]):
            faults[name] = dict(zip(first.tolist(), rows[first].tolist(), strict=True))
    table.index, table.columns = pd.Index(rows, name="row", copy=False), pd.Index(names)
    return table, faults


def _worth_keeping(table: pd.DataFrame, layout: Layout) -> list[int]:
    return [position for position, name in enumerate(layout.names) if name or table.iloc[:, position].notna().any()]


def _check_no_summary(table: pd.DataFrame) -> None:
    """A row of totals or means under the runs would pass for one more run."""
    labels = table.iloc[:, 0]
    if len(table) > _MOST_SUMMARY_ROWS and labels.dtype.kind == "O":
        for row, label in labels.iloc[-_MOST_SUMMARY_ROWS:].items():
            if isinstance(label, str) and _SUMMARY.fullmatch(label) and (labels == label).sum() == 1:
                raise ValueError(f"row {row} starts with {label!r}; delete it if it is a summary, or else rename it")
