"""The part of the report that says what to set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..optimize.front import FAR_BEYOND, Front
from ..plot.words import Words, in_a_sentence
from .markup import Html, joined, table, tag

_MOST_MEASURED = 8
# In characters: the width of the page, and of a column of numbers.
_PAGE_WIDTH, _NUMBER_WIDTH = 95, 8
_KNEE = "best compromise"
_RANGES = "A new measurement should fall in the range under its prediction 19 times in 20."


class Recommendations:
    """A front's picks, with the 95% interval of a new measurement where the model gives one."""

    def __init__(self, front: Front) -> None:
        self.front, self.goals, self.picks, self.words = front, front.goals, front.picks, Words(front.models)
        self.inputs = list(dict.fromkeys(name for model in front.models for name in model.inputs_))
        responses = [name for model in front.models for name in model.responses_]
        self.outcomes = responses + [name for name in self.goals.define if name not in self.inputs]
        self.names = self.picks.index.get_level_values(-1)
        self.knees = np.flatnonzero(self.names == "knee").tolist()
        self.intervals: dict[str, Any] = {}
        for model in front.models:
            if hasattr(model, "predict_interval"):
                ends = np.reshape(model.predict_interval(self.picks), (2, len(self.picks), -1))
                self.intervals |= zip(model.responses_, ends.T, strict=True)

    def lead(self) -> list[Html]:
        """The goal, and the one setting to try first; with `by`, one for each level."""
        parts = [tag("p", self._goal())]
        if self.goals.by is None:
            (knee,) = self.knees
            parts += [tag("h3", "Set"), self._cards(self.inputs, knee, "settings")]
            parts += [tag("h3", "Expect"), self._cards(self.outcomes, knee, "settings outcomes")]
        else:
            parts.append(self._picks_table([(self._level(row), row) for row in self.knees], self.goals.by))
        if self.intervals:
            parts.append(tag("p", _RANGES, kind="quiet"))
        parts += [tag("p", f"{name} = {formula}", kind="quiet") for name, formula in self.goals.define.items()]
        for level, reason in self.front.infeasible_levels.items():
            parts.append(tag("p", tag("b", f"Nothing is recommended for {self.goals.by} = {level}: "), reason))
        return parts

    def alarms(self) -> list[str]:
        """Why cross-validation may say nothing about a recommended setting."""
        alarms = []
        for row in self.knees:
            if self._is_extrapolated(row):
                alarms.append(f"{self._where(row)}, the inputs are unlike any run, so the model is untested there.")
            for name in self._beyond_the_runs(row):
                low, high = (self.words.value(name, end) for end in self.words.ranges[name])
                alarms.append(
                    f"{self._where(row)}, the predicted {name} lies far outside what was measured ({low} to {high}). "
                    "It may be an artefact of the model."
                )
        return alarms

    def cautions(self) -> list[str]:
        """What could make a recommended setting disappoint."""
        return [
            f"{self._where(row)}, a new measurement may break {in_a_sentence(risks)}: its range crosses the limit."
            for row in self.knees
            if (risks := self._limits_at_risk(row))
        ] + ["These are predictions: confirm a setting with a run before relying on it."]

    def alternatives(self) -> list[Html]:
        """The best setting for each objective alone, and the best runs."""
        labels: dict[tuple[Any, ...], tuple[list[str], int]] = {}
        for row, (pick, setting) in enumerate(zip(self.names, self.picks[self.inputs].to_numpy(), strict=True)):
            labels.setdefault(tuple(setting), ([], row))[0].append(_pick_in_words(pick))
        parts = []
        if len(labels) > len(self.knees):
            rows = [(joined(", ".join(names), self._flags(row)), row) for names, row in labels.values()]
            parts += [tag("h3", "If one objective matters most"), self._picks_table(rows, "")]
        return [*parts, tag("h3", "The best measured runs"), *self._measured()]

    def _measured(self) -> list[Html]:
        measured = self.front.measured
        if measured.empty:
            return [tag("p", "No run so far is within the limits and bounds.")]
        shown = measured.sort_values(self.goals.objectives[0], ascending=bool(self.goals.minimize))
        shown = shown.iloc[np.unique(np.linspace(0, len(shown) - 1, _MOST_MEASURED).round().astype(int))]
        names = self.inputs + self.outcomes
        cells = [[self.words.value(name, value) for value in shown[name]] for name in names]
        text = "Runs within the limits that no other such run beats, by their row in the table of runs."
        if len(shown) < len(measured):
            text += f" These are {len(shown)} of {len(measured):,}."
        return [tag("p", text), _either_way("", [f"row {number + 1}" for number in shown.index], names, cells)]

    def _goal(self) -> str:
        aims = [(self.goals.minimize, "low"), (self.goals.maximize, "high")]
        text = "The goal is " + " and ".join(f"{word} {in_a_sentence(names)}" for names, word in aims if names)
        if self.goals.limits:
            text += f", with {in_a_sentence([_limit_in_words(limit) for limit in self.goals.limits])}"
            if self.goals.confidence:
                text += f" (each limit on a response with {100 * self.goals.confidence:.10g}% probability)"
        best = "best" if len(self.goals.objectives) == 1 else _KNEE
        each = "" if self.goals.by is None else f" for each {self.goals.by}"
        return f"{text}. This is the {best} found{each}."

    def _level(self, row: int) -> str:
        return self.words.value(by := str(self.goals.by), self.picks[by].iloc[row])

    def _limits_at_risk(self, row: int) -> list[str]:
        limits = [limit for limit in self.goals.limits if limit.name in self.intervals]
        crossed = [one for one in limits if (one.sign * (self.intervals[one.name][row] - one.value) > 0).any()]
        return [_limit_in_words(limit) for limit in crossed]

    def _where(self, row: int) -> str:
        by = self.goals.by
        return "At the recommended setting" if by is None else f"At the setting for {by} = {self._level(row)}"

    def _outside(self, name: str, row: int, margin: float) -> bool:
        low, high = self.words.ranges[name]
        slack = margin * (high - low) + 1e-12 * max(abs(low), abs(high))
        return not low - slack <= self.picks[name].iloc[row] <= high + slack

    def _is_extrapolated(self, row: int) -> bool:
        # The distance is the last column, whatever name the user's own columns left for it.
        numeric = [name for name in self.inputs if name in self.words.ranges]
        return bool(self.picks.iloc[row, -1] > 1) or any(self._outside(name, row, 1e-6) for name in numeric)

    def _beyond_the_runs(self, row: int) -> list[str]:
        varied = [name for name in self.outcomes if np.ptp(self.words.ranges.get(name, 0)) > 0]
        return [name for name in varied if self._outside(name, row, FAR_BEYOND)]

    def _flags(self, row: int) -> Html:
        flags = [f"may break {limit}" for limit in self._limits_at_risk(row)]
        flags += [f"{name} far outside the runs" for name in self._beyond_the_runs(row)]
        return joined(*(tag("small", flag) for flag in flags + ["unlike any run"] * self._is_extrapolated(row)))

    def _cell(self, name: str, row: int) -> Html:
        value = self.words.value(name, self.picks[name].iloc[row])
        if name not in self.intervals:
            return joined(value)
        return joined(
            value, " ", tag("small", " to ".join(self.words.value(name, end) for end in self.intervals[name][row]))
        )

    def _cards(self, names: Sequence[str], row: int, kind: str) -> Html:
        return tag("dl", *(tag("div", tag("dt", name), tag("dd", self._cell(name, row))) for name in names), kind=kind)

    def _picks_table(self, rows: Sequence[tuple[str, int]], corner: str) -> Html:
        names = [name for name in self.inputs + self.outcomes if name != corner]
        cells = [[self._cell(name, row) for _, row in rows] for name in names]
        return _either_way(corner, [label for label, _ in rows], names, cells)


def _either_way(corner: str, labels: Sequence[str], names: Sequence[str], cells: Sequence[Sequence[str]]) -> Html:
    """A row per setting, or a column per setting if that is needed to fit the page. `cells` has a list per name."""
    width = sum(max(_NUMBER_WIDTH, *map(len, ["", *name.split()])) + 2 for name in names)
    if width > _PAGE_WIDTH and len(names) > len(labels):
        return table([corner, *labels], ([name, *row] for name, row in zip(names, cells, strict=True)))
    return table([corner, *names], zip(labels, *cells, strict=True))


def _pick_in_words(pick: str) -> str:
    return _KNEE if pick == "knee" else {"min": "lowest", "max": "highest"}[pick[:3]] + pick[3:]


def _limit_in_words(limit: Any) -> str:
    sign = {"upper": "≤<", "lower": "≥>"}[limit.sense][limit.strict]
    return f"{limit.name} {sign} {limit.value:.15g}"
