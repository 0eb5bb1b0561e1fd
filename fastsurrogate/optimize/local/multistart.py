"""The best setting of a landscape: sample it, descend from the promising settings, then try other levels and steps."""

import math

import numpy as np

from ..._arrays import Floats
from ...space.bounds import nearest
from ..measured import run_settings
from .landscape import Landscape, Trials

_SAMPLE, _SAMPLE_PER_INPUT, _MOST_LISTED = 256, 32, 20_000
# Of the best settings in the sample, some start for their score and as many for being far from any better one.
_SHORTLIST, _STARTS = 64, 8
# Limits, levels and steps cut a landscape into more valleys, so then the sample and the starts are this much more.
_ROUGH = 4
_MOST_MOVES, _LEADERS, _RANDOM_MOVES = 50, 3, 256
_ZOOMS, _ZOOM_SAMPLE, _ELITE = 12, 192, 6


def explore(landscape: Landscape, random: np.random.Generator, known: Floats | None = None) -> Trials:
    """Random settings, the runs and the `known` codes. A small space of listed values is tried whole."""
    problem, space = landscape.problem, landscape.space
    rows = landscape.levels + landscape.stepped
    if not landscape.continuous and (size := math.prod(len(space.choices[row]) for row in rows)) <= _MOST_LISTED:
        codes = space.lower[:, None].repeat(size, axis=1)
        for row, values in zip(rows, np.meshgrid(*(space.choices[row] for row in rows)), strict=True):
            codes[row] = values.ravel()
        return landscape.judge(codes)
    # With many inputs that vary together, hardly any random setting is like the runs.
    codes = [
        space.draw(_effort(landscape) * (_SAMPLE + _SAMPLE_PER_INPUT * len(space.free)), random),
        space.snap(run_settings(problem)),
    ]
    return landscape.judge(np.hstack(codes if known is None else [known, *codes]))


def refine(landscape: Landscape, trials: Trials, random: np.random.Generator) -> Trials:
    """The best of these `trials` and of those that descents from them reach, in order."""
    inputs = landscape.problem.inputs
    shortlist = trials.best(_effort(landscape) * _SHORTLIST)
    starts = _starts(landscape, shortlist)
    if trials.violation.any():
        # A good setting just past a limit may lead to a part of the feasible ones that the sample missed.
        starts = np.hstack([starts, _starts(landscape, _hopeful(trials, len(shortlist.score)))])
    best = shortlist.best(_SHORTLIST, _descended(landscape, starts, landscape.stepped))
    for move in range(_MOST_MOVES if landscape.levels or landscape.stepped else 0):
        listed = best.batch[landscape.levels + landscape.stepped]
        leaders = best.batch[:inputs, np.sort(np.unique(listed, axis=1, return_index=True)[1])[:_LEADERS]]
        near = landscape.judge(_neighbours(landscape, leaders, random))
        codes = np.hstack([leaders, _hopeful(near, _ROUGH * _STARTS).batch[:inputs]])
        best, before = best.best(_SHORTLIST, near, _descended(landscape, codes, [])), best
        if move and not best.beats(before):
            break
    return best


def zoom(landscape: Landscape, trials: Trials, random: np.random.Generator) -> Trials:
    """Like `refine` to about three digits, by sampling ever closer to the best. It needs nothing compiled."""
    space, inputs = landscape.space, landscape.problem.inputs
    trials = trials.best(_SHORTLIST)
    for reach in np.geomspace(0.2, 0.002, _ZOOMS):
        unit = space.to_unit(trials.batch[:inputs, :_ELITE])
        unit = unit[:, random.integers(unit.shape[1], size=_ZOOM_SAMPLE)]
        unit += reach * random.normal(size=unit.shape) * (random.random(unit.shape) < max(2 / inputs, 0.5))
        trials = trials.best(_SHORTLIST, landscape.judge(space.snap(space.from_unit(unit.clip(0, 1)))))
    return trials


def _effort(landscape: Landscape) -> int:
    return _ROUGH if landscape.levels or landscape.stepped or landscape.sole_response is None else 1


def _hopeful(trials: Trials, count: int) -> Trials:
    """The best, if a descent can make up for a small violation."""
    return trials.take(np.argsort(trials.score + trials.violation)[:count])


def _starts(landscape: Landscape, trials: Trials) -> Floats:
    """Nearest-better clustering: a setting far from all better ones is likely to lie in a valley of its own."""
    codes = trials.batch[: landscape.problem.inputs]
    unit = landscape.space.to_unit(codes)
    squares = np.square(unit).sum(axis=0)
    to_better = np.where(np.tri(len(squares), k=-1, dtype=bool), squares - 2 * unit.T @ unit, np.inf).min(axis=1)
    count = _effort(landscape) * _STARTS
    to_better[:count] = np.inf
    return codes[:, np.argsort(-to_better - squares, kind="stable")[: 2 * count]]


def _descended(landscape: Landscape, codes: Floats, relaxed: list[int]) -> Trials:
    """The inputs in `relaxed` move between their steps, and are put back on them afterwards."""
    from .descent import descend

    if rows := landscape.continuous + relaxed:
        codes = descend(landscape, codes, rows)
    if relaxed:
        codes = landscape.space.snap(landscape.problem.settings(codes, snapping=False)[: len(codes)])
    return landscape.judge(codes)


def _neighbours(landscape: Landscape, leaders: Floats, random: np.random.Generator) -> Floats:
    """Each other level of one input, one step of one input, and a few steps of several."""
    choices, moved = landscape.space.choices, []
    for row in landscape.levels:
        moved.append(leaders.repeat(len(choices[row]), axis=1))
        moved[-1][row] = np.tile(choices[row], leaders.shape[1])
    if rows := landscape.stepped:
        several = np.rint(random.normal(size=(len(rows), _RANDOM_MOVES)) * random.uniform(0.3, 2, _RANDOM_MOVES))
        steps = np.unique(np.hstack([np.eye(len(rows)), -np.eye(len(rows)), several]).astype(np.intp), axis=1)
        moved.append(leaders.repeat(steps.shape[1], axis=1))
        for row, own in zip(rows, np.tile(steps, leaders.shape[1]), strict=True):
            moved[-1][row] = choices[row].take(nearest(choices[row], moved[-1][row]) + own, mode="clip")
    return np.unique(np.hstack(moved), axis=1)
