"""The part of the findings that says what to set."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..optimize.front import Front
from ..plot.words import Words, counted, in_a_sentence
from .next_runs import _intervals
from .settings import explanations, inputs_of, outcome_cells, setting_cells
from .tables import Cell, Table, figures, table_of

MOST_MEASURED = 10
_KNEE = "knee"


class Lead(NamedTuple):
    """The one setting to try first."""

    inputs: dict[str, Cell]
    outcomes: dict[str, Cell]


class Recommendations:
    """A front's picks as a person can dial them in, with its best measured runs.

    `lead` is None where each level of `by` has its own best setting. `remarks` are sentences that go with `picks`.
    """

    def __init__(self, front: Front) -> None:
        self._front, self._goals = front, front.goals
        self._inputs = inputs_of(front.models)
        settings, labels = self._distinct(front.picks)
        inputs = setting_cells(front.models, settings)
        outcomes = outcome_cells(
            front.models, settings, _intervals(front.models, settings), list(self._goals.define), None
        )
        by = self._goals.by
        names = [("pick", [", ".join(label) for label in labels])]
        if by is not None:
            names.insert(0, (by, [cell.text for cell in inputs.pop(by)]))
        columns = [*names, *inputs.items(), *outcomes.items()]
        notes = explanations(outcomes, None) + [f"{name} = {text}." for name, text in self._goals.define.items()]
        self.picks = table_of("Recommended settings", columns, len(names), notes=notes, turns=True)
        self.lead = None
        if by is None:
            row = next((row for row, label in enumerate(labels) if _KNEE in label), 0)
            self.lead = Lead(*({name: cells[row] for name, cells in part.items()} for part in (inputs, outcomes)))
        self.remarks = [f"Nothing is feasible for {by} = {k}: {why}" for k, why in front.infeasible_levels.items()]
        self.measured = self._measured()
        if self.measured is None:
            self.remarks.append("No measured run meets the limits and bounds.")

    @property
    def goal(self) -> str:
        goals = self._goals
        aims = [(goals.minimize, "low"), (goals.maximize, "high")]
        text = "The goal is " + " and ".join(f"{word} {in_a_sentence(names)}" for names, word in aims if names)
        if goals.limits:
            limits = [str(limit).replace(" <= ", " ≤ ").replace(" >= ", " ≥ ") for limit in goals.limits]
            text += f", with {in_a_sentence(limits)}"
            if goals.confidence:
                text += f" (each limit with {100 * goals.confidence:.10g}% probability)"
        best = "best" if len(goals.objectives) == 1 else "best compromise, or knee,"
        return f"{text}. This is the {best} that was found{'' if goals.by is None else f' for each {goals.by}'}."

    @property
    def search(self) -> str:
        front = self._front
        method = "NSGA-II, which may miss better ones, tried" if front.search == "nsga2" else "Swept a grid of"
        return (
            f"{method} {counted(front.evaluated + front.skipped, 'setting')}: {front.skipped:,} skipped as unlike any "
            f"run, {front.feasible:,} feasible, {len(front.table):,} on the front."
        )

    def record(self) -> dict[str, object]:
        front = self._front
        return {
            "search": front.search,
            "evaluated": front.evaluated,
            "skipped": front.skipped,
            "feasible": front.feasible,
            "front_size": len(front.table),
            "picks": _records("pick", front.picks),
            "measured": front.measured.to_dict("records"),
            "infeasible_levels": front.infeasible_levels,
        }

    def _distinct(self, picks: pd.DataFrame) -> tuple[pd.DataFrame, list[list[str]]]:
        """Each setting once, with the names of the picks that it is."""
        found: dict[tuple[object, ...], tuple[int, list[str]]] = {}
        for row, setting in enumerate(zip(*(picks[name] for name in self._inputs), strict=True)):
            found.setdefault(setting, (row, []))[1].append(picks.index.get_level_values(-1)[row])
        return picks.iloc[[row for row, _ in found.values()]], [labels for _, labels in found.values()]

    def _measured(self) -> Table | None:
        """Each objective's best run, then others from along the front."""
        runs, goals, title = self._front.measured, self._goals, "Best measured runs"
        if runs.empty:
            return None
        values = runs[goals.objectives].to_numpy(np.float64) * goals.signs
        along = np.argsort(values[:, 0], kind="stable") if goals.objectives else np.arange(len(runs))
        if len(runs) > MOST_MEASURED:
            best = np.unique(values.argmin(axis=0))[:MOST_MEASURED]
            others = along[~np.isin(along, best)]
            spread = np.linspace(0, len(others) - 1, MOST_MEASURED - len(best) + 2)[1:-1].round().astype(int)
            along = along[np.isin(along, [*best, *others[spread]])]
            title += f" ({len(along)} of {len(runs):,})"
        words, shown = Words(self._front.models), runs.iloc[along]
        columns = [
            (name, figures(column) if name in self._inputs else [words.reading(name, value) for value in column])
            for name, column in shown.items()
        ]
        return table_of(title, [("row", figures(shown.index)), *columns], turns=True)


def _records(key: str, table: pd.DataFrame) -> list[dict[str, object]]:
    labels = table.index.get_level_values(-1).tolist()
    return [{key: label} | row for label, row in zip(labels, table.to_dict("records"), strict=True)]
