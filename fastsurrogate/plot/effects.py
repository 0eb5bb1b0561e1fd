"""Figures of what each input does."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .._arrays import Floats
from .._parallel import serial_blas
from .._settings import check_choice
from ..assess.sensitivity import sensitivity
from ..models.base import Model
from ..models.predictive import Predictive
from . import style

_VALUES = 33
# The runs over which a curve is averaged, and over which its band is worked out, which costs far more.
_CURVE_RUNS, _BAND_RUNS = 256, 32
_MOST_BARS = 40
_MEASURES = {
    "length_scale": "Relevance (share of 1 / length scale)",
    "sobol": "Share of the variance (total Sobol index)",
}


def main_effects(model: Model, responses: Any = None, inputs: Any = None) -> Figure:
    """Each response against each input, averaged over the settings that the other inputs had in the runs.

    A Gaussian process adds a band that holds this average with 95% probability.
    """
    style.check_kind("model", model, "_surrogate", "a fitted model")
    names, inputs = (
        style.chosen("responses", responses, model.responses_),
        style.chosen("inputs", inputs, model.inputs_),
    )
    columns = len(inputs) if len(inputs) <= 5 else min((5, 4, 3), key=lambda count: -len(inputs) % count)
    step = len(inputs) + -len(inputs) % columns
    figure, panels = style.panels(step * len(names), columns, (2.9 if columns < 4 else 2.4, 2.4))
    legend: dict[str, Artist] = {}
    for number, name in enumerate(names):
        response, own = model._surrogate.position(name), panels[number * step :][:step]
        for axes, input_name in zip(own, inputs, strict=False):
            legend |= _draw_effect(axes, model, response, model._training.factors.position(input_name))
        style.share_vertical(own[: len(inputs)], name)
        for spare in own[len(inputs) :]:
            spare.remove()
    return style.finished(figure, legend)


def relevance(model: Model, measure: str | None = None, responses: Any = None) -> Figure:
    """How much each input matters to each response.

    `measure` is "length_scale", a Gaussian process's `relevance_` and its default, or "sobol", from `sensitivity`.
    """
    style.check_kind("model", model, "_surrogate", "a fitted model")
    measures = list(_MEASURES) if hasattr(model, "relevance_") else ["sobol"]
    check_choice("measure", measure := measure or measures[0], measures)
    if measure == "sobol":
        totals = sensitivity(model)["total"]
        shares = pd.DataFrame({name: totals[name] for name in model.responses_})
    else:
        shares = model.relevance_.T
    shares = shares[style.chosen("responses", responses, model.responses_)]
    figure, panels = style.panels(shares.shape[1], size=(3.3, 0.7 + 0.27 * min(len(shares), _MOST_BARS)))
    shares = shares.loc[shares.mean(axis=1).sort_values(ascending=False, kind="stable").index]
    shown = shares.head(_MOST_BARS)
    for axes, (name, values) in zip(panels, shown.items(), strict=True):
        style.bars(axes, values, "%.2f")
        axes.set_xlim(0, 1.2 * shares.max(axis=None) if shares.max(axis=None) > 0 else 1)
        axes.set_title(style.label(name), fontsize=10)
    figure.supxlabel(_MEASURES[measure], fontsize=10)
    title = f"The {len(shown)} most relevant of {len(shares)} inputs" if len(shown) < len(shares) else None
    return style.finished(figure, title=title)


def by_influence(models: list[Model]) -> list[str]:
    """The inputs, from the largest main effects to the least, each effect as a share of its response's range."""
    sizes: dict[str, float] = defaultdict(float)
    for model in models:
        for response, measured in enumerate(model._training.measured):
            span = np.ptp(model._responses[response].transform.forward(measured)) or 1.0
            for position, name in enumerate(model.inputs_):
                sizes[name] += np.ptp(_curve(model, response, position, _BAND_RUNS)) / span
    return sorted(sizes, key=lambda name: -sizes[name])


def _values(model: Model, position: int) -> Floats:
    factors = model._training.factors
    count = factors.level_counts[position] or _VALUES
    return np.unique(np.linspace(factors.lower[position], factors.upper[position], count))


def _settings(model: Model, position: int, most_runs: int) -> Floats:
    """Codes (inputs, values, runs): the runs, or a fixed sample of them, with one input set to each of its values."""
    codes, values = model._training.codes, _values(model, position)
    if codes.shape[1] > most_runs:
        codes = codes[:, np.random.default_rng(0).choice(codes.shape[1], most_runs, replace=False)]
    settings = codes[:, None].repeat(len(values), axis=1)
    settings[position] = values[:, None]
    return settings


def _curve(model: Model, response: int, position: int, most_runs: int) -> Floats:
    """The main effect on the modelled scale."""
    settings = _settings(model, position, most_runs)
    means = np.empty(settings.shape[1:])
    model._responses[response].function.mean(settings.reshape(len(settings), -1), means.reshape(-1))
    return means.mean(axis=1)


@serial_blas()
def _scale(model: Model, response: int, position: int) -> Floats:
    """Errors at different runs partly cancel in an average, so this needs their covariance."""
    function = model._responses[response].function
    settings = _settings(model, position, _BAND_RUNS).transpose(1, 0, 2).copy()
    variances = np.array([function.covariance(codes, noise=False).mean() for codes in settings])
    return np.sqrt(variances.clip(min=0))


def _draw_effect(axes: Axes, model: Model, response: int, position: int) -> dict[str, Artist]:
    training, name, transform = model._training, model.inputs_[position], model._responses[response].transform
    values, curve = _values(model, position), _curve(model, response, position, _CURVE_RUNS)
    joined = name not in model.levels_ and len(values) > 1
    step = training.rows // style.MANY_POINTS + 1
    style.dots(axes, training.codes[position, ::step], training.measured[response, ::step], "0.65", markersize=3)
    (line,) = axes.plot(
        values, transform.inverse(curve), "-" if joined else "o", color=style.BLUE, linewidth=2, zorder=4
    )
    legend: dict[str, Artist] = {"measured": style.key(colour="0.65", markersize=3), "average prediction": line}
    if model._responses[response].function.has_std:
        band = values, *Predictive(transform, curve, _scale(model, response, position)).interval(0.95)
        if joined:
            axes.fill_between(*band, color=style.SKY, alpha=0.45, linewidth=0, zorder=3)
        else:
            axes.vlines(*band, color=style.SKY, alpha=0.45, linewidth=min(14, 100 / len(values)), zorder=3)
        legend["95% interval of the average"] = Patch(facecolor=style.SKY, alpha=0.45)
    if name in model.levels_:
        style.mark_levels(axes, model.levels_[name])
    if transform.name == "log":
        style.logarithmic(axes, "y")
    axes.set_xlabel(style.label(name, 26))
    return legend
