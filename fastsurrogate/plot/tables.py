"""Figures of measurements alone, with no model."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from .._settings import check_choice
from ..data.augmentation import augmentation_check
from ..data.columns import columns_of, numbers_of
from . import style

if TYPE_CHECKING:
    from ..designs.taguchi import Analysis


def signal_to_noise(analysis: "Analysis", of: Literal["signal_to_noise", "means"] = "signal_to_noise") -> Figure:
    """Each factor's main effect by level, with the level of the best signal-to-noise ratio starred.

    Parameters
    ----------
    analysis : taguchi.Analysis
        The result of `taguchi.analyze`.
    of : {"signal_to_noise", "means"}
        Whether to average the ratios or the readings.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.turning()
    >>> analysis = fs.taguchi.analyze(runs[["speed", "feed"]], runs[["Rz1", "Rz2", "Rz3"]])
    >>> len(fs.plot.signal_to_noise(analysis).axes)
    2
    """
    style.check_kind("analysis", analysis, "best", "the result of taguchi.analyze")
    check_choice("of", of, ("signal_to_noise", "means"))
    averages = getattr(analysis, of)
    overall = analysis.runs["mean" if of == "means" else of].mean()
    figure, panels = style.panels(len(analysis.best), size=(2.6, 2.8))
    for axes, (factor, best) in zip(panels, analysis.best.items(), strict=True):
        levels, values = averages[factor].index.tolist(), averages[factor].to_numpy()
        mean_line = axes.axhline(overall, color=style.GREY, linestyle="--", linewidth=1)
        axes.plot(values, "o-", color=style.BLUE, markersize=5)
        (star,) = axes.plot(levels.index(best), values[levels.index(best)], "*", color=style.VERMILION, markersize=14)
        style.mark_levels(axes, levels)
        axes.set_xlabel(style.label(factor, 28))
        axes.margins(y=0.1)
    style.share_vertical(panels, "Mean reading" if of == "means" else "Mean S/N (dB)")
    goal = {"variance": "least variance", "nominal": "nominal is best"}.get(analysis.goal, f"{analysis.goal} is better")
    return style.finished(
        figure,
        {"level with the best S/N": star, "mean of all runs": mean_line},
        f"Goal: {goal}. A higher S/N is always better.",
    )


def augmentation(table: pd.DataFrame, augmented: pd.DataFrame, columns: style.Names = None) -> Figure:
    """Each numeric column's distribution before and after `augment`, with the Kolmogorov–Smirnov test.

    Parameters
    ----------
    table, augmented : DataFrame
        What `augment` was given, and what it returned.
    columns : str or sequence of str, optional
        Those to draw, a panel each. By default all numeric ones.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.turning()
    >>> fs.plot.augmentation(runs, fs.augment(runs), "Rz").axes[0].get_xlabel()
    'Rz'
    """
    tests = augmentation_check(table, augmented).rename(index=str)
    names = style.chosen("columns", columns, tests.index.tolist())
    figure, panels = style.panels(len(names), size=(3.1, 2.6))
    legend: dict[str, Artist] = {}
    for axes, name in zip(panels, names, strict=True):
        before, after = (numbers_of(columns_of(one, [name])[0].dropna()) for one in (table, augmented))
        edges = np.histogram_bin_edges(np.concatenate([before, after]), int(np.clip(2 * len(before) ** 0.5, 8, 40)))
        shares = [100 * np.histogram(values, edges)[0] / len(values) for values in (before, after)]
        legend[f"measured ({len(before):,} rows)"] = axes.stairs(shares[0], edges, fill=True, color=style.SKY)
        legend[f"augmented ({len(after):,} rows)"] = axes.stairs(shares[1], edges, color=style.VERMILION, linewidth=1.8)
        axes.set(xlabel=style.label(name), ylabel="% of rows")
        axes.set_title("D = {statistic:.3f}, p = {p:.4f}".format_map(tests.loc[name]), fontsize=10)
    return style.finished(figure, legend)
