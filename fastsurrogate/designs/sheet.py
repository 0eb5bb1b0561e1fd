"""`design`: from factors to a run sheet of any kind."""

from collections.abc import Iterable, Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._settings import check_choice, check_integer, random_numbers
from ..notices import Notice, announce
from ..space.bounds import Bounds
from ..space.space import Space
from . import classical
from .dial import three_values
from .estimable import sheet_notices
from .optimal import optimal
from .polynomial import varying
from .space_filling import space_filling
from .taguchi.planning import array_notices, orthogonal_array

Kind = Literal["optimal", "screening", "ccd", "box-behnken", "space-filling", "taguchi"]

_RUNS_PER_FACTOR = 10
# No orthogonal array has a column with more levels.
_MOST_ARRAY_LEVELS = 8


def design(
    factors: Bounds,
    runs: int | None = None,
    *,
    kind: Kind | None = None,
    limits: str | Iterable[str] | None = None,
    mixture: Mapping[tuple[str, ...], float] | None = None,
    existing: pd.DataFrame | None = None,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Plan the runs of an experiment.

    Parameters
    ----------
    factors : mapping
        By name: a range ``(low, high)`` or ``(low, high, step)``, a list of levels, or one fixed value. A range with
        no step gets round settings.
    runs : int, optional
        How many runs the sheet has, not counting `existing` ones. Each kind has a default.
    kind : {"optimal", "screening", "ccd", "box-behnken", "space-filling", "taguchi"}, default "optimal"
        "optimal" minimises a quadratic's mean prediction variance. "screening" finds the factors that matter in few
        runs. "ccd" and "box-behnken" are the classical designs for a quadratic. "space-filling" assumes no model,
        and suits simulators. "taguchi" is an orthogonal array.
    limits : str or list of str, optional
        What every run must meet, such as ``"T + 2*P <= 300"``.
    mixture : mapping, optional
        Factors that add up to a total, as in ``{("a", "b", "c"): 100}``.
    existing : DataFrame, optional
        Runs that were already made, with a column for each factor. The sheet complements them.
    random_state : int or None
        One seed gives one sheet.

    Returns
    -------
    DataFrame of shape (runs, factors)
        The new runs, in random order. ``attrs["design"]`` names the design, and ``attrs["notices"]`` lists `Notice`
        objects on what it can estimate and what is aliased.

    Raises
    ------
    ValueError
        If the runs are too few for the model, or the limits leave no room.

    References
    ----------
    Meyer, R. K. and Nachtsheim, C. J. (1995). The coordinate-exchange algorithm for constructing exact optimal
    experimental designs. Technometrics, 37(1), 60–69.

    Jones, B. and Nachtsheim, C. J. (2011). A class of three-level designs for definitive screening in the presence of
    second-order effects. Journal of Quality Technology, 43(1), 1–15.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> sheet = fs.design({"T": (160, 200, 5), "time": (10, 30), "tool": ["A", "B"]}, 14)
    >>> sheet.shape
    (14, 3)
    >>> [notice.code for notice in sheet.attrs["notices"]]
    ['estimable']
    """
    check_choice("kind", kind := "optimal" if kind is None else kind, get_args(Kind))
    runs = None if runs is None else check_integer("runs", runs, 1, classical.MAX_RUNS)
    space, random = Space.of(factors, limits, mixture), random_numbers(random_state)
    _check_factors(factors, space, kind)
    done = np.empty((len(space.names), 0)) if existing is None else space.factors.codes(existing)
    if kind == "taguchi":
        name, codes, notices = _array(space, runs, done)
    else:
        name, codes = _planned(kind, space, runs, random, done)
        notices = sheet_notices(space, name, codes, done)
    _check_runs(space, name, codes)
    sheet = space.table(random.permutation(codes, axis=1))
    whole = [row for row, values in space.choices.items() if (values % 1 == 0).all() and abs(values).max() < 2**53]
    sheet = sheet.astype({space.names[row]: np.int64 for row in whole if not space.factors.categorical[row]})
    sheet.attrs.update(design=name, notices=notices)
    announce(*notices)
    return sheet


def _check_factors(factors: Bounds, space: Space, kind: Kind) -> None:
    for (name, given), low, high in zip(factors.items(), space.lower, space.upper, strict=True):
        if low == high and isinstance(given, tuple) and len(given) == 3 and given[0] != given[1]:
            raise ValueError(
                f"{name!r} runs from {given[0]} to {given[1]} in steps of {given[2]}, which is one value; "
                "give levels as a list, in square brackets"
            )
    if space.totals and kind in ("ccd", "box-behnken", "taguchi"):
        raise ValueError(f'kind={kind!r} cannot keep to a mixture; use kind="optimal" or "space-filling"')
    if not varying(space):
        raise ValueError("no factor is free to vary; give a range, or two or more levels")


def _check_runs(space: Space, name: str, codes: Floats) -> None:
    rules = " and ".join(["the mixture"] * bool(space.totals) + [f"the limit {limit}" for limit in space.limits])
    if broken := np.count_nonzero(~space.contains(codes)):
        raise ValueError(
            f'{broken} of the {codes.shape[1]} runs of the {name} cannot keep to {rules}; use kind="optimal" or '
            '"space-filling"'
        )
    if rules and not np.ptp(space.sample(100, np.random.default_rng(0)), axis=1).any():
        raise ValueError(f"there is no room to vary the factors: only one setting keeps to {rules}")


def _planned(
    kind: Kind, space: Space, runs: int | None, random: np.random.Generator, done: Floats
) -> tuple[str, Floats]:
    """The design's name, and its (d, runs) codes."""
    if kind == "optimal":
        return "I-optimal design", optimal(space, runs, random, done)
    if kind == "space-filling":
        runs = runs or _RUNS_PER_FACTOR * len(varying(space))
        return "space-filling design", space_filling(space, runs, random, done)
    if kind == "screening":
        found = None if space.limits or space.totals or done.size else classical.screening(space, runs)
        return found or ("I-optimal design for main effects", optimal(space, runs, random, done, degree=1))
    return classical.second_order(kind, space, runs, done)


def _array(space: Space, runs: int | None, done: Floats) -> tuple[str, Floats, list[Notice]]:
    if done.size:
        raise ValueError('an orthogonal array cannot add to existing runs; use kind="optimal"')
    rows = varying(space)
    levels = [_array_levels(space, row) for row in rows]
    name, array = orthogonal_array([len(values) for values in levels], None if runs is None else f"L{runs}")
    codes = space.lower[:, None].repeat(len(array), axis=1)
    codes[rows] = [values[column] for values, column in zip(levels, array.T, strict=True)]
    return f"{name} orthogonal array", codes, array_notices(name, [space.names[row] for row in rows], array)


def _array_levels(space: Space, row: int) -> Floats:
    """A range, or a long list of numbers, gets three levels."""
    values = space.choices.get(row)
    if values is None or (len(values) > _MOST_ARRAY_LEVELS and not space.factors.categorical[row]):
        return three_values(space, row)
    return values
