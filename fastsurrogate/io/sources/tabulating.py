"""A file's rows under its header, as tables of cells that are not yet interpreted.

Each table has numbered columns, no empty rows, and the file's row numbers for an index.
"""

import io
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from ..._parallel import parallel_map
from .decoding import WORKBOOKS, opened
from .layout import SAMPLE_ROWS, Layout, find_layout, layout_of_cells
from .parsing import Block, RowError, blocks_of, parse


class Source(ABC):
    """Columns of plain numbers come as numbers, unless they are among `as_text`."""

    layout: Layout

    @abstractmethod
    def whole(self, as_text: Collection[int]) -> pd.DataFrame: ...

    def pieces(self, *as_text: Collection[int]) -> Iterator[list[pd.DataFrame]]:
        """At least one piece, each read once for each choice of `as_text`."""
        yield [self.whole(columns) for columns in as_text]


def source_of(path: Path, sheet: str | int | None, decimal: str | None, encoding: str | None) -> "TextFile | Sheet":
    if path.suffix.lower() in WORKBOOKS:
        source: TextFile | Sheet = Sheet(path, sheet)
    elif sheet is None:
        source = TextFile(path, encoding)
    else:
        raise ValueError(f"sheet {sheet!r} was asked for, but only a workbook has sheets")
    source.layout = replace(source.layout, decimal=decimal or source.layout.decimal)
    return source


class TextFile(Source):
    """It can be read once."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        file = opened(path, encoding)
        blocks = blocks_of(file)
        start = next(blocks, "")
        lines = list(islice(io.StringIO(start), 10 * SAMPLE_ROWS))
        self.layout, self.encoding = find_layout(lines), file.encoding
        self._texts = chain([start[sum(map(len, lines[: self.layout.lines_above])) :]], blocks)

    def whole(self, as_text: Collection[int]) -> pd.DataFrame:
        texts, above = list(self._texts), self.layout.rows_above
        blocks = self._parsed(texts, above, as_text)
        # A column with text in one block and only numbers in another would lose the spelling of those.
        tables = [one.table for one in blocks if len(one.table) and len(blocks) > 1]
        textual = [[dtype.kind not in "iuf" for dtype in table.dtypes] for table in tables]
        if mixed := [column for column, kinds in enumerate(zip(*textual, strict=True)) if len(set(kinds)) > 1]:
            blocks = self._parsed(texts, above, [*as_text, *mixed])
        return _joined(blocks, above)

    def pieces(self, *as_text: Collection[int]) -> Iterator[list[pd.DataFrame]]:
        above = self.layout.rows_above
        for text in self._texts:
            readings = [self._parsed([text], above, columns) for columns in as_text]
            yield [_joined(blocks, above) for blocks in readings]
            above += readings[0][0].length

    def _parsed(self, texts: list[str], above: int, as_text: Collection[int]) -> list[Block]:
        def attempt(text: str) -> Block | RowError:
            try:
                return parse(text, self.layout, as_text)
            except RowError as error:  # Its row's number is known only once the blocks before it are.
                return error

        blocks = []
        for outcome in parallel_map(attempt, texts):
            if isinstance(outcome, RowError):
                raise ValueError(f"row {above + outcome.position + 1}: {outcome.problem}")
            blocks.append(outcome)
            above += outcome.length
        return blocks


def _joined(blocks: list[Block], above: int) -> pd.DataFrame:
    starts = np.cumsum([above + 1, *(block.length for block in blocks[:-1])])
    rows = np.concatenate([start + block.positions for start, block in zip(starts, blocks, strict=True)])
    tables = [block.table for block in blocks if len(block.table)] or [blocks[0].table.astype(float)]
    table = pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]
    table.index = pd.Index(rows, name="row", copy=False)
    return table


class Sheet(Source):
    def __init__(self, path: Path, sheet: str | int | None) -> None:
        from .workbooks import sheet_cells

        self.name, self._cells = sheet_cells(path, sheet)
        self.layout = layout_of_cells(self._cells)

    def whole(self, as_text: Collection[int]) -> pd.DataFrame:
        above, width = self.layout.rows_above, len(self.layout.names)
        rows = {number: row for number, row in enumerate(self._cells[above:], above + 1) if row.count(None) < len(row)}
        index, columns = pd.Index(list(rows), np.int64, name="row"), {}
        for position, cells in enumerate(np.array(list(rows.values()), dtype=object).reshape(-1, width).T):
            kinds = set(map(type, cells))
            if position in as_text or str in kinds:
                columns[position] = pd.Series(cells, index, object)
            else:
                columns[position] = cells.astype(np.int64 if kinds == {int} else np.float64)
        return pd.DataFrame(columns, index)
