"""Figures of how well a model predicts."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._settings import check_choice
from ..data.columns import row_labels
from ..models.validation import Validation
from . import style
from .style import Names

if TYPE_CHECKING:
    from ..models.mggp.model import MGGP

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
_MOST_NAMED_ROWS = 5


def measured_vs_predicted(validation: Validation, responses: Names = None) -> Figure:
    """Each prediction against its measurement, with its 95% interval where the model gives one.

    A reading that is only a bound is an arrowhead, and a discounted one is a cross with its row and value. A pass/fail
    response shows the chance of a pass that was predicted for its fails and for its passes.

    Parameters
    ----------
    validation : Validation
        The result of `cross_validate`, `evaluate` or `loo`.
    responses : str or sequence of str, optional
        Those to draw, a panel each. By default all that have a reading.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> validation = fs.cross_validate(fs.ResponseSurface(), runs[["current", "pulse"]], runs["Ra"])
    >>> fs.plot.measured_vs_predicted(validation).axes[0].get_xlabel()
    'Measured Ra'
    """
    names = _responses(validation, responses)
    figure, panels = style.panels(len(names), size=(3.3, 3.4))
    legend: dict[str, Artist] = {}
    for axes, name in zip(panels, names, strict=True):
        draw = _draw_outcomes if name in validation.pass_fail_metrics.index else _draw_agreement
        legend |= draw(axes, validation, name)
    return style.finished(figure, legend, _method(validation))


def residuals(
    validation: Validation, responses: Names = None, against: Literal["prediction", "order"] = "prediction"
) -> Figure:
    """Measured less predicted; their ratio for a response fitted in logs.

    Readings that are missing, discounted or only a bound have no residual.

    Parameters
    ----------
    validation : Validation
        The result of `cross_validate`, `evaluate` or `loo`.
    responses : str or sequence of str, optional
        Those to draw, a panel each. By default all that have a reading.
    against : {"prediction", "order"}
        What the horizontal axis shows. In the order of the table's rows, a drift during the runs shows as a slope.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> validation = fs.cross_validate(fs.ResponseSurface(), runs[["current", "pulse"]], runs["Ra"])
    >>> fs.plot.residuals(validation, against="order").axes[0].get_xlabel()
    'Row'
    """
    names = _responses(validation, responses)
    check_choice("against", against, ("prediction", "order"))
    figure, panels = style.panels(len(names), size=(3.3, 2.7))
    labels = row_labels(validation.measured.index)
    numbered = labels.dtype.kind in "iu" and labels.is_monotonic_increasing
    order = labels.to_numpy() if numbered else np.arange(1, len(labels) + 1)
    for axes, name in zip(panels, names, strict=True):
        kept = validation.measured[name].notna() & (validation.censoring[name] == 0) & ~validation.discounted[name]
        measured, predicted = validation.measured[name].to_numpy()[kept], validation.predictions[name].to_numpy()[kept]
        logged = validation.transforms[name].name == "log"
        axes.axhline(1 if logged else 0, color=style.GREY, linestyle="--", linewidth=1)
        errors = measured / predicted if logged else measured - predicted
        style.dots(axes, order[kept] if against == "order" else predicted, errors)
        if logged:
            style.logarithmic(axes, "y" if against == "order" else "xy")
        axes.set(xlabel=style.label(f"Predicted {name}"), ylabel=f"Measured {'÷' if logged else '−'} predicted")
        if against == "order":
            axes.set_xlabel("Row" if numbered else "Place in the table")
            axes.set_title(style.label(name), fontsize=10)
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return style.finished(figure, title=_method(validation))


def comparison(scores: pd.DataFrame, metric: str = "rmse") -> Figure:
    """One metric, for each response and model.

    Parameters
    ----------
    scores : DataFrame
        The result of `compare`.
    metric : str
        One of its columns.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> scores = fs.compare(runs[["current", "pulse"]], runs["Ra"], [fs.LSSVM(), fs.ResponseSurface()], folds=3)
    >>> len(fs.plot.comparison(scores, "r2").axes[0].patches)
    2
    """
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


def tradeoff(model: "MGGP", responses: Names = None) -> Figure:
    """MGGP's best formulas: error on the training rows against complexity.

    Parameters
    ----------
    model : MGGP
        Fitted.
    responses : str or sequence of str, optional
        Those to draw, a panel each. By default all.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.MGGP(population=20, generations=3, runs=1).fit(runs[["current", "pulse"]], runs["Ra"])
    >>> fs.plot.tradeoff(model).axes[0].get_xlabel()
    'Complexity'
    """
    style.check_kind("model", model, "tradeoff_", "a fitted MGGP")
    names = style.chosen("responses", responses, model.responses_)
    figure, panels = style.panels(len(names), size=(3.6, 3.0))
    for axes, name in zip(panels, names, strict=True):
        rows = model.tradeoff_[model.tradeoff_["response"] == name].sort_values("complexity")
        (line,) = axes.plot(rows["complexity"], rows["rmse"], "o-", color=style.BLUE, drawstyle="steps-post", ms=4)
        axes.set(xlabel="Complexity", ylabel=style.label(f"Training RMSE of {name}"), ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return style.finished(figure, {"most accurate formula of its size": line})


def _draw_agreement(axes: Axes, validation: Validation, name: str) -> dict[str, Artist]:
    read = validation.measured[name].notna().to_numpy()
    frames = validation.measured, validation.predictions, validation.censoring, validation.discounted
    measured, predicted, censoring, discounted = (frame[name].to_numpy()[read] for frame in frames)
    # A discounted reading stands at the edge of the others, which it would else squeeze into a corner.
    ends = [extreme(np.append(measured[~discounted], predicted[~discounted])) for extreme in (np.min, np.max)]
    readings, measured, predicted = measured, measured.clip(*ends), predicted.clip(*ends)
    exact, has_interval = (censoring == 0) & ~discounted, validation.lower is not None
    legend: dict[str, Artist] = {"prediction and 95% interval" if has_interval else "prediction": style.key()}
    style.dots(axes, measured[exact], predicted[exact])
    if validation.lower is not None and validation.upper is not None:
        lower, upper = validation.lower[name].to_numpy()[read], validation.upper[name].to_numpy()[read]
        step, faint = len(measured) // style.MANY_POINTS + 1, 0.9 if len(measured) <= 100 else 0.25
        drawn = np.flatnonzero(~discounted)[::step]
        axes.vlines(measured[drawn], lower[drawn], upper[drawn], color=style.SKY, lw=1, alpha=faint, zorder=1.5)
        if (missed := exact & ((measured < lower) | (measured > upper))).any():
            style.dots(axes, measured[missed], predicted[missed], style.VERMILION, marker="D")
            legend["interval misses the measurement"] = style.key("D", style.VERMILION)
    legend |= style.bounded_readings(axes, measured, predicted, censoring, "<>")
    if discounted.any():
        look = {"marker": "X", "markersize": 8}
        legend["discounted"] = style.dots(axes, measured[discounted], predicted[discounted], style.INK, **look)
        rows = row_labels(validation.measured.index)[read]
        for place in np.flatnonzero(discounted)[:_MOST_NAMED_ROWS]:
            point, text = (measured[place], predicted[place]), style.label(f"row {rows[place]}: {readings[place]:g}")
            side: Literal["left", "right"] = "right" if point[0] > np.mean(ends) else "left"
            axes.annotate(text, point, (0, 7), textcoords="offset points", ha=side, fontsize=8)
    (legend["perfect"],) = axes.plot(ends, ends, "--", color=style.GREY, linewidth=1, zorder=1)
    if validation.transforms[name].name == "log":
        style.logarithmic(axes, "xy")
    axes.set(xlabel=style.label(f"Measured {name}"), ylabel=style.label(f"Predicted {name}"))
    scores = validation.metrics if validation.metrics_without_outliers is None else validation.metrics_without_outliers
    without = "\nwithout the discounted" if discounted.any() else ""
    axes.set_title("R² {r2:.3f}, RMSE {rmse:.3g}".format_map(scores.loc[name]) + without, fontsize=10)
    return legend


def _draw_outcomes(axes: Axes, validation: Validation, name: str) -> dict[str, Artist]:
    outcomes = validation.measured[name].to_numpy()
    # Spread sideways, so that equal chances do not hide each other.
    spread = np.random.default_rng(0).uniform(-0.2, 0.2, len(outcomes))
    style.dots(axes, outcomes + spread, validation.predictions[name].to_numpy())
    style.mark_levels(axes, ["fail", "pass"])
    axes.set(xlabel=style.label(f"Measured {name}"), ylabel="Predicted chance of a pass", ylim=(-0.04, 1.04))
    axes.set_title(f"{validation.pass_fail_metrics.loc[name, 'hit_rate']:.0%} called right", fontsize=10)
    return {}


def _responses(validation: Validation, responses: Names) -> list[str]:
    style.check_kind("validation", validation, "predictions", "the result of cross_validate, evaluate or loo")
    if not (read := validation.measured.dropna(axis=1, how="all").columns.tolist()):
        raise ValueError("these rows have no reading to draw")
    return style.chosen("responses", responses, read)


def _method(validation: Validation) -> str:
    return validation.method[:1].upper() + validation.method[1:]
