"""`fit`, `compare` and `export`."""

from pathlib import Path
from typing import Annotated, Literal

import fastsurrogate as fs
from fastsurrogate.models.registry import BY_KEY

from ..experiments import Experiments, locating
from ..output.activity import notices
from ..output.checks import check_outputs
from ..output.findings import present, summarised
from ..output.terminal import data_stream, say, show_json, show_table, tell
from ..parsing import options
from ..parsing.arguments import names_in, one_name
from ..parsing.options import flag, option

Language = Literal["python", "c", "matlab", "latex", "excel"]
_LANGUAGES: dict[str, Language] = {".py": "python", ".c": "c", ".m": "matlab", ".tex": "latex", ".xlsx": "excel"}


def fit(
    data: options.Data,
    inputs: options.Inputs,
    responses: options.Responses,
    reading: options.Reading,
    columns: options.Columns,
    family: options.Family,
    validating: options.Validating,
    out: Annotated[Path | None, option("FILE", "Save the model, as in model.fsm.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
) -> None:
    """Fit a model, say how good it is, and save it."""
    check_outputs([data], tables=False, out=out, report=report)
    runs = Experiments(data, reading, inputs, columns.categorical)
    modelled = runs.responses(responses)
    runs.fit(model := runs.new_model(modelled, columns, family), modelled, columns)
    if out is not None:
        model.save(out)
    tell("The model is not saved, since there is no --out." if out is None else f"Saved the model to {out}.")
    present(summarised(model, validating), report, as_json)
    if not as_json:
        say(model.summary())


def compare(
    data: options.Data,
    inputs: options.Inputs,
    responses: options.Responses,
    reading: options.Reading,
    columns: options.Columns,
    models: Annotated[list[str] | None, options.names(f"Of {', '.join(BY_KEY)}. Default: all.")] = None,
    augment: Annotated[int, option("N", "Add this many noisy copies of each run.", min=0)] = 0,
    folds: options.Folds = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Score the kinds of model on the same folds."""
    from fastsurrogate.reporting.accuracy import ranking

    check_outputs([data], out=out)
    families = names_in("--models", models, list(BY_KEY)) or list(BY_KEY)
    runs = Experiments(data, reading, inputs, columns.categorical)
    modelled = runs.responses(responses)
    candidates = [runs.new_model(modelled, columns, options.Family(options.FamilyKey(key))) for key in families]
    table, labels = runs.table[list(dict.fromkeys(runs.inputs + modelled))], runs.groups(columns.groups)
    with locating(data):
        if augment:
            table = fs.augment(table, augment, categorical=candidates[0].categorical)
            if labels is not None and not isinstance(labels, str):
                labels = labels.tolist() * (1 + augment)
        scores = fs.compare(table[runs.inputs], table[modelled], candidates, folds, labels)
    if out is not None:
        fs.write_table(scores, out, index=True)
    notices.show(gap=True)
    if as_json:
        show_json(scores.reset_index().to_dict("records"))
        return
    for response in modelled:
        show_table(ranking(scores, response))


def export(
    model_file: options.ModelFile,
    language: Annotated[
        Language | None,
        option("NAME", "python, c, matlab, latex or excel. Default: by the ending of --out.", case_sensitive=False),
    ] = None,
    response: Annotated[str | None, option("NAME", "Only this response. Default: all.")] = None,
    std: Annotated[bool, flag("--std", "Add functions for the standard deviation.")] = False,
    gradient: Annotated[bool, flag("--gradient", "Add functions for the gradient.")] = False,
    out: Annotated[Path | None, option("FILE", "Write it to this file; for excel, a .xlsx file.")] = None,
    as_json: options.Json = False,
) -> None:
    """Write a model as source code, or as a workbook."""
    if (language := language or _LANGUAGES.get(out.suffix.lower() if out else "")) is None:
        raise ValueError(f"give --language, or an --out that ends in one of {', '.join(_LANGUAGES)}")
    check_outputs([model_file], tables=language == "excel", out=out)
    if language == "excel":
        if out is None or out.suffix.lower() != ".xlsx":
            raise ValueError("--language excel writes a workbook, so it needs --out NAME.xlsx")
        if response is not None or gradient:
            raise ValueError("a workbook has every response and no gradient; leave out --response and --gradient")
        fs.export_workbook(fs.load(model_file), out)
        tell(f"Wrote the workbook to {out}.")
        if as_json:
            show_json({"language": language, "out": str(out)})
        return
    model = fs.load(model_file)
    name = None if response is None else one_name("--response", response, model.responses_)
    source = model.export(language, name, std=std, gradient=gradient)
    if out is not None:
        with fs.atomic(out) as temporary:
            temporary.write_text(source, encoding="utf-8")
    if as_json:
        show_json({"language": language, "source": source})
    elif out is None:
        print(source, end="", file=data_stream(), flush=True)
