"""`suggest`: from the user's models, goals and tables to a table of next runs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias, Unpack

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._parallel import serial_blas
from .._settings import check_integer, random_numbers
from ..data.columns import as_array
from ..data.frames import Data, as_pandas, is_one_point
from ..models.base import Model
from ..notices import Notice, announce
from ..optimize.goals import GoalKeywords
from ..optimize.problem import Problem
from ..optimize.responses import as_models
from ..optimize.tabulation import tabulate
from ..space.bounds import Bounds
from ..space.totals import read_totals
from .batches import Choice, improving
from .history import History, matches
from .learning import teaching
from .levels import with_levels
from .options import Anywhere, Candidates, Options

MAX_BATCH = 500
# Below this probability for every run of a batch, the limits seem out of reach.
_UNLIKELY = 0.01
_RUNS_PER_INPUT = 10

Table: TypeAlias = pd.DataFrame | np.ndarray


class NothingLeftError(ValueError):
    """Every setting that may be suggested has been run, or is under way."""


def suggest(
    model: Model | Sequence[Model],
    n: int = 1,
    *,
    bounds: Bounds | None = None,
    candidates: Data | None = None,
    pending: Data | None = None,
    failed: Data | None = None,
    random_state: int | None = 0,
    **goals: Unpack[GoalKeywords],
) -> pd.DataFrame:
    """Choose the next runs: those expected to do most for the goals, or with none, to teach the model most.

    Parameters
    ----------
    model : GaussianProcess or ResponseSurface, or a list of them
        Fitted to the runs so far. Training rows with no reading count as under way, or as failed if their cell
        said so.
    n : int
        How many runs, up to 500.
    bounds : mapping, optional
        As for `sweep`, but they may reach past the runs and list levels that were never run.
    candidates : table of shape (m, inputs), optional
        Choose among these rows only, and each at most once. They may hold levels that were never run.
    pending : table of shape (k, inputs), optional
        Runs under way.
    failed : table of shape (k, inputs), optional
        Runs that gave no result. Suggestions avoid settings like them.
    random_state : int or None
    **goals
        As for `sweep`. With `by`, each level gets `n` runs.

    Returns
    -------
    DataFrame of shape (n, columns)
        The most valuable run first: inputs, predictions, their standard deviations, `p_limits` and `reason`. It keeps
        the index of `candidates`. ``attrs["notices"]`` says, among other things, when little is left to gain.

    Raises
    ------
    ValueError
        If no candidate or setting is left, or the limits leave no room.

    References
    ----------
    Ament et al. (2023), "Unexpected improvements to expected improvement for Bayesian optimization".

    Cohn (1996), "Neural network exploration using optimal experiment design".

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs = fs.datasets.edm()
    >>> model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
    >>> next_runs = fs.suggest(model, 3, maximize="MRR", limits="Ra <= 8")
    >>> list(next_runs)
    ['material', 'current', 'pulse', 'Ra', 'MRR', 'Ra_std', 'MRR_std', 'p_limits', 'reason']
    """
    n, random = check_integer("n", n, 1, MAX_BATCH), random_numbers(random_state)
    listing, pending, failed = (as_settings(one) for one in (candidates, pending, failed))
    with serial_blas():
        models, notices = with_levels(as_models(model), [listing, pending, failed], bounds)
        problem = Problem.of(models, bounds, goals, open_ended=True)
        _check(problem)
        history = History.of(problem, _codes(problem, pending), _codes(problem, failed))
        listed = None if listing is None else _codes(problem, listing)
        choose = improving if problem.goals.objectives or problem.chance.responses else teaching
        if guarded := bounds is None and listed is None and choose is improving and _are_linked(problem, history):
            text = "The runs fill only part of their ranges, so suggestions stay near them. Give bounds to go further."
            notices.append(Notice("near-the-runs", text))
        totals = read_totals(goals.get("mixture"), problem.factors)
        choices: list[Choice] = []
        for fixed in (levels := problem.levels()).values():
            options: Options = (
                Anywhere(problem, fixed, random, guarded)
                if listed is None
                else Candidates(problem, fixed, random, listed, [str(name) for name in bounds or ()], totals)
            )
            ahead = np.hstack([history.under_way, *(choice.setting for choice in choices)])
            chosen = choose(problem, replace(history, under_way=ahead), options)
            choices += [choice for _, choice in zip(range(n), chosen, strict=False)]
        what = "setting within the bounds" if listed is None else "candidate"
        if not choices:
            start = "nothing is left to run" if listed is None else "no candidates are left"
            raise NothingLeftError(f"{start}: every {what} that the limits allow has been run, or is under way")
        batch = problem.batch(len(choices))
        batch[: problem.inputs] = settings = np.hstack([choice.setting for choice in choices])
        problem.predict(batch)
        table, added = tabulate(problem, batch, {"reason": [choice.reason for choice in choices]})
    for name in problem.goals.distances:
        del table[name]
    if listed is not None:
        places = [matches(listed, setting[:, None]).argmax() for setting in settings.T]
        table.index = listing.index[places] if isinstance(listing, pd.DataFrame) else pd.Index(places)
    notices += [notice for notice in problem.notices if listed is None or notice.code != "dependent-input"]
    notices += [notice for choice in choices for notice in choice.notices if len(levels) == 1]
    if len(choices) < n * len(levels):
        text = f"Only {len(choices)} of the {n * len(levels)} runs are suggested, since no other {what} is left."
        notices.append(Notice("few-left", text, warns=True))
    if "p_limits" in added and (best := table[added["p_limits"]].to_numpy().max()) < _UNLIKELY:
        text = f"The limits may leave no room: no suggested run has more than a {best:.1%} chance of meeting them."
        notices.append(Notice("limits-unlikely", text, warns=True))
    table.attrs["notices"] = notices
    announce(*notices)
    return table


def as_settings(data: Data | None) -> Table | None:
    """Settings by name may also come as one mapping, or as a list of them."""
    if data is None:
        return None
    if isinstance(data, Mapping | pd.Series) and is_one_point(data):
        return pd.DataFrame([data])
    if isinstance(data, list) and all(isinstance(row, Mapping) for row in data):
        return pd.DataFrame(data)
    return table if isinstance(table := as_pandas(data), pd.DataFrame) else as_array(table, "a table of settings")


def _codes(problem: Problem, table: Table | None) -> Floats:
    return np.empty((problem.inputs, 0)) if table is None or not len(table) else problem.factors.codes(table)


def _are_linked(problem: Problem, history: History) -> bool:
    """Whether the runs show that their ranges hold settings of quite another kind. A few cannot."""
    are_many = history.finished.shape[1] > _RUNS_PER_INPUT * problem.inputs
    return are_many and not problem.goals.extrapolate and problem.region.has_clouds


def _check(problem: Problem) -> None:
    for row, response in problem.responses.items():
        if not response.fitted.has_std and (row in problem.needed or not problem.needed & problem.responses.keys()):
            raise ValueError(
                f"suggest needs the standard deviation of {response.name!r}, and this {response.family} gives none; "
                "fit a GaussianProcess"
            )
    for name, (low, high) in problem.goals.ranges.items():
        limited = problem.responses.get(problem.names.index(name))
        least, most = limited.transform.range if limited else (-np.inf, np.inf)
        if low > high or low >= most or high <= least:
            why = "they contradict each other" if low > high else f"its model lies between {least:g} and {most:g}"
            raise ValueError(f"the limits on {name!r} leave no room: {why}")
