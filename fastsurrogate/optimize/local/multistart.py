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
_MOST_MOVES, _LEADERS, _RANDOM_MOVES = 50, 3, 256
_ZOOMS, _ZOOM_SAMPLE, _ELITE = 12, 192, 6


def explore(landscape: Landscape, random: np.random.Generator, known: Floats | None = None) -> Trials:
    """The best of random settings, the runs and the `known` codes. A small space of listed values is tried whole."""
    problem, space = landscape.problem, landscape.space
    rows = landscape.levels + landscape.stepped
    if not landscape.continuous and (size := math.prod(len(space.choices[row]) for row in rows)) <= _MOST_LISTED:
        codes = space.lower[:, None].repeat(size, axis=1)
        for row, values in zip(rows, np.meshgrid(*(space.choices[row] for row in rows)), strict=True):
            codes[row] = values.ravel()
        return landscape.judge(codes).best(_SHORTLIST)
    # With many inputs that vary together, hardly any random setting is like the runs.
    codes = [space.draw(_SAMPLE + _SAMPLE_PER_INPUT * len(space.free), random), space.snap(run_settings(problem))]
    return landscape.judge(np.hstack(codes if known is None else [known, *codes])).best(_SHORTLIST)


def refine(landscape: Landscape, trials: Trials, random: np.random.Generator) -> Trials:
    """The ranked `trials`, with those that descents from them reach."""
    inputs = landscape.problem.inputs
    best = trials.best(_SHORTLIST, _descended(landscape, _starts(landscape, trials), landscape.stepped))
    for move in range(_MOST_MOVES if landscape.levels or landscape.stepped else 0):
        listed = best.batch[landscape.levels + landscape.stepped]
        leaders = best.batch[:inputs, np.sort(np.unique(listed, axis=1, return_index=True)[1])[:_LEADERS]]
        near = landscape.judge(_neighbours(landscape, leaders, random))
        # A neighbour that breaks a limit a little may be the best once the continuous inputs have made up for it.
        hopeful = near.take(np.argsort(near.score + near.violation)[: 3 * _STARTS])
        codes = np.hstack([leaders, hopeful.batch[:inputs]])
        best, before = best.best(_SHORTLIST, near, _descended(landscape, codes, [])), best
        if move and not best.beats(before):
            break
    return best


def zoom(landscape: Landscape, trials: Trials, random: np.random.Generator) -> Trials:
    """Like `refine` to about three digits, by sampling ever closer to the best. It needs nothing compiled."""
    space, inputs = landscape.space, landscape.problem.inputs
    for reach in np.geomspace(0.2, 0.002, _ZOOMS):
        unit = space.to_unit(trials.batch[:inputs, :_ELITE])
        unit = unit[:, random.integers(unit.shape[1], size=_ZOOM_SAMPLE)]
        unit += reach * random.normal(size=unit.shape) * (random.random(unit.shape) < max(2 / inputs, 0.5))
        trials = trials.best(_SHORTLIST, landscape.judge(space.snap(space.from_unit(unit.clip(0, 1)))))
    return trials


def _starts(landscape: Landscape, trials: Trials) -> Floats:
    """Nearest-better clustering: a setting far from all better ones is likely to lie in a valley of its own."""
    codes = trials.batch[: landscape.problem.inputs]
    unit = landscape.space.to_unit(codes)
    squares = np.square(unit).sum(axis=0)
    to_better = np.where(np.tri(len(squares), k=-1, dtype=bool), squares - 2 * unit.T @ unit, np.inf).min(axis=1)
    return np.hstack(
        [codes[:, :_STARTS], codes[:, _STARTS:][:, np.argsort(-(to_better + squares)[_STARTS:])[:_STARTS]]]
    )


def _descended(landscape: Landscape, codes: Floats, relaxed: list[int]) -> Trials:
    """The inputs in `relaxed` move between their steps, and are put back on them afterwards."""
    from .descent import descend

    if rows := landscape.continuous + relaxed:
        codes = descend(landscape, codes, rows)
    return landscape.judge(
        landscape.space.snap(landscape.problem.settings(codes, False)[: len(codes)]) if relaxed else codes
    )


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
