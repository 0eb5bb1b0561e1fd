"""A front's picks as they are shown to people."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._arrays import Floats
from .._parallel import serial_blas
from .front import Front
from .local.landscape import Landscape, knee_score, objective_score
from .local.multistart import explore, refine, zoom
from .rounding import SURE, Dial
from .tabulation import tabulate

_MOST_KNOWN = 256


@dataclass(frozen=True)
class Advice:
    """`table` is like `front.picks`, rounded and predicted anew, and has no knee if there is one objective.

    `indifferent` says for each of its rows and each input whether that makes no difference. For the picks that pass
    the limits less than 95% of the time, `safer` has the best setting that does, and `unsafe` the labels of those
    for which none was found.
    """

    table: pd.DataFrame
    indifferent: pd.DataFrame
    safer: pd.DataFrame
    unsafe: list[object]


@serial_blas()
def advise(front: Front) -> Advice:
    problem, objectives = front.problem, len(front.problem.objectives)
    picks = front.picks if objectives > 1 else front.picks.iloc[::2]
    batch = problem.evaluate(problem.settings(problem.factors.codes(picks)))
    spans = np.array([np.ptp(front.table[name].to_numpy()) for name in problem.goals.objectives]) * (objectives > 1)

    def as_table(codes: list[Floats], index: pd.Index) -> pd.DataFrame:
        settings = np.array(codes).T
        own = problem.evaluate(problem.settings(settings))
        own[: problem.inputs] = settings
        return tabulate(problem, own)[0].set_axis(index)

    dials = [Dial(problem, pick, spans) for pick in batch.T]
    rounded = [dial.rounded() for dial in dials]
    indifferent = [dial.indifferent(codes) for dial, codes in zip(dials, rounded, strict=True)]
    table = as_table(rounded, picks.index)
    risky = np.flatnonzero(table[front.p_limits_column].to_numpy() < SURE).tolist() if front.p_limits_column else []
    found = {number: _safer(front, batch, number) for number in risky}
    safer = {number: Dial(problem, pick, spans).rounded() for number, pick in found.items() if pick is not None}
    return Advice(
        table,
        pd.DataFrame(np.array(indifferent), picks.index, problem.factors.names),
        as_table(list(safer.values()), picks.index[list(safer)]) if safer else table.iloc[:0],
        [picks.index[number] for number in risky if number not in safer],
    )


def _safer(front: Front, picks: Floats, number: int) -> Floats | None:
    """The setting that does best by this pick's own measure, among those of its level that are `SURE` to pass."""
    problem, rows = front.problem, front.table
    objectives, by = len(problem.objectives), problem.goals.by
    if problem.margin is not None:
        return None
    fixed = {} if by is None else {(row := problem.names.index(by)): picks[row, [number]]}
    rows = rows if by is None else rows[problem.factors.code_column(by, rows[by]) == picks[row, number]]
    if (objective := number % (objectives + 1) if objectives > 1 else 0) < objectives:
        score = objective_score(problem, objective)
    else:
        signs = problem.goals.signs
        values = rows[problem.goals.objectives].to_numpy() * signs
        score = knee_score(problem, values.min(axis=0) * signs, values.max(axis=0) * signs)
    known = np.hstack([picks[: problem.inputs], problem.factors.codes(rows.iloc[:: len(rows) // _MOST_KNOWN + 1])])
    landscape, random = Landscape(problem, fixed, score, SURE), np.random.default_rng(0)
    trials = zoom(landscape, explore(landscape, random, known), random)
    # A sweep has few inputs, and has not paid for compiling the descent.
    trials = trials if front.search == "grid" else refine(landscape, trials, random)
    return None if trials.violation[0] else trials.batch[:, 0]
