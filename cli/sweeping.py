"""`sweep`: from a table or a saved model to recommended settings."""

from pathlib import Path
from typing import Annotated

import fastsurrogate as fs

from . import options, study
from .findings import present, summarised
from .outputs import check_outputs
from .searching import Search
from .terminal import counted, tell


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
    with search.cluster() as executor:
        front = search.run(asked.fitted(), executor, asked.goals)
    findings = summarised(front.models[0], validating, front)
    if out is not None:
        fs.write_table(front.table, out)
        tell(f"Wrote the front's {counted(len(front.table), 'setting')} to {out}.")
    present(findings, report, as_json)
