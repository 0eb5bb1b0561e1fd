"""`sweep`: from a table or a saved model to recommended settings."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import fastsurrogate as fs
from fastsurrogate.notices import collecting
from fastsurrogate.plot.words import counted

from .. import study
from ..compiling import compiling_ahead
from ..output.checks import check_outputs
from ..output.findings import present, summarised
from ..output.terminal import tell
from ..parsing import options
from ..searching import Search

if TYPE_CHECKING:
    import pandas as pd

_NEXT_RUNS = 3


def sweep(
    data: study.Source,
    inputs: study.Inputs = None,
    *,
    goals: options.Goals,
    search: Search,
    reading: options.Reading,
    columns: options.Columns,
    family: options.Family,
    validating: options.Validating,
    out: Annotated[Path | None, options.option("FILE", "Write the whole front, as .csv or .xlsx.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Find the best settings, or the best trade-offs, within limits."""
    check_outputs([data], out=out, report=report)
    if not goals.asks_something:
        raise ValueError("say what you want with --minimize or --maximize, --target or --limit")
    search.check()
    asked = study.Study(data, inputs, goals, reading, columns, family)
    with compiling_ahead(), search.cluster() as executor:
        front = search.run(asked.fitted(), executor, asked.goals)
    asked.question_fractions(front.picks)
    (model,) = front.models
    findings = summarised(model, validating, front, None if report is None else _next_runs(model, asked.goals))
    if out is not None:
        fs.write_table(front.table, out)
        tell(f"Wrote the front's {counted(len(front.table), 'setting')} to {out}.")
    present(findings, report, as_json)


def _next_runs(model: "fs.Model", goals: dict[str, Any]) -> "pd.DataFrame | None":
    """For the report, which like the search keeps near the runs, and does without where none can be suggested."""
    with suppress(ValueError), collecting():
        runs = fs.suggest(model, _NEXT_RUNS, **{name: goal for name, goal in goals.items() if name != "by"})
        runs = runs if goals.get("extrapolate") else runs[model.extrapolation(runs) <= 1]
        return runs if len(runs) else None
    return None
