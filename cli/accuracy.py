"""How well each response is modelled, for people and for scripts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import fastsurrogate as fs

from .terminal import counted, figures, say, show_table, tell

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = {
    "r2": ("R²", ".3f"),
    "r2_log": ("R² in logs", ".3f"),
    "rmse": ("RMSE", "#.4g"),
    "mae": ("MAE", "#.4g"),
    "rmse_pct": ("RMSE, % of range", ".1f"),
    "coverage": ("in 95% interval", ".0%"),
}


def validated(model: fs.Model, folds: int | None, wanted: bool) -> fs.Validation | None:
    """A table with too few runs to validate still gives a model, which `show_accuracy` then calls unproven."""
    if not wanted:
        return None
    try:
        return fs.cross_validate(model, folds=folds)
    except ValueError as error:
        if folds is not None:
            raise
        tell(f"The model cannot be validated: {error}")
        return None


def metric_columns(metrics: pd.DataFrame) -> list[tuple[str, list[str]]]:
    return [
        (title, figures(metrics[name], spec))
        for name, (title, spec) in _SHOWN.items()
        if name in metrics and metrics[name].notna().any()
    ]


def show_accuracy(model: fs.Model, validation: fs.Validation | None) -> None:
    levels = model.levels_
    inputs = [f"{name} ({counted(len(levels[name]), 'level')})" if name in levels else name for name in model.inputs_]
    say(f"{type(model).__name__} of {', '.join(model.responses_)} on {', '.join(inputs)}")
    if logged := [name for name, transform in model.transforms_.items() if transform]:
        say(f"Fitted in logs: {', '.join(logged)}")
    say("")
    if validation is None:
        say("The model was not validated, so nothing says how far to trust it.", "")
        return
    import pandas as pd

    metrics = validation.metrics
    if len(validation.log_metrics):
        metrics = pd.concat([metrics, validation.log_metrics.rename(lambda name: f"log({name})")])
    title = f"Accuracy on runs that the model had not seen ({validation.method})"
    show_table(title, [("response", list(metrics.index)), *metric_columns(metrics)])
    say(*validation.verdicts.values(), "")


def accuracy_record(model: fs.Model, validation: fs.Validation | None) -> dict[str, Any]:
    record = {
        "model": type(model).__name__,
        "inputs": model.inputs_,
        "responses": model.responses_,
        "levels": model.levels_,
        "transforms": model.transforms_,
    }
    if validation is None:
        return record | {"validation": None}
    return record | {
        "validation": {
            "method": validation.method,
            "metrics": validation.metrics.to_dict("index"),
            "log_metrics": validation.log_metrics.to_dict("index"),
            "verdicts": validation.verdicts,
            "uninformative": list(validation.uninformative),
        }
    }
