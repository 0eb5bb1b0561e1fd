"""Why a search found no feasible point."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from .._settings import listed
from .problem import Problem

# Standard deviations are dear, so under `confidence` only the nearest by their means are tried.
_TRIED_FOR_CONFIDENCE = 512
_MOST_NAMED = 8


class InfeasibleError(ValueError):
    """No setting meets the limits.

    Attributes
    ----------
    nearest : Series or None
        The setting that comes closest, with its predictions. None if every setting was skipped.
    limits : list of str
        The limits that it fails.
    shortfall : float
        By how much it fails them in all, each in units of that quantity's spread.
    """

    def __init__(
        self, message: str, limits: Sequence[str] = (), nearest: pd.Series | None = None, shortfall: float = np.inf
    ) -> None:
        super().__init__(message)
        self.limits, self.nearest, self.shortfall = list(limits), nearest, shortfall


def closest(problem: Problem, batch: Floats, confident: bool = False) -> Ints:
    """The positions of the settings that come nearest to each limit and to all at once, skipped ones apart."""
    positions = np.arange(batch.shape[1])
    if problem.restricted:
        positions = positions[batch[problem.distance] <= problem.largest]
    if not len(positions) or not problem.limits:
        return positions[:1]
    values = problem.limit_values(batch) if confident else batch[problem.limited]
    excess = problem.excess(values.take(positions, axis=1))
    best = np.array([*excess.argmin(axis=1), _shortfall(excess).argmin()])
    if problem.uncertain and not confident:
        count = min(_TRIED_FOR_CONFIDENCE, len(positions))
        best = np.concatenate([best, excess.max(axis=0).argpartition(count - 1)[:count]])
    return positions[np.unique(best)]


def explain(problem: Problem, batch: Floats, skipped: int, exhaustive: bool = True) -> InfeasibleError:
    """The error for a search whose closest settings are the evaluated `batch`."""
    if not batch.shape[1]:
        return InfeasibleError(f"all {skipped:,} settings were skipped as unlike any run. {_remedy(problem)}")
    values = problem.limit_values(batch)
    excess = problem.excess(values)
    best = int(_shortfall(excess).argmin())
    setting = problem.factors.table(batch[: problem.inputs, [best]]).iloc[0].to_dict()
    outputs = sorted(row for row in problem.needed if row >= problem.inputs)
    nearest = pd.Series(setting | {problem.names[row]: batch[row, best] for row in outputs})
    place = ", ".join(
        f"{k} = {value:.6g}" if isinstance(value, float) else f"{k} = {value}" for k, value in setting.items()
    )
    failing = np.flatnonzero(excess[:, best] > 0).tolist()
    if not len(failing):
        undefined = [problem.names[row] for row in problem.objectives if not np.isfinite(batch[row, best])]
        return InfeasibleError(f"{listed(undefined)} is not a finite number, as at {place}", nearest=nearest)

    def value(limit: int, point: int) -> str:
        allowance = (
            f" at confidence {problem.goals.confidence:g}" if problem.limited[limit] in problem.uncertain else ""
        )
        return f"{values[limit, point]:.6g}{allowance}"

    names = [str(problem.limits[limit]) for limit in failing]
    never = [
        f"{problem.limits[limit]} is met nowhere (the best is {value(limit, int(excess[limit].argmin()))})"
        for limit in np.flatnonzero(excess.min(axis=1) > 0).tolist()
    ]
    reason = _some(never, "; ") or "each can be met, but not all together: " + _some(problem.limits, ", ")
    misses = _some([f"{problem.limits[limit]} with {value(limit, best)}" for limit in failing], " and ")
    tried = "setting" if exhaustive else "setting that was tried"
    message = f"no {tried} meets the limits: {reason}. The nearest point is {place}, which fails {misses}."
    if skipped:
        message += f" {skipped:,} settings unlike any run were skipped. {_remedy(problem)}"
    return InfeasibleError(message, names, nearest, float(_shortfall(excess)[best]))


def _some(items: Sequence[object], joint: str) -> str:
    more = [f"{len(items) - _MOST_NAMED} more"] if len(items) > _MOST_NAMED else []
    return joint.join([*map(str, items[:_MOST_NAMED]), *more])


def _shortfall(excess: Floats) -> Floats:
    return np.maximum(excess, 0).sum(axis=0)


def _remedy(problem: Problem) -> str:
    sentences, in_runs = [], {frozenset(total.rows): total.value for total in problem.region.totals}
    for total in problem.space.totals:
        parts = " + ".join(problem.names[row] for row in sorted(total.rows))
        if (usual := in_runs.get(frozenset(total.rows), total.value)) != total.value:
            sentences.append(f"In the runs {parts} is {usual:g}, and not {total.value:g}.")
        else:
            sentences.append(f"That includes those whose bounds and steps do not let {parts} be {total.value:g}.")
    return " ".join([*sentences, "With extrapolate=True (--extrapolate), settings unlike the runs are tried too."])
