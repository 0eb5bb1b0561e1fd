"""Figures of what each input does."""

from itertools import cycle
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .._settings import check_choice, check_integer
from ..assess.sensitivity import sensitivity
from ..models.base import Model
from . import style
from .averages import average, by_influence, interaction_sizes, std_of_average, values_of
from .style import Names
from .words import Words

_MOST_BARS, _MOST_PAIRED_INPUTS = 40, 8
_MEASURES = {
    "length_scale": "Relevance (share of 1 / length scale)",
    "sobol": "Share of the variance (total Sobol index)",
}


def main_effects(model: Model, responses: Names = None, inputs: Names = None) -> Figure:
    """Each response against each input, averaged over the settings that the other inputs had in the runs.

    A model with intervals adds a band that holds this average with 95% probability. Discounted readings are left out.
    As one part of a mixture changes, the others keep their proportions and the total.

    Parameters
    ----------
    model : Model
        Fitted.
    responses, inputs : str or sequence of str, optional
        Those to draw. By default all.

    Returns
    -------
    matplotlib.figure.Figure

    References
    ----------
    Friedman (2001), "Greedy function approximation: a gradient boosting machine", on partial dependence.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.ResponseSurface().fit(runs[["current", "pulse"]], runs["Ra"])
    >>> [axes.get_xlabel() for axes in fs.plot.main_effects(model).axes]
    ['current', 'pulse']
    """
    style.check_kind("model", model, "_surrogate", "a fitted model")
    names = style.chosen("responses", responses, model.responses_)
    inputs = style.chosen("inputs", inputs, model.inputs_)
    columns = len(inputs) if len(inputs) <= 5 else min((5, 4, 3), key=lambda count: -len(inputs) % count)
    step = len(inputs) + -len(inputs) % columns
    figure, panels = style.panels(step * len(names), columns, (2.9 if columns < 4 else 2.4, 2.4))
    legend: dict[str, Artist] = {}
    for number, name in enumerate(names):
        response, own = model._surrogate.position(name), panels[number * step :][:step]
        for axes, input_name in zip(own, inputs, strict=False):
            legend |= _draw_effect(axes, model, response, model._training.factors.position(input_name))
        style.share_vertical(own[: len(inputs)], Words([model]).quantity(name))
        for spare in own[len(inputs) :]:
            spare.remove()
    return style.finished(figure, legend)


