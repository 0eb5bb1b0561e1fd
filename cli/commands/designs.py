"""`design`: a sheet of the first runs."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import fastsurrogate as fs

from ..output import sheets
from ..output.activity import notices
from ..output.checks import check_outputs, same_file
from ..output.terminal import data_stream, show_json
from ..parsing import options
from ..parsing.arguments import assignments, items_in, limits_in, number_in, numbers_in, totals_in
from ..parsing.options import flag, option

Kind = Literal["optimal", "screening", "ccd", "box-behnken", "space-filling", "taguchi"]
_ARRAYS = "Orthogonal arrays"


def design(
    factor: Annotated[list[str], option("NAME=...", "A range T=160:200, steps T=160:200:5, or levels tool=A,B.")],
    runs: Annotated[int | None, option("N", "How many runs. Default: enough for the kind.", min=1)] = None,
    kind: Annotated[
        Kind | None,
        option(
            "KIND",
            "optimal, screening, ccd, box-behnken, space-filling or taguchi. Default: optimal; with levels only and no "
            "--runs, taguchi.",
            case_sensitive=False,
        ),
    ] = None,
    mixture: Annotated[list[str] | None, option("NAMES=TOTAL", "Parts that add up, as in a,b,c=100.")] = None,
    limit: Annotated[list[str] | None, option("TEXT", 'A limit on the factors, as in "a+b<=10".')] = None,
    responses: Annotated[list[str] | None, options.names("Empty columns to add for the readings.")] = None,
    existing: Annotated[Path | None, option("FILE", "Runs to add to. If it is also --out, they go at its end.")] = None,
    seed: Annotated[int, option("N", "Fixes the random choices.", min=0)] = 0,
    array: Annotated[str | None, option("NAME", "Such as L18. Default: the smallest.", _ARRAYS)] = None,
    randomize: Annotated[bool, flag("--randomize", "Put an array's runs in random order.", _ARRAYS)] = False,
    *,
    reading: options.Reading,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Plan the first runs, as a sheet to fill in."""
    from fastsurrogate.reporting.records import notice_records

    growing = same_file(out, existing)
    check_outputs([] if growing else [existing], out=out)
    factors = {name: _values_in(name, text) for name, text in assignments("--factor", factor).items()}
    readings = [name for text in responses or () for name in items_in(text) if name]
    if both := [name for name in readings if name in factors]:
        raise ValueError(f"{both[0]!r} cannot be both a factor and a response")
    if not growing:
        sheets.check_no_results(out, factors)
    earlier = None if existing is None else fs.read_table(existing, **reading.keywords(), file_rows=True)
    limits, totals = limits_in(limit, list(factors)), totals_in(mixture, list(factors))
    only_levels = all(isinstance(values, list) for values in factors.values())
    if only_levels and kind in (None, "taguchi") and not (runs or limits or totals or existing):
        shuffled = randomize or kind is not None
        sheet = fs.taguchi.design(factors, array, randomize=shuffled, random_state=seed)
    elif array is not None:
        raise ValueError("--array takes only factors with levels, and no --runs, --limit, --mixture or --existing")
    else:
        sheet = fs.design(
            factors, runs, kind=kind, limits=limits or None, mixture=totals or None, existing=earlier, random_state=seed
        )
    about = {key: sheet.attrs[key] for key in ("design", "array") if key in sheet.attrs}
    notices.show()
    sheet = sheets.numbered(sheet, earlier).assign(**dict.fromkeys(readings, float("nan")))
    if out is not None and growing:
        sheets.append(sheet, out, reading)
    elif out is not None:
        fs.write_table(sheet, out)
    if as_json:
        show_json(about | {"runs": sheet.to_dict("records"), "notices": notice_records(notices.announced)})
    elif out is None:
        fs.write_table(sheet, data_stream())


def _values_in(name: str, text: str) -> tuple[float, ...] | list[Any]:
    """A range, or levels. Among several levels, one may look like a range, as the ratio 1:2 does."""
    items = items_in(text)
    if len(items) == 1 and ":" in text:
        return tuple(numbers_in(f"--factor {name}", text.split(":"), "LOW:HIGH, LOW:HIGH:STEP or levels", (2, 3)))
    numbers = [number_in(item) for item in items]
    padded = any(re.fullmatch(r"0\d+", item) for item in items)  # Labels, such as lot 007.
    return items if padded or None in numbers else numbers
