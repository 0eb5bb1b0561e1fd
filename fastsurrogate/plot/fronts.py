"""The Pareto front, with its picks and the best measured runs."""

from collections.abc import Sequence
from itertools import combinations, cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from .._arrays import Floats, Ints
from . import style

if TYPE_CHECKING:
    from ..optimize.front import Front

# Along each side, by dimensions. A cell is smaller than a marker, so one point in each looks like all of them.
_CELLS = {2: 200, 3: 80}
_PICK_MARKERS = "s^DvP<h>"
_MOST_PAIRS, _MOST_NAMED_LEVELS = 6, 24


def front(front: "Front", objectives: style.Names = None) -> Figure:
    """The front in two dimensions, with a colour for each level of `by`, or else for a third objective.

    More objectives get a panel per pair, or past four, one for each against the first.

    Parameters
    ----------
    front : Front
        The result of a search.
    objectives : str or sequence of str, optional
        Numeric columns of `front.table`. By default the search's objectives.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.ResponseSurface().fit(runs[["current", "pulse"]], runs[["Ra", "MRR", "OC"]])
    >>> fs.plot.front(fs.sweep(model, minimize="Ra", maximize="MRR", points=11)).axes[0].get_xlabel()
    'Ra (lower is better)'
    """
    names = _columns(front, objectives)
    if len(names) == 1:
        return _single(front, names[0])
    shaded = None
    if len(names) == 3 and front.goals.by is None:
        shaded = names.pop(_third(front) if objectives is None else 2)
    pairs = list(combinations(names, 2))
    pairs = pairs if len(pairs) <= _MOST_PAIRS else pairs[: len(names) - 1]
    figure, panels = style.panels(len(pairs), min(len(pairs), 3), (6.4, 4.0) if len(pairs) == 1 else (3.5, 3.3))
    for axes, pair in zip(panels, pairs, strict=True):
        legend = _draw(axes, front, pair, shaded)
    return style.finished(figure, legend)


def front_3d(front: "Front", objectives: style.Names = None) -> Figure:
    """The front over three objectives.

    Parameters
    ----------
    front : Front
        The result of a search.
    objectives : sequence of str, optional
        Three numeric columns of `front.table`. By default the first three objectives.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.ResponseSurface().fit(runs[["current", "pulse"]], runs[["Ra", "MRR", "OC"]])
    >>> fs.plot.front_3d(fs.sweep(model, minimize=["Ra", "OC"], maximize="MRR", points=11)).axes[0].name
    '3d'
    """
    names = _columns(front, objectives)[: 3 if objectives is None else None]
    if len(names) != 3:
        raise ValueError(f"objectives must name three columns for a figure in 3-D, not {len(names)}")
    figure, (axes,) = style.panels(1, size=(6.6, 5.2), projection="3d", computed_zorder=False)
    legend = _draw(axes, front, names, names[2] if front.goals.by is None else None)
    axes.set(zlabel=_direction(front, names[2]))
    axes.view_init(22, -55)  # type: ignore[attr-defined]
    axes.set_box_aspect(None, zoom=0.94)  # type: ignore[call-arg]
    return style.finished(figure, legend)


def one_per_cell(columns: Sequence[Floats]) -> Ints:
    """The positions of enough points to draw: the first in each cell of a fine lattice."""
    side, cells = _CELLS[len(columns)], np.zeros(len(columns[0]), dtype=np.int64)
    for values in columns:
        low, span = values.min(), np.ptp(values) or 1.0
        cells *= side
        cells += ((values - low) * ((side - 1) / span)).astype(np.int64)
    first = np.full(side ** len(columns), len(cells))
    np.minimum.at(first, cells, np.arange(len(cells)))
    return np.sort(first[first < len(cells)])


def _columns(front: "Front", objectives: style.Names) -> list[str]:
    style.check_kind("front", front, "picks", "the result of sweep, optimum or nsga2")
    numeric = front.table.select_dtypes("number").columns.tolist()
    return style.chosen("objectives", front.goals.objectives if objectives is None else objectives, numeric)


