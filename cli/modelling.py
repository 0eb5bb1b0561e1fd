"""`fit`, `compare` and `export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import fastsurrogate as fs
from fastsurrogate.models.registry import BY_KEY

from . import options
from .accuracy import accuracy_record, metric_columns, show_accuracy, validated
from .arguments import check_outputs, names_in, one_name
from .experiments import Experiments, new_model
from .terminal import data_stream, say, show_json, show_table, tell


def fit(
    data: options.Data,
    inputs: options.Inputs,
    responses: options.Responses,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the model, as in model.fsm.")] = None,
    family: options.Family = None,
    method: options.Method = None,
    settings: options.Settings = None,
    categorical: options.Categorical = None,
    log: options.Log = None,
    no_log: options.NoLog = None,
    groups: options.Groups = None,
    folds: options.Folds = None,
    validate: options.Validate = True,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Fit a model, say how good it is, and save it."""
    check_outputs([data], out=out, report=report)
    runs = Experiments(data, sheet, decimal, inputs)
    modelled = runs.responses(responses)
    model = new_model(family, method, settings, **runs.encodings(modelled, categorical, log, no_log))
    runs.fitted(model, modelled, groups)
    if out is not None:
        model.save(out)
    tell("The model is not saved, since there is no --out." if out is None else f"Saved the model to {out}.")
    validation = validated(model, folds, validate)
    if report is not None:
        fs.report(report, model, validation=validation)
        tell(f"Wrote the report to {report}.")
    if as_json:
        show_json(accuracy_record(model, validation))
    else:
        show_accuracy(model, validation)
        say(model.summary())


def compare(
    data: options.Data,
    inputs: options.Inputs,
    responses: options.Responses,
    models: Annotated[list[str] | None, options.names("Of gp, lssvm, mggp and surface. Default: all.")] = None,
    augment: Annotated[int, typer.Option(min=0, metavar="N", help="Add this many noisy copies of each run.")] = 0,
    categorical: options.Categorical = None,
    log: options.Log = None,
    no_log: options.NoLog = None,
    groups: options.Groups = None,
    folds: options.Folds = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Score the kinds of model on the same folds."""
    check_outputs([data], out=out)
    families = names_in("--models", models, list(BY_KEY)) or list(BY_KEY)
    runs = Experiments(data, sheet, decimal, inputs)
    modelled = runs.responses(responses)
    encodings = runs.encodings(modelled, categorical, log, no_log)
    table, labels = runs.table[list(dict.fromkeys(runs.inputs + modelled))], runs.groups(groups)
    with runs.locating():
        if augment:
            table = fs.augment(table, augment, categorical=encodings["categorical"])
            if labels is not None and not isinstance(labels, str):
                labels = labels.tolist() * (1 + augment)
        candidates = [new_model(family, None, None, **encodings) for family in families]
        scores = fs.compare(table[runs.inputs], table[modelled], candidates, folds, labels)
    if out is not None:
        fs.write_table(scores, out, index=True)
    if as_json:
        show_json(scores.reset_index().to_dict("records"))
        return
    for response in modelled:
        own = scores.loc[response].sort_values("rmse")
        logged = "r2_log" in own and own["r2_log"].notna().any()
        title = f"{response}{', fitted in logs' if logged else ''}: best first ({scores.attrs['method']})"
        show_table(title, [("model", list(own.index)), *metric_columns(own)])
        if response in scores.attrs["uninformative"]:
            say(f"Every model predicts {response} no better than the mean of the runs does.", "")


def export(
    model_file: options.ModelFile,
    language: Annotated[
        Literal["python", "c", "matlab", "latex"], typer.Option(case_sensitive=False, help="The language to write.")
    ],
    response: Annotated[str | None, typer.Option(metavar="NAME", help="Only this response. Default: all.")] = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Write a model as source code that needs nothing else."""
    check_outputs([model_file], out=out)
    model = fs.load(model_file)
    source = model.export(language, None if response is None else one_name("--response", response, model.responses_))
    if out is not None:
        with fs.atomic(out) as temporary:
            temporary.write_text(source, encoding="utf-8")
    if as_json:
        show_json({"language": language, "source": source})
    elif out is None:
        print(source, end="", file=data_stream(), flush=True)
