"""The part of the report that says what to set."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..optimize.front import Front
from .markup import Html, joined, table, tag
from .words import Words, in_a_sentence

_MOST_MEASURED = 10
_WIDEST_TABLE = 9
_KNEE = "best compromise"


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
            parts.append(
                tag(
                    "p", "A new measurement should fall in the range under its prediction 19 times in 20.", kind="quiet"
                )
            )
        failures = self.front.infeasible_levels.items()
        return parts + [
            tag("p", f"Nothing is recommended for {self.goals.by} = {level}: {why}") for level, why in failures
        ]

    def cautions(self) -> list[str]:
        """What could make a recommended setting disappoint."""
        cautions = []
        for row in self.knees:
            where = "At this setting" if self.goals.by is None else f"For {self.goals.by} = {self._level(row)}"
            if risks := self._limits_at_risk(row):
                cautions.append(
                    f"{where}, a new measurement may break {in_a_sentence(risks)}: its range crosses the limit."
                )
            if self._is_extrapolated(row):
                cautions.append(f"{where}, the inputs are unlike any run, so the errors may be much larger than these.")
        return cautions

    def alternatives(self) -> list[Html]:
        """The best setting for each objective alone, and the best runs."""
        parts = []
        if len(self.goals.objectives) > 1:
            labels: dict[tuple[Any, ...], tuple[list[str], int]] = {}
            for row, (pick, setting) in enumerate(zip(self.names, self.picks[self.inputs].to_numpy(), strict=True)):
                labels.setdefault(tuple(setting), ([], row))[0].append(_pick_in_words(pick))
            rows = [(joined(", ".join(names), self._flags(row)), row) for names, row in labels.values()]
            parts += [tag("h3", "If one objective matters most"), self._picks_table(rows, "")]
        measured = self.front.measured
        parts.append(tag("h3", "The best measured runs"))
        if measured.empty:
            return [*parts, tag("p", "No run so far meets the limits and bounds.")]
        shown = measured.sort_values(self.goals.objectives[0], ascending=bool(self.goals.minimize))
        shown = shown.iloc[np.unique(np.linspace(0, len(shown) - 1, _MOST_MEASURED).round().astype(int))]
        names = self.inputs + self.outcomes
        cells = [[self.words.value(name, value) for value in shown[name]] for name in names]
        note = f" These are {len(shown)} of {len(measured):,}." if len(shown) < len(measured) else ""
        return [
            *parts,
            tag(
                "p",
                f"Runs within the limits that no other such run beats on every objective, with their row in the table.{note}",
            ),
            _either_way("", [f"row {number + 1}" for number in shown.index], names, cells),
        ]

    def _goal(self) -> str:
        aims = [(self.goals.minimize, "low"), (self.goals.maximize, "high")]
        text = "The goal is " + " and ".join(f"{word} {in_a_sentence(names)}" for names, word in aims if names)
        if self.goals.limits:
            text += f", with {in_a_sentence([_limit_in_words(limit) for limit in self.goals.limits])}"
            if self.goals.confidence:
                text += f" (each limit on a response with {self.goals.confidence:.4g} probability)"
        best = "best" if len(self.goals.objectives) == 1 else _KNEE
        each = "" if self.goals.by is None else f" for each {self.goals.by}"
        return f"{text}. This is the {best} found{each}."

    def _level(self, row: int) -> str:
        return self.words.value(by := str(self.goals.by), self.picks[by].iloc[row])

    def _limits_at_risk(self, row: int) -> list[str]:
        limits = [limit for limit in self.goals.limits if limit.name in self.intervals]
        crossed = [one for one in limits if (one.sign * (self.intervals[one.name][row] - one.value) > 0).any()]
        return [_limit_in_words(limit) for limit in crossed]

    def _is_extrapolated(self, row: int) -> bool:
        # The last column, whatever name the user's own columns left for it.
        return bool(self.picks.iloc[row, -1] > 1)

    def _flags(self, row: int) -> Html:
        flags = [f"may break {limit}" for limit in self._limits_at_risk(row)]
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
    if len(names) > max(_WIDEST_TABLE, len(labels)):
        return table([corner, *labels], ([name, *row] for name, row in zip(names, cells, strict=True)))
    return table([corner, *names], zip(labels, *cells, strict=True))


def _pick_in_words(pick: str) -> str:
    return _KNEE if pick == "knee" else {"min": "lowest", "max": "highest"}[pick[:3]] + pick[3:]


def _limit_in_words(limit: Any) -> str:
    sign = {"upper": "≤<", "lower": "≥>"}[limit.sense][limit.strict]
    return f"{limit.name} {sign} {limit.value:.15g}"