def interactions(model: Model, responses: Names = None, inputs: Names = None, pairs: int = 3) -> Figure:
    """Each response against one input, with a line for each level, or for a low, middle and high value, of another.

    Lines that are not parallel show an interaction. The other inputs are averaged over, as in `main_effects`.

    Parameters
    ----------
    model : Model
        Fitted.
    responses : str or sequence of str, optional
        Those to draw, a row each. By default all.
    inputs : str or sequence of str, optional
        Two or more, from which the pairs are made. By default the eight with the largest main effects.
    pairs : int
        How many pairs to draw for each response, starting with the strongest interaction.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.ResponseSurface().fit(runs[["material", "current"]], runs["MRR"])
    >>> [line.get_label() for line in fs.plot.interactions(model).axes[0].lines]
    ['Copper', 'Graphite']
    """
    style.check_kind("model", model, "_surrogate", "a fitted model")
    names = style.chosen("responses", responses, model.responses_)
    positions = paired_inputs(model, inputs)
    if len(positions) < 2:
        raise ValueError("an interaction needs two inputs")
    count = min(check_integer("pairs", pairs, 1), len(positions) * (len(positions) - 1) // 2)
    figure, panels = style.panels(count * len(names), count if len(names) > 1 and count > 1 else None, (3.1, 2.7))
    for number, name in enumerate(names):
        response, own = model._surrogate.position(name), panels[number * count :][:count]
        for axes, pair in zip(own, interaction_sizes(model, response, positions), strict=False):
            _draw_interaction(axes, model, response, pair)
        style.share_vertical(own, Words([model]).quantity(name))
    return style.finished(figure)


def paired_inputs(model: Model, inputs: Names = None) -> list[int]:
    """The positions of the inputs among which interactions are looked for."""
    names = by_influence([model])[:_MOST_PAIRED_INPUTS] if inputs is None else inputs
    return sorted(map(model.inputs_.index, style.chosen("inputs", names, model.inputs_)))


def relevance(model: Model, measure: Literal["length_scale", "sobol"] | None = None, responses: Names = None) -> Figure:
    """How much each input matters to each response.

    Parameters
    ----------
    model : Model
        Fitted.
    measure : {"length_scale", "sobol"}, optional
        A Gaussian process's `relevance_`, which is its default, or the total index from `sensitivity`.
    responses : str or sequence of str, optional
        Those to draw, a panel each. By default all.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.ResponseSurface().fit(runs[["current", "pulse"]], runs["Ra"])
    >>> fs.plot.relevance(model).axes[0].get_yticklabels()[0].get_text()
    'current'
    """
    style.check_kind("model", model, "_surrogate", "a fitted model")
    measures = list(_MEASURES) if hasattr(model, "relevance_") else ["sobol"]
    check_choice("measure", chosen := measure or measures[0], measures)
    if chosen == "sobol":
        totals = sensitivity(model)["total"]
        shares = pd.DataFrame({name: totals[name] for name in model.responses_})
    else:
        shares = model.relevance_.T  # type: ignore[attr-defined]
    shares = shares[style.chosen("responses", responses, model.responses_)]
    figure, panels = style.panels(shares.shape[1], size=(3.3, 0.7 + 0.27 * min(len(shares), _MOST_BARS)))
    shares = shares.loc[shares.mean(axis=1).sort_values(ascending=False, kind="stable").index]
    shown = shares.head(_MOST_BARS)
    for axes, (name, values) in zip(panels, shown.items(), strict=True):
        style.bars(axes, values, "%.2f")
        axes.set_xlim(0, 1.2 * shares.max(axis=None) if shares.max(axis=None) > 0 else 1)
        axes.set_title(style.label(name), fontsize=10)
    figure.supxlabel(_MEASURES[chosen], fontsize=10)
    title = f"The {len(shown)} most relevant of {len(shares)} inputs" if len(shown) < len(shares) else None
    return style.finished(figure, title=title)


def _draw_effect(axes: Axes, model: Model, response: int, position: int) -> dict[str, Artist]:
    fitted, values = model._responses[response], values_of(model, position)
    curve = average(model, response, {position: values})
    joined = model.inputs_[position] not in model.levels_ and len(values) > 1
    legend = _draw_readings(axes, model, response, position)
    (legend["average prediction"],) = axes.plot(
        values, fitted.transform.inverse(curve), "-" if joined else "o", color=style.BLUE, linewidth=2, zorder=4
    )
    if fitted.function.has_std:
        band = values, *fitted.distribution(curve, std_of_average(model, response, position, values)).interval(0.95)
        if joined:
            axes.fill_between(*band, color=style.SKY, alpha=0.45, linewidth=0, zorder=3)
        else:
            axes.vlines(*band, color=style.SKY, alpha=0.45, linewidth=min(14, 100 / len(values)), zorder=3)
        legend["95% interval of the average"] = Patch(facecolor=style.SKY, alpha=0.45)
    _scale_axes(axes, model, response, position)
    return legend


def _draw_readings(axes: Axes, model: Model, response: int, position: int) -> dict[str, Artist]:
    training, fitted = model._training, model._responses[response]
    left_out = [*fitted.discounted_rows, *(row for _, row in training.wild_cells)]
    rows = np.setdiff1d(fitted.rows, left_out)[:: training.rows // style.MANY_POINTS + 1]
    x, y, censoring = training.codes[position, rows], training.measured[response, rows], training.censoring_of(response)
    exact = censoring[rows] == 0
    style.dots(axes, x[exact], y[exact], "0.65", markersize=3)
    legend: dict[str, Artist] = {"measured": style.key(colour="0.65", markersize=3)}
    return legend | style.bounded_readings(axes, x, y, censoring[rows], "v^")


def _draw_interaction(axes: Axes, model: Model, response: int, pair: tuple[int, int]) -> None:
    # The input with fewer values gives the lines.
    along, across = sorted(pair, key=lambda position: -len(values_of(model, position)))
    name, words = model.inputs_[across], Words([model])
    values, held = values_of(model, along), values_of(model, across, 3)[: len(style.COLOURS)]
    curves = model._responses[response].transform.inverse(average(model, response, {across: held, along: values}))
    for code, curve, colour, dashes in zip(held, curves, style.COLOURS, cycle(["-", "--", "-."])):
        text = words.value(name, model.levels_[name][int(code)] if name in model.levels_ else code)
        marker = "o" if model.inputs_[along] in model.levels_ else ""
        axes.plot(values, curve, linestyle=dashes, marker=marker, color=colour, label=style.label(text, 16, 1))
    labels = [str(line.get_label()) for line in axes.lines]
    axes.legend(axes.lines, labels, title=style.label(name, 16, 2), title_fontsize=8, fontsize=8, framealpha=0.7)
    _scale_axes(axes, model, response, along)


def _scale_axes(axes: Axes, model: Model, response: int, position: int) -> None:
    name = model.inputs_[position]
    if name in model.levels_:
        style.mark_levels(axes, model.levels_[name])
    if name in model.log_inputs_:
        style.logarithmic(axes, "x")
    if model._responses[response].transform.name == "log":
        style.logarithmic(axes, "y")
    axes.set_xlabel(style.label(name, 26))
