"""Contour maps over two inputs, with the runs and the feasible region."""

from collections.abc import Mapping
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
from ..models.base import Model
from ..optimize.front import Front
from ..optimize.goals import GoalKeywords
from ..optimize.measured import run_batch
from ..optimize.problem import Problem
from ..optimize.responses import as_models
from ..space.bounds import as_axis
from . import style
from .effects import by_influence
from .words import Words

_SIDE = 81
_MOST_DEFAULT_LEVELS, _MOST_NAMED_INPUTS = 4, 7
_VEIL = (1.0, 1.0, 1.0, 0.6)


class NoMapError(ValueError):
    """The model has too few numeric inputs for a map."""


@serial_blas()
def contours(
    model: Model | list[Model] | Front,
    x: str | None = None,
    y: str | None = None,
    *,
    responses: Any = None,
    by: str | None = None,
    at: Mapping[str, Any] | None = None,
    limits: Any = None,
) -> Figure:
    """Each response over the numeric inputs `x` and `y`, by default the two with the most effect.

    There is a map for each level of `by`, by default the first categorical input with at most four levels. The other
    inputs are held `at` given values, or else at their mean or commonest level. Where a limit is broken is hatched.
    A `Front` in place of the model brings its goals, and holds the other inputs at its knee.
    """
    front = model if isinstance(model, Front) else None
    models = as_models(model.models if isinstance(model, Front) else model)
    problem = _problem(models, front, limits)
    factors, held = problem.factors, {str(name): value for name, value in (at or {}).items()}
    x, y = _map_inputs(problem, models, x, y, held)
    names = style.chosen("responses", responses, problem.names[problem.inputs :][: len(problem.responses)])
    few = [name for name, levels in factors.levels.items() if len(levels) <= _MOST_DEFAULT_LEVELS and name not in held]
    by = style.chosen("by", by, list(factors.levels))[0] if by is not None else next(iter(few), None)
    levels: list[Any] = [None] if by is None else factors.levels[by]
    columns = None if by is None else len(levels)
    figure, panels = style.panels(len(names) * len(levels), columns, (3.7, 2.9) if len(levels) < 3 else (2.9, 2.6))

    runs = run_batch(models, problem)[0]
    setting = _setting(problem, runs, front, held)
    rows, categorical = problem.rows_of([x, y]), np.flatnonzero(factors.categorical)
    sides = [np.linspace(*_ends(problem, row, front), _SIDE) for row in rows]
    maps = [_batch(problem, setting, rows, sides, by, code) for code in range(len(levels))]
    legend: dict[str, Artist] = {}
    for number, name in enumerate(names):
        row, own = problem.names.index(name), panels[number * len(levels) :][: len(levels)]
        bands = _bands(np.array([batch[row] for batch in maps]), problem.responses[row].transform.name == "log")
        for code, (axes, batch) in enumerate(zip(own, maps, strict=True)):
            filled = axes.contourf(*sides, batch[row].reshape(_SIDE, _SIDE), cmap=style.COLOUR_MAP, **bands)
            legend |= _overlay(axes, problem, sides, batch)
            shown = runs[rows][:, (runs[categorical] == batch[categorical, :1]).all(axis=0)]
            look = {
                "markeredgecolor": style.INK,
                "markeredgewidth": 0.7,
                "clip_on": False,
                "in_layout": False,
                "zorder": 4,
            }
            legend["runs"] = style.dots(axes, shown[0], shown[1], "white", **look)
            axes.set(xlabel=style.label(x), ylabel=style.label(y), xlim=sides[0][[0, -1]], ylim=sides[1][[0, -1]])
            axes.set_title(style.label(name if by is None else f"{name}, {by} = {levels[code]}"), fontsize=10)
        scale = figure.colorbar(filled, ax=own, pad=0.02, aspect=16, format="%.12g").ax
        scale.tick_params(labelsize=9)
        scale.minorticks_off()
    settings = factors.table(setting[:, None]).to_dict("records")[0]
    words = Words(models)
    others = [factors.names[row] for row in problem.free if factors.names[row] not in (x, y, by)]
    fixed = ", ".join(f"{name} = {words.value(name, settings[name])}" for name in others)
    if len(others) > _MOST_NAMED_INPUTS:
        fixed = f"the {'runs’ centre' if front is None else 'knee'} in the {len(others)} other inputs"
        fixed += f", but for {listed(held)}" if held else ""
    notes = [f"{factors.names[row]} follows from the other inputs" for row in problem.followers]
    return style.finished(figure, legend, "; ".join([f"At {fixed}"] * bool(fixed) + notes))


