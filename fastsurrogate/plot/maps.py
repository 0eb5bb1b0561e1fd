"""Contour maps over two inputs or a three-part mixture, with the runs and the feasible region."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .._arrays import Floats
from .._parallel import serial_blas
from .._settings import listed
from ..data.levels import Level
from ..optimize.problem import Problem
from . import style
from .averages import by_influence
from .sections import Section, Subject
from .style import Names
from .words import Words

_SIDE = 81
_VEIL = (1.0, 1.0, 1.0, 0.6)
_RUN = {"markeredgecolor": style.INK, "markeredgewidth": 0.7, "clip_on": False, "in_layout": False, "zorder": 4}
# Where each part of a mixture is at its most: left, right and top.
_CORNERS = np.array([[0.0, 1.0, 0.5], [0.0, 0.0, 0.75**0.5]])


class NoMapError(ValueError):
    """The model lacks the inputs for this map."""


@serial_blas()
def contours(
    model: Subject,
    x: str | None = None,
    y: str | None = None,
    *,
    responses: Names = None,
    by: str | None = None,
    at: Mapping[str, Level] | None = None,
    limits: Names = None,
) -> Figure:
    """Each response over two numeric inputs. Where a limit is broken is hatched, and what is unlike any run is grey.

    Parameters
    ----------
    model : Model, list of Model, or Front
        A `Front` brings its goals, and holds the other inputs at its knee.
    x, y : str, optional
        By default the two inputs with the largest effects.
    responses : str or sequence of str, optional
        Those to draw. By default all.
    by : str, optional
        A categorical input, with a map for each level. By default the first that has at most four.
    at : mapping, optional
        Values for the other inputs, which are otherwise held at their mean or commonest level.
    limits : str or sequence of str, optional
        As in a search.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.ResponseSurface().fit(runs[["current", "pulse"]], runs["Ra"])
    >>> fs.plot.contours(model, "pulse", limits="Ra <= 8").axes[0].get_ylabel()
    'current'
    """
    section = Section(model, by, at, limits)
    names = _map_inputs(section, x, y)
    rows, logs = section.problem.rows_of(names), [section.problem.domains[name].log for name in names]
    sides = [_side(section, row, log) for row, log in zip(rows, logs, strict=True)]

    def frame(axes: Axes) -> None:
        axes.set(xlabel=style.label(names[0]), ylabel=style.label(names[1]))
        style.logarithmic(axes, "x" * logs[0] + "y" * logs[1])
        axes.set(xlim=sides[0][[0, -1]], ylim=sides[1][[0, -1]])

    return _maps(section, responses, dict(zip(rows, np.meshgrid(*sides), strict=True)), lambda codes: codes, frame)


@serial_blas()
def ternary(
    model: Subject,
    *,
    responses: Names = None,
    by: str | None = None,
    at: Mapping[str, Level] | None = None,
    limits: Names = None,
) -> Figure:
    """Each response over the triangle of three inputs that add up to a total in the runs, shaded as in `contours`.

    Each side of the triangle is where one part is at its least.

    Parameters
    ----------
    model : Model, list of Model, or Front
        A `Front` brings its goals, and holds the other inputs at its knee.
    responses : str or sequence of str, optional
        Those to draw. By default all.
    by : str, optional
        A categorical input, with a map for each level. By default the first that has at most four.
    at : mapping, optional
        Values for the other inputs, which are otherwise held at their mean or commonest level.
    limits : str or sequence of str, optional
        As in a search.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> blends = [(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)]
    >>> model = fs.ResponseSurface().fit(blends, [a * b + c for a, b, c in blends])
    >>> fs.plot.ternary(model).axes[0].get_title()
    'y'
    """
    section = Section(model, by, at, limits)
    if (total := section.mixture) is None:
        raise NoMapError("a ternary map needs three inputs that add up to the same total in every run")
    rows = sorted(total.rows)
    least = np.array([section.ends(row)[0] for row in rows])
    room = total.value - least.sum()
    up, across = np.meshgrid(*[np.linspace(0, 1, _SIDE)] * 2, indexing="ij")
    parts = least[:, None, None] + room * np.array([(1 - up) * (1 - across), (1 - up) * across, up])
    names = [section.problem.names[row] for row in rows]
    return _maps(
        section,
        responses,
        dict(zip(rows, parts, strict=True)),
        lambda codes: _CORNERS @ ((codes - least[:, None]) / room),
        lambda axes: _triangle(axes, names, least, room),
    )


def _maps(
    section: Section,
    responses: Names,
    varied: dict[int, Floats],
    placed: Callable[[Floats], Floats],
    frame: Callable[[Axes], None],
) -> Figure:
    """`varied` has a square of codes for some inputs, `placed` takes those to the page, and `frame` draws the axes."""
    problem, levels, rows = section.problem, section.levels, list(varied)
    names = style.chosen("responses", responses, [response.name for response in problem.responses.values()])
    size = (5.2, 4.2) if len(names) * len(levels) == 1 else (3.7, 3.0) if len(levels) < 3 else (2.9, 2.6)
    figure, panels = style.panels(len(names) * len(levels), None if section.by is None else len(levels), size)
    batches, words = section.batches(varied), Words(section.models)
    page = placed(np.reshape(list(varied.values()), (len(rows), -1))).reshape(2, _SIDE, _SIDE)
    legend: dict[str, Artist] = {}
    for number, name in enumerate(names):
        row, own = problem.names.index(name), panels[number * len(levels) :][: len(levels)]
        bands = _bands(np.array([batch[row] for batch in batches]), problem.responses[row].transform.name == "log")
        for axes, batch, level in zip(own, batches, levels, strict=True):
            filled = axes.contourf(*page, batch[row].reshape(_SIDE, _SIDE), cmap=style.COLOUR_MAP, **bands)
            legend |= _overlay(axes, problem, page, batch)
            frame(axes)
            x, y = placed(section.runs_like(batch)[rows])
            # A run at 0 on a logarithmic axis, or a wild one, is off the map.
            on = (np.abs(axes.transLimits.transform(axes.transScale.transform(np.c_[x, y])) - 0.5) < 0.51).all(axis=1)
            legend["runs"] = style.dots(axes, x[on], y[on], "white", **_RUN)
            title = words.quantity(name) + ("" if section.by is None else f", {section.by} = {level}")
            axes.set_title(style.label(title), fontsize=10)
        scale = figure.colorbar(filled, ax=own, pad=0.02, aspect=16, format="%.12g").ax
        scale.tick_params(labelsize=9)
        scale.minorticks_off()
    return style.finished(figure, legend, section.caption(rows))


def _map_inputs(section: Section, x: str | None, y: str | None) -> list[str]:
    problem = section.problem
    free = {problem.names[row] for row in problem.free if problem.spans[row] > 0} - {
        *problem.factors.levels,
        *section.held,
    }
    varied = [name for name in by_influence(section.models) if name in free]
    if len(varied) < 2:
        raise NoMapError(f"a map needs two numeric inputs that vary freely, and there is {listed(varied) or 'none'}")
    given = [None if name is None else style.chosen(side, name, varied)[0] for side, name in (("x", x), ("y", y))]
    if given[0] is not None and given[0] == given[1]:
        raise ValueError(f"x and y are both {given[0]!r}")
    spare = sorted([name for name in varied if name not in given][: given.count(None)], key=problem.names.index)
    return [spare.pop(0) if name is None else name for name in given]


def _side(section: Section, row: int, log: bool) -> Floats:
    low, high = section.ends(row)
    if not log:
        return np.linspace(low, high, _SIDE)
    return np.geomspace(low or section.runs[row][section.runs[row] > 0].min(), high, _SIDE)


def _triangle(axes: Axes, names: list[str], least: Floats, room: float) -> None:
    """Each part has its scale on the side that ends at its corner, and a line at each of the scale's values."""
    axes.set(xlim=(-0.14, 1.14), ylim=(-0.2, 0.92), aspect="equal")
    axes.set_axis_off()
    axes.fill(*_CORNERS, fill=False, edgecolor=style.INK, linewidth=0.8, zorder=3)
    for part, name in enumerate(names):
        own, after, before = np.roll(_CORNERS, -part, axis=1).T
        outwards = ((own + before) / 2 - after) / 0.75**0.5
        look: dict[str, Any] = {"ha": "center", "va": "center", "rotation": (60, 0, -60)[part]}
        axes.annotate(style.label(name, 28, 1), (own + before) / 2 + 0.16 * outwards, fontsize=10, **look)
        for value in MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(least[part], least[part] + room):
            if 0.05 < (share := (value - least[part]) / room) < 0.95:
                start, end = (share * own + (1 - share) * corner for corner in (before, after))
                axes.plot(*np.c_[start, end], color="white", linewidth=0.5, alpha=0.6)
                axes.annotate(f"{value:.10g}", start + 0.055 * outwards, fontsize=8, **look)


