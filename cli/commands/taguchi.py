"""`taguchi`: the analysis of an orthogonal array."""

from typing import Annotated, Literal

import fastsurrogate as fs

from ..experiments import Experiments, locating
from ..output.activity import notices
from ..output.terminal import say, show_json, show_table
from ..parsing import options
from ..parsing.arguments import names_in


def taguchi(
    data: options.Data,
    inputs: options.Inputs,
    responses: Annotated[list[str], options.names("One response, or the columns of its repeated readings.")],
    reading: options.Reading,
    goal: Annotated[
        Literal["smaller", "larger", "nominal", "variance"],
        options.option("RATIO", "smaller (the default), larger, nominal or variance.", case_sensitive=False),
    ] = "smaller",
    pool: Annotated[list[str] | None, options.names("Factors to count as error in the analysis of variance.")] = None,
    as_json: options.Json = False,
) -> None:
    """Rank factors by signal-to-noise ratio, and find the best levels."""
    from fastsurrogate.reporting import taguchi as summary
    from fastsurrogate.reporting.records import notice_records

    runs = Experiments(data, reading, inputs)
    readings, pooled = runs.responses(responses), names_in("--pool", pool, runs.inputs)
    with locating(data):
        analysis = fs.taguchi.analyze(runs.table[runs.inputs], runs.table[readings], goal, pool=pooled or None)
    if as_json:
        show_json(summary.record(analysis) | {"notices": notice_records(notices.announced)})
        return
    for table in summary.tables(analysis):
        show_table(table)
    say(*summary.conclusions(analysis))
