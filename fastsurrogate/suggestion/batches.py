"""A batch, chosen one run at a time: each is the best addition to those before it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from ..notices import Notice
from ..optimize.problem import Problem
from .acquisition import Acquisition
from .history import History, matches
from .neighbourhood import Neighbourhood, around
from .options import Options

# An expected gain below this share of the runs' standard deviation is little.
_LITTLE = 1e-3
_LITTLE_TO_GAIN = Notice(
    "little-to-gain",
    "Little is left to gain, if the model is right: no run is expected to improve on those so far by as much as "
    f"{_LITTLE:.1%} of their standard deviation.",
)
# Noise below this share of it is too slight for a repeat to tell anything, or to hide the effect of rounding.
_SLIGHT_NOISE = 0.03
_RANKED_AT_ONCE = 64
# As shares of each continuous range: settings that are one run, and the least distance within a batch.
_SAME, _APART = 1e-5, 0.02
# The share of the model's uncertainty that a cautious run counts on, in the whole space and near the best run.
_DARING_CAUTIOUSLY, _DARING_NEARBY = 0.3, 0.5
# Under slight noise, a setting is rounded only as far as costs less than this share of its expected gain.
_ROUNDING_LOSS = 0.05


class Choice(NamedTuple):
    """`setting` is (d, 1)."""

    setting: Floats
    reason: str
    notices: tuple[Notice, ...] = ()


def improving(problem: Problem, history: History, options: Options) -> Iterator[Choice]:
    """Runs that are expected to do most for the goals, until no setting is left."""
    batch = _Batch(problem, history, options)
    while (choice := batch.choose()) is not None:
        yield choice
        batch.add(choice.setting)


class _Batch:
    """`ahead` has the runs under way and those chosen so far, and `barred` the other settings not to be run."""

    def __init__(self, problem: Problem, history: History, options: Options) -> None:
        self.problem, self.history, self.options, self.ahead = problem, history, options, history.under_way
        self.counted = options.holds(history.finished)
        self.whole = Acquisition(problem, history, self.counted, {})
        self.is_met, self._best = self.whole.is_met, self.whole.good[:, :1]
        # A few runs cannot tell noise from what the model has yet to learn, unless some are repeats.
        self.is_informed = history.finished.shape[1] >= 3 * (problem.inputs + 1)
        has_noise = self.is_informed if history.repeats_differ is None else history.repeats_differ
        repeats = has_noise and self.whole.noise > _SLIGHT_NOISE and not options.is_listed
        self.barred = history.failed if repeats else np.hstack((history.failed, history.finished))
        # Where the model takes the runs for noisy, one just beside them is a repeat in all but name.
        is_in_doubt = history.repeats_differ is None and not self.is_informed and self.whole.noise > _SLIGHT_NOISE
        self._same = _APART if is_in_doubt else _SAME

    def add(self, setting: Floats) -> None:
        self.ahead = np.hstack((self.ahead, setting))
        self.whole.anticipate(self.ahead)

    def choose(self) -> Choice | None:
        """Expected improvement spends most of a small budget far from the best run, so every other run is cautious."""
        history, whole, setting, aim = self.history, self.whole, None, ""
        is_cautious = sum(one.shape[1] for one in (history.finished, history.failed, self.ahead)) % 2 == 1
        if is_cautious and (near := self._neighbourhood):
            so_far = replace(history, under_way=self.ahead)
            close = Acquisition(self.problem, so_far, self.counted & near.runs, near.sources)
            setting, aim = self._highest(close, _DARING_NEARBY, near.corners), "looks closely round the best run"
        if setting is None:
            if (setting := self._highest(whole, _DARING_CAUTIOUSLY if is_cautious else 1.0)) is None:
                return None
            aim = self._aim(setting)
        finished = history.finished
        if len(same := history.rows[matches(setting, finished, _SAME * self.options.ranges(finished))[0]]):
            aim = f"repeats {history.training.name_rows(same)}, to tell its result from noise"
        is_spent = self._gains_little(setting) and (not is_cautious or self._gains_little(self._highest(whole, 1.0)))
        return Choice(setting, aim, (_LITTLE_TO_GAIN,) if is_spent else ())

    @cached_property
    def _neighbourhood(self) -> Neighbourhood | None:
        return around(self._best, self.problem, self.history) if self.is_met and not self.options.is_listed else None

    def _highest(self, acquisition: Acquisition, daring: float, corners: Floats | None = None) -> Floats | None:
        options, ahead, score = self.options, self.ahead, partial(acquisition.score, daring=daring)
        ranges = np.minimum(options.ranges(ahead), np.inf if corners is None else np.diff(corners))
        taken = np.hstack((ahead, self.barred))
        apart = np.hstack((ranges * min(_APART, 0.25 / (ahead.shape[1] + 1)), self._same * options.ranges(self.barred)))
        setting = _best_new(*options.scored(score, acquisition.good, corners), taken, apart)
        if setting is None or self.whole.is_exact or options.is_listed:
            return setting
        scores = score(rounder := np.hstack((options.roundings(setting), setting)))
        slack = np.inf if acquisition.noise > _SLIGHT_NOISE else _ROUNDING_LOSS
        return _best_new(rounder, np.minimum(scores, scores[-1] - slack), taken, apart)

    def _gains_little(self, setting: Floats | None) -> bool:
        can_tell = self.is_informed and self.is_met and self.whole.objectives > 0 and not self.ahead.size
        return can_tell and (setting is None or self.whole.score(setting).item() < np.log(_LITTLE))

    def _aim(self, setting: Floats) -> str:
        if self.whole.limited and not self.is_met:
            return "no run meets the limits yet, and this has the best prospect"
        if not self.whole.objectives:
            return "likeliest to meet the limits"
        aim = "add to the trade-off" if self.whole.objectives > 1 else "improve on the best run"
        return f"predicted to {aim}" if self.whole.promises(setting) else f"uncertain, and could {aim}"


def _best_new(settings: Floats, scores: Floats, taken: Floats, apart: Floats) -> Floats | None:
    """The setting with the highest score that is more than `apart` from those `taken`."""
    if len(scores) and not matches(best := settings[:, [scores.argmax()]], taken, apart).any():
        return best
    order = np.argsort(-scores, kind="stable")
    for start in range(0, len(order), _RANKED_AT_ONCE):
        some = settings[:, order[start : start + _RANKED_AT_ONCE]]
        if len(new := np.flatnonzero(~matches(some, taken, apart).any(axis=1))):
            return some[:, new[:1]]
    return None
