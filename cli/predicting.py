"""`predict`, which works out and writes a piece of its table at a time."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import fastsurrogate as fs

from . import options
from .arguments import bounds_in, matching
from .experiments import locating
from .outputs import check_outputs
from .terminal import counted, data_stream, show_json, tell

GRID_PIECE = 65_536
# A prediction and its separator seldom take fewer.
_BYTES_PER_PREDICTION = 16


def predict(
    model_file: options.ModelFile,
    data: Annotated[Path | None, typer.Argument(metavar="POINTS", help="A table of settings to predict.")] = None,
    *,
    points: Annotated[int | None, options.option("N", "Or a grid, with so many values per input.", min=2)] = None,
    bounds: options.Bounds = None,
    std: Annotated[bool, typer.Option(help="Add a new measurement's deviation, if the model gives one.")] = True,
    interval: Annotated[
        float | None, typer.Option(metavar="P", help="Add the interval that holds a new measurement with this chance.")
    ] = None,
    reading: options.Reading,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Predict a file of settings, or a whole grid, as CSV."""
    if (data is None) == (points is None and not bounds):
        raise ValueError("give either a file of settings, or --points N (and --bounds) for a grid")
    check_outputs([model_file, data], out=out)
    model = fs.load(model_file)
    uncertain = hasattr(model, "predict_interval")
    if interval is not None and not uncertain:
        raise ValueError(f"--interval needs a Gaussian process, and this model is a {type(model).__name__}")
    if interval is not None and not 0 < interval < 1:
        raise ValueError(f"--interval takes a probability between 0 and 1, such as 0.95, not {interval:g}")
    if data is None:
        grid = fs.Grid.over(model, points, bounds_in(bounds, model.inputs_, model.levels_))
        _check_room(out, grid.size * len(model.responses_))
        total = grid.size
        pieces: Iterable[Any] = (grid.table(start, start + GRID_PIECE) for start in range(0, total, GRID_PIECE))
    else:
        total = _lines_in(data)
        pieces = fs.read_pieces(data, **reading.keywords())
    rows = 0

    def predicted() -> Iterator[Any]:
        nonlocal rows
        for piece in pieces:
            with locating(data or model_file):
                table = _with_predictions(model, piece, std and uncertain, interval)
            yield table
            rows += len(table)
            advance(len(table))

    on_screen = out is None and sys.stdout.isatty()  # A bar would tangle with the rows.
    with fs.progress.task("Predicting", 0 if on_screen else total) as advance:
        if out is None and as_json:
            _print_records(predicted())
        else:
            fs.write_table(predicted(), out or data_stream())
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


def _check_room(out: Path | None, predictions: int) -> None:
    if out is not None and (out.is_file() or not out.exists()):
        needed, free = predictions * _BYTES_PER_PREDICTION, shutil.disk_usage(out.expanduser().resolve().parent).free
        if needed > free:
            raise ValueError(f"{out} would take over {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free")


def _with_predictions(model: Any, piece: Any, std: bool, interval: float | None) -> Any:
    """The piece's own columns and then the predictions. A column that had a prediction's name is kept beside it."""
    names = list(piece.columns)
    spelled = {name: matching(name, names) for name in model.inputs_ if name not in names}
    piece = piece.rename(columns={own: name for name, own in spelled.items() if own not in model.inputs_})
    results = model.predict(piece, return_std=True) if std else [model.predict(piece)]
    by_suffix = dict(zip(("", "_std"), results, strict=False))
    if interval is not None:
        by_suffix |= zip(("_lower", "_upper"), model.predict_interval(piece, interval), strict=True)
    added, own_names = {}, model.inputs_ + model.responses_
    for position, response in enumerate(model.responses_):
        for suffix, values in by_suffix.items():
            name = response + suffix
            while suffix and name in own_names:
                name += "_"
            added[name] = values.reshape(len(piece), len(model.responses_))[:, position]
    table = piece.rename(columns={name: f"{name}_given" for name in added})
    for name, values in added.items():
        table[name] = values
    return table


def _print_records(tables: Iterable[Any]) -> None:
    import orjson

    stream, opening = data_stream(), "["
    for table in tables:
        if len(table):
            names, columns = list(table.columns), [column.tolist() for _, column in table.items()]
            records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
            stream.write(opening + orjson.dumps(records, str, orjson.OPT_PASSTHROUGH_DATACLASS).decode()[1:-1])
            opening = ",\n"
    print("[]" if opening == "[" else "]", file=stream, flush=True)
