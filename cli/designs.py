"""`design` and `taguchi`."""

import re
from typing import Annotated, Any, Literal

import typer

import fastsurrogate as fs

from . import options
from .arguments import assignments, check_outputs, items_in, matching, names_in, number_in
from .experiments import Experiments
from .terminal import counted, data_stream, figures, say, show_json, show_table, tell

_ANOVA = {
    "df": ("df", ".0f"),
    "sum_sq": ("sum of squares", ".4g"),
    "mean_sq": ("mean square", ".4g"),
    "F": ("F", ".2f"),
    "p": ("p", ".3f"),
    "contribution": ("contribution, %", ".1f"),
}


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


def taguchi(
    data: options.Data,
    inputs: options.Inputs,
    responses: Annotated[list[str], options.names("One response, or the columns of its repeated readings.")],
    goal: Annotated[
        Literal["smaller", "larger", "nominal", "variance"],
        typer.Option(case_sensitive=False, help="Which signal-to-noise ratio to use."),
    ] = "smaller",
    pool: Annotated[list[str] | None, options.names("Factors to count as error in the analysis of variance.")] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    as_json: options.Json = False,
) -> None:
    """Rank factors by signal-to-noise ratio, and find the best levels."""
    runs = Experiments(data, sheet, decimal, inputs)
    readings, pooled = runs.responses(responses), names_in("--pool", pool, runs.inputs)
    with runs.locating():
        analysis = fs.taguchi.analyze(runs.table[runs.inputs], runs.table[readings], goal, pool=pooled or None)
    if as_json:
        show_json(_record(analysis))
        return
    for of, title, spec in (("signal_to_noise", f"Mean S/N in dB, goal {goal}", ".2f"), ("means", "Means", "#.4g")):
        table = analysis.response_table(of)
        levels = [", ".join(figures(getattr(analysis, of)[name].index, ".10g")) for name in table.index]
        averages = [(str(name), figures(column, spec)) for name, column in table.items()]
        show_table(title, [("factor", list(table.index)), ("levels", levels), *averages], labels=2)
    anova = [(title, figures(analysis.anova[name], spec)) for name, (title, spec) in _ANOVA.items()]
    show_table("Analysis of variance of the S/N", [("source", list(analysis.anova.index)), *anova])
    best = zip(analysis.best, figures(analysis.best.values(), ".10g"), strict=True)
    say("Best levels: " + ", ".join(f"{name} = {level}" for name, level in best))
    if all(predicted := [*figures([analysis.predicted], ".2f"), *figures([analysis.predicted_mean], "#.4g")]):
        say("Predicted there: S/N {} dB, mean {}".format(*predicted))
    for note in analysis.notes:
        say(note)


def _record(analysis: Any) -> dict[str, Any]:
    return {
        "goal": analysis.goal,
        "signal_to_noise": {name: analysis.signal_to_noise[name].to_dict() for name in analysis.best},
        "means": {name: analysis.means[name].to_dict() for name in analysis.best},
        "delta": analysis.delta.to_dict(),
        "rank": analysis.rank.to_dict(),
        "anova": analysis.anova.to_dict("index"),
        "best": analysis.best,
        "predicted": analysis.predicted,
        "predicted_mean": analysis.predicted_mean,
        "notes": analysis.notes,
    }