def _third(front: "Front") -> int:
    """Of three objectives, the one to show by colour: the other two conflict most."""
    values = front.table[front.goals.objectives].iloc[:: len(front.table) // style.MANY_POINTS + 1] * front.goals.signs
    # Rounded, so that the user's order decides between pairs that conflict about equally.
    agreement = values.corr().fillna(1.0).round(1).to_numpy()
    return min((2, 1, 0), key=lambda third: agreement[third - 1, third - 2])


def _direction(front: "Front", name: str) -> str:
    better = dict(zip(front.goals.objectives, np.where(front.goals.signs > 0, "lower", "higher"), strict=True)).get(
        name
    )
    return style.label(name if better is None else f"{name} ({better} is better)")


def _draw(axes: Any, front: "Front", names: Sequence[str], shaded: str | None) -> dict[str, Artist]:
    """The front on flat or 3-D axes, and the legend's entries."""
    table, by = front.table, front.goals.by
    columns = [table[name].to_numpy(np.float64) for name in names]
    kept = np.arange(len(table)) if len(table) <= style.MANY_POINTS else one_per_cell(columns)
    size = 5.0 if len(table) <= 100 else 3.5 if len(table) <= style.MANY_POINTS else 2.5
    legend: dict[str, Artist] = {}
    colours = _level_colours(front)
    if shaded is not None:
        shades = table[shaded].to_numpy(np.float64)
        in_3d = {"depthshade": False} if len(names) == 3 else {}
        points = axes.scatter(*(one[kept] for one in columns), s=size**2, c=shades[kept], lw=0, **in_3d)
        as_image = len(kept) > style.MANY_POINTS and not in_3d  # matplotlib cannot rasterise points in 3-D.
        points.set(cmap=style.COLOUR_MAP, clim=(shades.min(), shades.max()), rasterized=as_image)
        if shaded not in names:
            axes.figure.colorbar(points, ax=axes, label=_direction(front, shaded), aspect=28)
        legend["predicted front"] = style.key(colour=colormaps[style.COLOUR_MAP](0.5))
    else:
        for level, rows in ({None: kept} if by is None else table.groupby(by).indices).items():
            if by is not None and len(rows) > style.MANY_POINTS:
                rows = rows[one_per_cell([one[rows] for one in columns])]
            colour, many = colours.get(level, style.BLUE), len(table) > style.MANY_POINTS
            axes.plot(*(one[rows] for one in columns), "o", color=colour, ms=size, mew=0, rasterized=many)
            if len(colours) <= _MOST_NAMED_LEVELS:
                legend["predicted front" if by is None else f"{by} = {level}"] = style.key(colour=colour)
    if len(front.measured) and set(names) <= set(front.measured.columns):
        (legend["best measured runs"],) = axes.plot(
            *(front.measured[one] for one in names), "x", color=style.INK, mew=1.5
        )
    for (pick, rows), marker in zip(_merged_picks(front).items(), cycle(_PICK_MARKERS)):
        marker, size = ("*", 16) if "knee" in pick else (marker, 9)
        look = {"markersize": size, "markeredgecolor": style.INK, "markeredgewidth": 1.1, "zorder": 5}
        faces = [style.VERMILION] * len(rows) if by is None else [colours[level] for level in rows[by]]
        for face, point in zip(faces, rows[list(names)].to_numpy(), strict=True):
            axes.plot(*point[:, None], marker=marker, color=face, **look)
        legend[", ".join(pick)] = style.key(marker, style.VERMILION if by is None else "white", **look)
    axes.set(xlabel=_direction(front, names[0]), ylabel=_direction(front, names[1]))
    return legend


def _level_colours(front: "Front") -> dict[Any, Any]:
    levels = [] if front.goals.by is None else sorted(set(front.picks[front.goals.by]))
    few = len(levels) <= len(style.COLOURS)
    colours = style.COLOURS if few else map(tuple, colormaps[style.COLOUR_MAP](np.linspace(0, 1, len(levels))))
    return dict(zip(levels, colours, strict=False))


def _merged_picks(front: "Front") -> dict[tuple[str, ...], pd.DataFrame]:
    """Each pick's rows, one per level. Picks that are the same points share an entry."""
    merged: dict[tuple[str, ...], pd.DataFrame] = {}
    for pick, rows in front.picks.groupby(level=-1, sort=False):
        rows = rows.reset_index(drop=True)
        same = next((names for names, known in merged.items() if known.equals(rows)), ())
        merged.pop(same, None)
        merged[(*same, pick)] = rows
    return merged


def _single(front: "Front", name: str) -> Figure:
    """One objective has no curve to draw: the best setting, of each level, beside the best measured run."""
    by = front.goals.by
    levels = ["all settings"] if by is None else list(_level_colours(front))
    figure, (axes,) = style.panels(1, size=(5.0, 3.0))
    legend: dict[str, Artist] = {}
    looks = [
        ("predicted best", front.table, "*", 14, style.VERMILION),
        ("best measured run", front.measured, "x", 8, style.INK),
    ]
    for text, rows, marker, size, colour in looks:
        places = np.zeros(len(rows)) if by is None else pd.Index(levels).get_indexer(rows[by])
        if name in rows and (places >= 0).any():
            values = rows[name].to_numpy()[places >= 0]
            (legend[text],) = axes.plot(places[places >= 0], values, marker, color=colour, markersize=size)
    style.mark_levels(axes, levels)
    axes.set(xlabel=style.label(by or ""), ylabel=_direction(front, name))
    axes.margins(y=0.25)
    return style.finished(figure, legend)
