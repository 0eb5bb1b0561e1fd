"""`design` and `taguchi`."""

import re
from typing import Annotated, Any

import typer

import fastsurrogate as fs

from . import options
from .arguments import assignments, items_in, matching, number_in
from .outputs import check_no_results, check_outputs
from .terminal import counted, data_stream, show_json, tell


def design(
    factor: Annotated[
        list[str], typer.Option(metavar="NAME=LEVELS", help="A factor and its levels, as in current=5,9,13.")
    ],
    array: Annotated[str | None, typer.Option(metavar="NAME", help="Such as L18. Default: the smallest.")] = None,
    randomize: Annotated[bool, typer.Option("--randomize", help="Put the runs in random order.")] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Fixes that order.")] = 0,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Plan the runs of an orthogonal array, as CSV."""
    check_outputs([], out=out)
    factors = {name: _levels_in(text) for name, text in assignments("--factor", factor).items()}
    check_no_results(out, ["run", *factors])
    sheet = fs.taguchi.design(factors, array, randomize=randomize, random_state=seed)
    chosen = sheet.attrs["array"]
    if matching("run", list(factors)) is None:
        sheet.insert(0, "run", range(1, len(sheet) + 1))
    tell(f"{chosen}: {counted(len(sheet), 'run')}.")
    if out is not None:
        fs.write_table(sheet, out)
    if as_json:
        show_json({"array": chosen, "runs": sheet.to_dict("records")})
    elif out is None:
        fs.write_table(sheet, data_stream())


def _levels_in(text: str) -> list[Any]:
    items = items_in(text)
    numbers = [number_in(item) for item in items]
    padded = any(re.fullmatch(r"0\d+", item) for item in items)  # Labels, such as lot 007.
    return items if padded or None in numbers else numbers
