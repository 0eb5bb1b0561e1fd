"""A batch, chosen one run at a time: each is the best addition to those before it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from ..notices import Notice
from ..optimize.problem import Problem
from .acquisition import Acquisition
from .history import History, matches
from .neighbourhood import around
from .options import Options

# An expected gain below this share of the runs' standard deviation is little.
_LITTLE = 1e-3
_LITTLE_TO_GAIN = Notice(
    "little-to-gain",
    "Little is left to gain, if the model is right: no run is expected to improve on those so far by as much as "
    f"{_LITTLE:.1%} of their standard deviation.",
)
# Noise below this share of it is too slight for a repeat to tell anything.
_SLIGHT_NOISE = 0.03
_RANKED_AT_ONCE = 64
# As shares of each continuous range: settings that are one run, and the least distance within a batch.
_SAME, _APART = 1e-5, 0.02
# The share of the model's uncertainty that a cautious run counts on, in the whole space and near the best run.
_DARING_CAUTIOUSLY, _DARING_NEARBY = 0.3, 0.5
# A setting is rounded as far as costs less than this share of its expected gain and the noise together.
_ROUNDING_LOSS = 0.05


class Choice(NamedTuple):
    """`setting` is (d, 1)."""

    setting: Floats
    reason: str
    notices: tuple[Notice, ...] = ()


def improving(problem: Problem, history: History, options: Options) -> Iterator[Choice]:
    """Runs that are expected to do most for the goals, until no setting is left.

    Expected improvement alone spends most of a small budget far from the best run, so every other run is cautious.
    """
    counted, runs = options.holds(history.finished), history.finished.shape[1]
    whole = Acquisition(problem, history, counted, {})
    is_met, ahead = whole.is_met, history.under_way
    # A few runs cannot tell noise from what the model has yet to learn, unless some are repeats.
    is_informed = runs >= 3 * (problem.inputs + 1)
    is_noisy = whole.noise > _SLIGHT_NOISE and (
        is_informed if history.repeats_differ is None else history.repeats_differ
    )
    barred = history.failed if is_noisy and not options.is_listed else np.hstack((history.failed, history.finished))
    neighbourhood = cache(partial(around, whole.good[:, :1], problem, history))

    def best(acquisition: Acquisition, daring: float, corners: Floats | None = None) -> Floats | None:
        score, taken = partial(acquisition.score, daring=daring), np.hstack((ahead, barred))
        ranges = np.minimum(options.ranges(ahead), np.inf if corners is None else np.diff(corners))
        apart = np.hstack((ranges * min(_APART, 0.25 / (ahead.shape[1] + 1)), _SAME * options.ranges(barred)))
        setting = best_new(*options.scored(score, acquisition.good, corners), taken, apart)
        if setting is None or whole.is_exact:
            return setting
        scores = score(rounder := np.hstack((options.roundings(setting), setting)))
        slack = _ROUNDING_LOSS * (1 + acquisition.noise / max(np.exp(scores[-1]), acquisition.noise / 50, 1e-300))
        return best_new(rounder, np.minimum(scores, scores[-1] - slack), taken, apart)

    while True:
        setting, is_cautious = None, (runs + history.failed.shape[1] + ahead.shape[1]) % 2 == 1
        if is_cautious and is_met and not options.is_listed and (near := neighbourhood()):
            close = Acquisition(problem, replace(history, under_way=ahead), counted & near.runs, near.sources)
            setting = best(close, _DARING_NEARBY, near.corners)
        aim = "" if setting is None else "looks closely round the best run"
        if setting is None and (setting := best(whole, _DARING_CAUTIOUSLY if is_cautious else 1.0)) is None:
            return
        is_spent = is_informed and is_met and whole.objectives and not ahead.size and _is_little(whole, setting)
        is_spent = is_spent and (not is_cautious or _is_little(whole, best(whole, 1.0)))
        reason = _repeated(history, options, setting) or aim or _aim(whole, setting, is_met)
        yield Choice(setting, reason, (_LITTLE_TO_GAIN,) if is_spent else ())
        whole.anticipate(ahead := np.hstack((ahead, setting)))


def best_new(settings: Floats, scores: Floats, taken: Floats, apart: Floats | float) -> Floats | None:
    """The setting with the highest score that is more than `apart` from those `taken`."""
    if len(scores) and not matches(best := settings[:, [scores.argmax()]], taken, apart).any():
        return best
    order = np.argsort(-scores, kind="stable")
    for start in range(0, len(order), _RANKED_AT_ONCE):
        some = settings[:, order[start : start + _RANKED_AT_ONCE]]
        if len(new := np.flatnonzero(~matches(some, taken, apart).any(axis=1))):
            return some[:, new[:1]]
    return None


def _is_little(acquisition: Acquisition, setting: Floats | None) -> bool:
    return setting is None or acquisition.score(setting).item() < np.log(_LITTLE)


def _repeated(history: History, options: Options, setting: Floats) -> str:
    same = history.rows[matches(setting, history.finished, _SAME * options.ranges(history.finished))[0]]
    return f"repeats {history.training.name_rows(same)}, to tell its result from noise" if len(same) else ""


def _aim(acquisition: Acquisition, setting: Floats, is_met: bool) -> str:
    if acquisition.limited and not is_met:
        return "no run meets the limits yet, and this has the best prospect"
    if not acquisition.objectives:
        return "likeliest to meet the limits"
    aim = "add to the trade-off" if acquisition.objectives > 1 else "improve on the best run"
    return f"predicted to {aim}" if acquisition.promises(setting) else f"uncertain, and could {aim}"