def _bands(values: Floats, logged: bool) -> dict[str, Any]:
    """The same colours for the maps of all levels."""
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    if logged and high > 30 * low > 0:
        steps = np.outer(10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1), [1, 2, 5]).ravel()
        return {"levels": steps[max(steps.searchsorted(low) - 1, 0) : steps.searchsorted(high) + 1], "norm": LogNorm()}
    return {"levels": MaxNLocator(14, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)}


def _overlay(axes: Axes, problem: Problem, page: Floats, batch: Floats) -> dict[str, Artist]:
    """Hatch where a limit is broken, and outline the settings that are like the runs."""
    legend: dict[str, Artist] = {}
    if problem.limits:
        # Clipped, so that an undefined value counts as broken and the edge still falls between grid points.
        excess = problem.excess(problem.limit_values(batch)).max(axis=0).clip(-1, 1).reshape(_SIDE, _SIDE)
        if excess.max() > 0:
            veil = axes.contourf(*page, excess, [1e-12, 2], colors=[_VEIL], hatches=["///"])
            veil.set(edgecolor=style.INK, linewidth=1.0, hatch_linewidth=0.4)
            broken = "breaks a limit or an input's range" if problem.followers else "breaks a limit"
            legend[broken] = Patch(facecolor=_VEIL, edgecolor=style.INK, hatch="///", hatch_linewidth=0.4)
    beyond = (batch[problem.distance].clip(max=4) - problem.largest).reshape(_SIDE, _SIDE)
    if beyond.max() > 0:
        axes.contourf(*page, beyond, [0, 4], colors=[(0.85, 0.85, 0.85, 0.75)])
        legend["unlike any run"] = Patch(facecolor="0.85")
    return legend
