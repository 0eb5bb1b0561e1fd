"""`predict`, which works out and writes a piece of its table at a time."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fastsurrogate as fs
from fastsurrogate.plot.words import counted

from ..experiments import locating, settings_for
from ..output.checks import check_outputs
from ..output.terminal import data_stream, show_json, tell
from ..parsing import options
from ..parsing.arguments import bounds_in
from ..parsing.options import flag, option

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

GRID_PIECE = 65_536
# A prediction and its separator seldom take fewer.
_BYTES_PER_PREDICTION = 16


def predict(
    model_file: options.ModelFile,
    data: Annotated[Path | None, typer.Argument(metavar="POINTS", help="A table of settings to predict.")] = None,
    *,
    points: Annotated[int | None, option("N", "Or a grid, with so many values per input.", min=2)] = None,
    bounds: options.Bounds = None,
    std: Annotated[bool, flag("--std/--no-std", "Add a new measurement's standard deviation.")] = True,
    interval: Annotated[float | None, option("P", "Add the interval that holds it with this chance.")] = None,
    reading: options.Reading,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Predict a file of settings, or a whole grid, as CSV."""
    if (data is None) == (points is None and not bounds):
        raise ValueError("give either a file of settings, or --points N (and --bounds) for a grid")
    check_outputs([model_file, data], out=out)
    model = fs.load(model_file)
    uncertain = all(response.function.has_std for response in model._responses)
    if interval is not None and not uncertain:
        raise ValueError(f"--interval needs a model with intervals, and this {type(model).__name__} has none")
    if interval is not None and not 0 < interval < 1:
        raise ValueError(f"--interval takes a probability between 0 and 1, such as 0.95, not {interval:g}")
    if data is None:
        grid = fs.Grid.over(model, points, bounds_in(bounds, model.inputs_, model.levels_))
        _check_room(out, total := grid.size, len(model.responses_))
        tables = (grid.table(start, start + GRID_PIECE) for start in range(0, total, GRID_PIECE))
        pieces: Iterable[tuple[pd.DataFrame, pd.DataFrame]] = ((table, table) for table in tables)
    else:
        total, pieces = _lines_in(data), settings_for(model, data, reading)
    rows, own_columns = 0, list[str]()

    def predicted() -> Iterator[pd.DataFrame]:
        nonlocal rows
        for piece, typed in pieces:
            with locating(data or model_file):
                added = _predictions(model, piece, std and uncertain, interval)
            if as_json and out is None:
                typed = _with_numbers(model, piece, typed)
            table = typed.rename(columns={name: f"{name}_given" for name in added})
            own_columns[:] = [] if data is None else table.columns
            for name, values in added.items():
                table[name] = values
            yield table
            rows += len(table)
            advance(len(table))

    on_screen = out is None and sys.stdout.isatty()  # A bar would tangle with the rows.
    with fs.progress.task("Predicting", 0 if on_screen else total) as advance:
        first = next(results := predicted())  # Only then are the file's own columns known.
        if out is None and as_json:
            _print_records(chain([first], results))
        else:
            fs.write_table(chain([first], results), out or data_stream(), verbatim=own_columns)
    if out is not None:
        tell(f"Wrote {counted(rows, 'row')} to {out}.")
        if as_json:
            show_json({"rows": rows, "out": str(out)})


def _lines_in(path: Path) -> int:
    """Roughly, from the file's start; only the time left depends on it."""
    if not path.is_file():
        return 0
    with path.open("rb") as file:
        start = file.read(1 << 20)
    return start.count(b"\n") * path.stat().st_size // max(len(start), 1)


def _check_room(out: Path | None, rows: int, responses: int) -> None:
    from fastsurrogate.io.sheet_writing import MAX_ROWS

    if out is not None and out.suffix.lower() == ".xlsx" and rows > MAX_ROWS:
        raise ValueError(f"the grid has {rows:,} points, and a sheet holds {MAX_ROWS:,}; write a .csv file")
    if out is not None and (out.is_file() or not out.exists()):
        needed = rows * responses * _BYTES_PER_PREDICTION
        if needed > (free := shutil.disk_usage(out.expanduser().resolve().parent).free):
            raise ValueError(f"{out} would take over {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free")


def _with_numbers(model: fs.Model, piece: pd.DataFrame, typed: pd.DataFrame) -> pd.DataFrame:
    """For JSON: the model's numeric columns as numbers, and any other whose spelling that keeps, unlike 007's."""

    def keeps_spelling(name: str) -> bool:
        pairs = zip(piece[name].dropna(), typed[name][piece[name].notna()], strict=True)
        return all(str(text).lower() in (str(one).lower(), str(one).removesuffix(".0")) for one, text in pairs)

    numeric, own = piece.select_dtypes(["number", "bool"]), model.inputs_ + model.responses_
    names = [name for name in numeric.columns.drop_duplicates(keep=False) if name in own or keeps_spelling(name)]
    return typed.assign(**{name: piece[name] for name in names})


def _predictions(model: fs.Model, piece: pd.DataFrame, std: bool, interval: float | None) -> dict[str, np.ndarray]:
    results = model.predict(piece, return_std=True) if std else [model.predict(piece)]  # type: ignore[call-arg]
    by_suffix = dict(zip(("", "_std"), results, strict=False))
    if interval is not None:
        by_suffix |= zip(("_lower", "_upper"), model.predict_interval(piece, interval), strict=True)  # type: ignore[attr-defined]

    def unused(name: str) -> str:
        return unused(f"{name}_") if name in model.inputs_ + model.responses_ else name

    added = {
        unused(response + suffix) if suffix else response: values.reshape(len(piece), len(model.responses_))[:, place]
        for place, response in enumerate(model.responses_)
        for suffix, values in by_suffix.items()
    }
    return added | {unused("extrapolation"): model.extrapolation(piece)}


def _print_records(tables: Iterable[pd.DataFrame]) -> None:
    import orjson

    stream, opening = data_stream(), "["
    for table in tables:
        if len(table):
            names, columns = list(table.columns), [column.tolist() for _, column in table.items()]
            records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
            stream.write(opening + orjson.dumps(records, str, orjson.OPT_PASSTHROUGH_DATACLASS).decode()[1:-1])
            opening = ",\n"
    print("[]" if opening == "[" else "]", file=stream, flush=True)
