"""A batch, chosen one run at a time: each is the best addition to those before it."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from ..notices import Notice
from ..optimize.problem import Problem
from .acquisition import Acquisition
from .history import History, matches
from .options import Options

# An expected gain below this share of the runs' standard deviation is little.
_LITTLE = 1e-3
# Noise below this share of it is too slight for a repeat to tell anything.
_SLIGHT_NOISE = 0.03
_RANKED_AT_ONCE = 64
_DARING = (1.0, 0.3)


class Choice(NamedTuple):
    """`setting` is (d, 1)."""

    setting: Floats
    reason: str
    notices: tuple[Notice, ...] = ()


def improving(problem: Problem, history: History, options: Options, may_repeat: bool) -> Iterator[Choice]:
    """Runs that are expected to do most for the goals, until no setting is left."""
    acquisition = Acquisition(problem, history, options.holds(history.finished))
    ahead, runs = history.under_way, history.finished.shape[1]
    is_noisy = may_repeat and bool((acquisition.quantities.noise > _SLIGHT_NOISE * acquisition.spread).any())
    is_met = acquisition.is_met
    # A few runs cannot tell noise from what the model has yet to learn, unless some are repeats.
    is_informed = runs >= 3 * (problem.inputs + 1)
    repeats = is_noisy and (is_informed if history.repeats_differ is None else history.repeats_differ)
    while True:
        daring = _DARING[(runs + ahead.shape[1]) % len(_DARING)]
        settings, scores = options.scored(partial(acquisition.score, daring=daring), acquisition.good)
        taken = np.hstack((ahead, history.failed))
        setting = best_new(settings, scores, taken if repeats else np.hstack((taken, history.finished)), options)
        if setting is None:
            return
        notices = []
        if is_informed and is_met and acquisition.objectives and not ahead.size:
            notices = _gain_notices(acquisition, setting, settings)
        yield Choice(setting, _reason(problem, acquisition, options, setting, is_met), tuple(notices))
        acquisition.anticipate(ahead := np.hstack((ahead, setting)))


def best_new(settings: Floats, scores: Floats, taken: Floats, options: Options) -> Floats | None:
    """The setting with the highest score that is none of those `taken`."""
    if len(scores) and not matches(best := settings[:, [scores.argmax()]], taken, options.tolerance).any():
        return best
    order = np.argsort(-scores, kind="stable")
    for start in range(0, len(order), _RANKED_AT_ONCE):
        some = settings[:, order[start : start + _RANKED_AT_ONCE]]
        if len(new := np.flatnonzero(~matches(some, taken, options.tolerance).any(axis=1))):
            return some[:, new[:1]]
    return None


def _gain_notices(acquisition: Acquisition, setting: Floats, settings: Floats) -> list[Notice]:
    if any(acquisition.score(one).max() > np.log(_LITTLE) for one in (setting, settings)):
        return []
    text = (
        "Little is left to gain, if the model is right: no run is expected to improve on those so far by as much as "
        f"{_LITTLE:.1%} of their spread."
    )
    return [Notice("little-to-gain", text)]


def _reason(problem: Problem, acquisition: Acquisition, options: Options, setting: Floats, is_met: bool) -> str:
    history = acquisition.history
    if len(same := np.flatnonzero(matches(setting, history.finished, options.tolerance))):
        return f"repeats {history.training.name_rows(history.rows[same[:1]])}, to tell its result from noise"
    if acquisition.limited and not is_met:
        return "no run meets the limits yet, and this has the best prospect"
    if not acquisition.objectives:
        return "likeliest to meet the limits"
    aim = "add to the trade-off" if acquisition.objectives > 1 else "improve on the best run"
    return f"predicted to {aim}" if acquisition.promises(setting) else f"uncertain, and could {aim}"