def _problem(models: list[Model], front: Front | None, limits: Any) -> Problem:
    goals = GoalKeywords(limits=limits)
    if front is not None:
        own = [str(limit) for limit in front.goals.limits] if limits is None else limits
        goals.update({"limits": own, "define": front.goals.define, "confidence": front.goals.confidence})
    problem = Problem.of(models, None, goals, open_ended=True)
    problem.needed |= problem.responses.keys()
    return problem


def _map_inputs(problem: Problem, models: list[Model], x: Any, y: Any, held: Mapping[str, Any]) -> tuple[str, str]:
    free = [problem.names[row] for row in problem.free if problem.spans[row] > 0]
    varied = [name for name in by_influence(models) if name in free and name not in (*problem.factors.levels, *held)]
    if len(varied) < 2:
        raise NoMapError(f"a map needs two numeric inputs that vary freely, and there is {listed(varied) or 'none'}")
    given = [None if name is None else style.chosen(side, name, varied)[0] for side, name in (("x", x), ("y", y))]
    if given[0] is not None and given[0] == given[1]:
        raise ValueError(f"x and y are both {given[0]!r}")
    spare = sorted([name for name in varied if name not in given][: given.count(None)], key=problem.names.index)
    x, y = (spare.pop(0) if name is None else name for name in given)
    return x, y


def _ends(problem: Problem, row: int, front: Front | None) -> tuple[float, float]:
    """The training range, and as far as the front goes beyond it."""
    ends = [problem.factors.lower[row], problem.factors.upper[row]]
    if front is not None:
        ends += front.table[problem.names[row]].agg(["min", "max"]).tolist()
    return min(ends), max(ends)


def _setting(problem: Problem, runs: Floats, front: Front | None, held: Mapping[str, Any]) -> Floats:
    """The code at which each input is held."""
    factors = problem.factors
    if front is not None:
        setting = factors.codes(front.picks[front.picks.index.get_level_values(-1) == "knee"])[:, 0]
    else:
        known = [row[np.isfinite(row)] for row in runs[: problem.inputs]]
        pairs = zip(known, factors.categorical, strict=True)
        setting = np.array(
            [np.bincount(row.astype(int)).argmax() if level else row.mean() for row, level in pairs], float
        )
    for name, value in held.items():
        if np.ndim(value):
            raise ValueError(f"at must give one value for {name!r}, not {value!r}")
        setting[factors.position(name)] = problem.codes_of(name, as_axis(name, value))[0]
    return setting


def _batch(
    problem: Problem, setting: Floats, rows: list[int], sides: list[Floats], by: str | None, code: int
) -> Floats:
    batch = problem.batch(_SIDE**2)
    batch[: problem.inputs] = setting[:, None]
    batch[rows] = np.reshape(np.meshgrid(*sides), (2, -1))
    if by is not None:
        batch[problem.factors.position(by)] = code
    return problem.evaluate(batch)


def _bands(values: Floats, logged: bool) -> dict[str, Any]:
    """The same colours for the maps of all levels."""
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    if logged and high > 30 * low > 0:
        steps = np.outer(10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1), [1, 2, 5]).ravel()
        return {"levels": steps[max(steps.searchsorted(low) - 1, 0) : steps.searchsorted(high) + 1], "norm": LogNorm()}
    return {"levels": MaxNLocator(14, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high)}


def _overlay(axes: Axes, problem: Problem, sides: list[Floats], batch: Floats) -> dict[str, Artist]:
    """Hatch where a limit is broken, and outline the settings that are like the runs."""
    legend: dict[str, Artist] = {}
    if problem.limits:
        # Clipped, so that an undefined value counts as broken and the edge still falls between grid points.
        excess = problem.excess(problem.limit_values(batch)).max(axis=0).clip(-1, 1).reshape(_SIDE, _SIDE)
        if excess.max() > 0:
            veil = axes.contourf(*sides, excess, [1e-12, 2], colors=[_VEIL], hatches=["///"])
            veil.set(edgecolor=style.INK, linewidth=1.0, hatch_linewidth=0.4)
            broken = "breaks a limit or an input's range" if problem.followers else "breaks a limit"
            legend[broken] = Patch(facecolor=_VEIL, edgecolor=style.INK, hatch="///", hatch_linewidth=0.4)
    beyond = (batch[problem.distance].clip(max=4) - problem.largest).reshape(_SIDE, _SIDE)
    if beyond.max() > 0:
        axes.contourf(*sides, beyond, [0, 4], colors=[(0.85, 0.85, 0.85, 0.75)])
        legend["unlike any run"] = Patch(facecolor="0.85")
    return legend
