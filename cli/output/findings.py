"""The summary of findings, drawn in the terminal, as JSON or as a report."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import fastsurrogate as fs

from ..parsing import options
from .activity import notices
from .terminal import say, show_json, show_table, tell

if TYPE_CHECKING:
    import pandas as pd

    from fastsurrogate.reporting.findings import Findings


def summarised(
    model: fs.Model,
    validating: options.Validating,
    front: fs.Front | None = None,
    next_runs: pd.DataFrame | None = None,
) -> Findings:
    from fastsurrogate.reporting.findings import Findings, validated

    validation = validated(model, validating.folds) if validating.validate else None
    return Findings([model], [validation], front, notices.announced, next_runs)


def write_report(findings: Findings, path: Path | None) -> None:
    if path is not None:
        from fastsurrogate.reporting.report import as_html

        with fs.atomic(path) as temporary:
            temporary.write_text(as_html(findings), encoding="utf-8", errors="replace")
        tell(f"Wrote the report to {path}.")


def describe(findings: Findings) -> None:
    say(*findings.description, "")
    notices.shown.update(notice for notice in findings.notices if notice.code == "log-inputs")  # That has said it.


def present(findings: Findings, report: Path | None, as_json: bool) -> None:
    write_report(findings, report)
    if as_json:
        notices.show(findings.notices)
        show_json(findings.record())
        return
    describe(findings)
    show_table(findings.accuracy)
    show_table(findings.pass_fail)
    # A verdict that is also a warning stays with the results, and is said once.
    warnings = {notice.text: notice for notice in findings.notices if notice.text in findings.verdicts}
    say(*(f"Warning: {text}" if text in warnings else text for text in findings.verdicts), "")
    notices.shown.update(warnings.values())
    show_table(findings.outliers)
    notices.show(findings.notices, gap=True)
    if (advice := findings.recommendations) is not None:
        show_table(advice.picks)
        for sentence in advice.remarks:
            say(sentence, "")
        show_table(advice.measured)
        say(advice.search)
