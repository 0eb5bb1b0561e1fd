"""`suggest`: from the runs so far to the next ones."""

from pathlib import Path
from typing import Annotated

import fastsurrogate as fs
from fastsurrogate.plot.words import counted

from .. import study
from ..experiments import locating, settings_for
from ..output import sheets
from ..output.activity import notices
from ..output.checks import check_outputs, same_file
from ..output.findings import describe, write_report
from ..output.terminal import show_json, show_table, tell
from ..parsing import options
from ..parsing.options import option


def suggest(
    data: study.Source,
    inputs: study.Inputs = None,
    *,
    goals: options.Goals,
    count: Annotated[int, option("N", "How many runs to suggest. Default: 1.", min=1)] = 1,
    candidates: Annotated[Path | None, option("FILE", "A table of settings to choose from.")] = None,
    seed: Annotated[int, option("N", "Fixes the random choices.", options.GOALS, min=0)] = 0,
    reading: options.Reading,
    columns: options.Columns,
    family: options.Family,
    out: Annotated[Path | None, option("FILE", "Write a run sheet; if FILE is DATA, add to its end.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Say what to run next. With no goal, the runs that teach the model most."""
    import pandas as pd

    from fastsurrogate.reporting.findings import Findings, validated
    from fastsurrogate.reporting.next_runs import run_sheet, sheet_columns

    growing = same_file(out, data)
    check_outputs([candidates, *[data] * (not growing)], out=out, report=report)
    asked = study.Study(data, inputs, goals, reading, columns, family)
    if growing and asked.runs is None:
        raise ValueError(f"--out {out} is also the model, which would be lost; choose another file")
    if not growing:
        sheets.check_no_results(out, sheet_columns(asked.inputs, asked.responses, asked.goals.get("define", {})))
    model, pool = asked.fitted(), None
    if candidates is not None:
        pool = pd.concat([piece for piece, _ in settings_for(model, candidates, options.Reading())])
    with locating(candidates or data):
        runs = fs.suggest(model, count, candidates=pool, random_state=seed, **asked.goals)
    if pool is None:
        asked.question_fractions(runs)
    validation = None if report is None else validated(model)
    findings = Findings([model], [validation], announced=notices.announced, next_runs=runs)
    if out is not None:
        sheet = run_sheet([model], runs)
        sheet = sheets.numbered(sheet[model.inputs_] if growing else sheet, asked.runs and asked.runs.table)
        if growing:
            sheets.append(sheet, out, reading)
        else:
            fs.write_table(sheet, out)
            tell(f"Wrote {counted(len(sheet), 'run')} to {out}.")
    write_report(findings, report)
    if as_json:
        notices.show(findings.notices)
        show_json(findings.record())
    else:
        describe(findings)
        notices.show(findings.notices, gap=True)
        show_table(findings.next_runs)
