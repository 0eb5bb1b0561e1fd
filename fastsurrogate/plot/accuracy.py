"""Figures of how well a model predicts."""

from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._settings import check_choice
from . import style

if TYPE_CHECKING:
    from ..models.mggp.model import MGGP
    from ..models.validation import Validation

_METRICS = {
    "rmse": "RMSE; lower is better",
    "mae": "MAE; lower is better",
    "mse": "MSE; lower is better",
    "sse": "SSE; lower is better",
    "r2": "R²; higher is better",
    "mape": "MAPE (%); lower is better",
    "accuracy": "Accuracy; higher is better",
    "rmse_pct": "RMSE (% of range); lower is better",
    "mae_pct": "MAE (% of range); lower is better",
    "coverage": "Share inside the 95% interval",
}


def measured_vs_predicted(validation: "Validation", responses: Any = None) -> Figure:
    """Each prediction against its measurement, with its 95% interval where the model gives one."""
    names = _responses(validation, responses)
    figure, panels = style.panels(len(names), size=(3.3, 3.4))
    legend: dict[str, Artist] = {}
    for axes, name in zip(panels, names, strict=True):
        measured, predicted = validation.measured[name].to_numpy(), validation.predictions[name].to_numpy()
        if validation.lower is None or validation.upper is None:
            legend["prediction"] = style.dots(axes, measured, predicted)
        else:
            lower, upper = validation.lower[name].to_numpy(), validation.upper[name].to_numpy()
            step = len(measured) // style.MANY_POINTS + 1
            faint = 0.9 if len(measured) <= 100 else 0.25
            axes.vlines(measured[::step], lower[::step], upper[::step], color=style.SKY, linewidth=1, alpha=faint)
            style.dots(axes, measured, predicted)
            missed = (measured < lower) | (measured > upper)
            legend["prediction and 95% interval"] = style.key()
            if missed.any():
                style.dots(axes, measured[missed], predicted[missed], style.VERMILION, marker="D")
                legend["interval misses the measurement"] = style.key("D", style.VERMILION)
        ends = [min(measured.min(), predicted.min()), max(measured.max(), predicted.max())]
        (legend["perfect"],) = axes.plot(ends, ends, "--", color=style.GREY, linewidth=1, zorder=1)
        if name in validation.log_metrics.index:
            style.logarithmic(axes, "xy")
        axes.set(xlabel=style.label(f"Measured {name}"), ylabel=style.label(f"Predicted {name}"))
        axes.set_title("R² {r2:.3f}, RMSE {rmse:.3g}".format_map(validation.metrics.loc[name]), fontsize=10)
    return style.finished(figure, legend, _method(validation))


def residuals(validation: "Validation", responses: Any = None) -> Figure:
    """Measured less predicted, against the prediction; their ratio for a response fitted in logs."""
    names = _responses(validation, responses)
    figure, panels = style.panels(len(names), size=(3.3, 2.7))
    for axes, name in zip(panels, names, strict=True):
        measured, predicted = validation.measured[name].to_numpy(), validation.predictions[name].to_numpy()
        logged = name in validation.log_metrics.index
        axes.axhline(1 if logged else 0, color=style.GREY, linestyle="--", linewidth=1)
        style.dots(axes, predicted, measured / predicted if logged else measured - predicted)
        if logged:
            style.logarithmic(axes, "xy")
        axes.set(xlabel=style.label(f"Predicted {name}"), ylabel=f"Measured {'÷' if logged else '−'} predicted")
    return style.finished(figure, title=_method(validation))


def comparison(scores: pd.DataFrame, metric: str = "rmse") -> Figure:
    """One metric of the table from `compare`, for each response and model."""
    if not isinstance(scores, pd.DataFrame) or scores.index.nlevels != 2:
        raise ValueError("scores must be the result of compare, indexed by (response, model)")
    check_choice("metric", metric, [name for name in _METRICS if name in scores])
    by_response = scores[metric].groupby(level=0, sort=False)
    figure, panels = style.panels(len(by_response), size=(3.8, 1.1 + 0.3 * by_response.size().max()))
    for axes, (name, values) in zip(panels, by_response, strict=True):
        style.bars(axes, values.droplevel(0), "%.3g")
        axes.set_title(style.label(name), fontsize=10)
        axes.set_xlabel(_METRICS[metric])
    return style.finished(figure)


def tradeoff(model: "MGGP", responses: Any = None) -> Figure:
    """MGGP's best formulas: error on the training rows against complexity."""
    style.check_kind("model", model, "tradeoff_", "a fitted MGGP")
    names = style.chosen("responses", responses, model.responses_)
    figure, panels = style.panels(len(names), size=(3.6, 3.0))
    for axes, name in zip(panels, names, strict=True):
        rows = model.tradeoff_[model.tradeoff_["response"] == name].sort_values("complexity")
        (line,) = axes.plot(rows["complexity"], rows["rmse"], "o-", color=style.BLUE, drawstyle="steps-post", ms=4)
        axes.set(xlabel="Complexity", ylabel=style.label(f"Training RMSE of {name}"), ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return style.finished(figure, {"most accurate formula of its size": line})


def _responses(validation: "Validation", responses: Any) -> list[str]:
    style.check_kind("validation", validation, "predictions", "the result of cross_validate, evaluate or loo")
    return style.chosen("responses", responses, validation.predictions.columns.tolist())


def _method(validation: "Validation") -> str:
    return validation.method[:1].upper() + validation.method[1:]
