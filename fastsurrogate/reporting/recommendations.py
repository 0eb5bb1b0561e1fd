"""The part of the findings that says what to set."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..optimize.advice import advise
from ..optimize.front import Front
from ..plot.words import Words, counted, in_a_sentence
from .records import Record, labelled_records
from .settings import explanations, inputs_of, outcome_cells, setting_cells
from .tables import Cell, Columns, Table, figures, table_of

MOST_MEASURED = 10
_KNEE, _SAFER = "knee", "to pass 95%"
_ANY = 'An input marked "any" makes no difference there.'
_SEARCHES = {
    "grid": "Swept a grid of {tried}: {skipped}, {others}, {front}.",
    "nsga2": "NSGA-II, which may miss better ones, tried {tried}: {skipped}, {front}.",
    "optimum": "Searched for the optimum from many starts, trying {tried}.",
}


class Lead(NamedTuple):
    """The one setting to try first."""

    inputs: dict[str, Cell]
    outcomes: dict[str, Cell]


class _Row(NamedTuple):
    """A setting, as its position among the picks followed by the safer settings, and the picks that it stands for."""

    position: int
    names: list[str]


class Recommendations:
    """A front's picks as a person can dial them in, with its best measured runs.

    `lead` is None where each level of `by` has its own best setting. `remarks` are sentences that go with `picks`.
    """

    def __init__(self, front: Front) -> None:
        self._front, self._goals, self._advice = front, front.goals, advise(front)
        self._inputs, by = inputs_of(front.models), front.goals.by
        rows = self._rows()
        inputs, outcomes = self._cells([row.position for row in rows])
        self.lead = None
        if by is None:
            first = next((place for place, row in enumerate(rows) if _KNEE in row.names), 0)
            self.lead = Lead(*({name: cells[first] for name, cells in part.items()} for part in (inputs, outcomes)))
            if front.p_limits_column is not None:
                self.lead.outcomes["chance of meeting the limits"] = self.lead.outcomes.pop(front.p_limits_column)
        notes = explanations(outcomes, front.p_limits_column)
        notes += [_ANY] * any(cell.interval for cells in inputs.values() for cell in cells)
        notes += [f"{name} = {text}." for name, text in self._goals.define.items() if name in outcomes and name != text]
        labels = [] if by is None else [(by, [cell.text for cell in inputs.pop(by)])]
        labels.append(("pick", [", ".join(row.names) for row in rows]))
        columns: Columns = [*labels, *inputs.items(), *outcomes.items()]
        self.picks = table_of("Recommended settings", columns, len(labels), notes=notes, turns=True)
        self.measured = self._measured()
        self.remarks = list(self._remarks())

    @property
    def goal(self) -> str:
        goals = self._goals
        directions = {"low": goals.minimize, "high": goals.maximize}
        aims = [f"{word} {in_a_sentence(names)}" for word, names in directions.items() if names]
        aims += [f"{name} near {value:.15g}" for name, value in goals.target.items()]
        parts = [" and ".join(aims)] * bool(aims)
        if goals.limits:
            limits = [str(limit).replace(" <= ", " ≤ ").replace(" >= ", " ≥ ") for limit in goals.limits]
            sure = f" (each with {100 * goals.confidence:.10g}% probability)" if goals.confidence else ""
            parts.append(in_a_sentence(limits) + sure)
        text = f"The goal is {', with '.join(parts)}."
        if goals.tolerance:
            scatter = in_a_sentence([f"{std:.15g} in {name}" for name, std in goals.tolerance.items()])
            text += f" In use, the settings scatter with a standard deviation of {scatter}."
        best = "best setting" if len(goals.objectives) == 1 else "best compromise, or knee"
        best = "setting most likely to pass" if goals.margin else best
        return f"{text} This is the {best}{'' if goals.by is None else f', for each {goals.by}'}."

    @property
    def search(self) -> str:
        front = self._front
        unlike = "off the total or unlike any run" if front.problem.space.totals else "unlike any run"
        feasible = f"{'about ' * front.feasible_is_estimate}{front.feasible:,} feasible"
        return _SEARCHES[front.search].format(
            tried=counted(front.skipped + front.pruned + front.evaluated, "setting"),
            skipped=f"{front.skipped:,} skipped as {unlike}",
            others=f"{front.pruned:,} proved infeasible or beaten" if front.pruned else feasible,
            front=f"{len(front.table):,} on the front",
        )

    def record(self) -> Record:
        front, advice = self._front, self._advice
        indifferent = [[name for name, free in row.items() if free] for row in advice.indifferent.to_dict("records")]
        settings = zip(labelled_records("pick", advice.table), indifferent, strict=True)
        return {
            **{key: getattr(front, key) for key in ("search", "evaluated", "skipped", "pruned", "feasible")},
            "feasible_is_estimate": front.feasible_is_estimate,
            "front_size": len(front.table),
            "picks": labelled_records("pick", front.picks),
            "settings": [{"indifferent": names} | row for row, names in settings],
            "safer": labelled_records("pick", advice.safer),
            "measured": labelled_records("row", front.measured),
            "infeasible_levels": front.infeasible_levels,
        }

    def _remarks(self) -> Iterator[str]:
        by, unsafe = self._goals.by, self._advice.table.loc[self._advice.unsafe]
        for level, reason in self._front.infeasible_levels.items():
            yield f"Nothing is feasible for {by} = {level}: {reason}"
        if len(unsafe):
            levels = "" if by is None else f" for {by} = {in_a_sentence(figures(unsafe[by].unique()))}"
            yield f"No setting was found{levels} that meets the limits 95% of the time."
        if self.measured is None:
            yield "No measured run meets the limits and bounds."

    def _rows(self) -> list[_Row]:
        """Each setting once, and under it the one that passes 95%."""
        picks, safer = self._advice.table, self._advice.safer
        found: dict[tuple[object, ...], _Row] = {}
        for position, setting in enumerate(zip(*(picks[name] for name in self._inputs), strict=True)):
            found.setdefault(setting, _Row(position, [])).names.append(picks.index.get_level_values(-1)[position])
        rows = []
        for row in found.values():
            rows.append(row)
            if (label := picks.index[row.position]) in safer.index:
                rows.append(_Row(len(picks) + safer.index.get_loc(label), [f"{row.names[-1]}, {_SAFER}"]))
        return rows

    def _cells(self, positions: list[int]) -> tuple[dict[str, list[Cell]], dict[str, list[Cell]]]:
        front, advice = self._front, self._advice
        settings = (pd.concat([advice.table, advice.safer]) if len(advice.safer) else advice.table).iloc[positions]
        inputs = setting_cells(front.models, settings)
        for name, indifferent in advice.indifferent.items():
            for place in np.flatnonzero(np.isin(positions, np.flatnonzero(indifferent))):
                inputs[name][place] = inputs[name][place]._replace(interval="any")
        defined = [name for name in self._goals.define if name not in self._goals.distances]
        return inputs, outcome_cells(
            front.models, settings, front.problem.intervals(settings), defined, front.p_limits_column
        )

    def _measured(self) -> Table | None:
        """Each objective's best run, then others from along the front."""
        runs, goals, title = self._front.measured, self._goals, "Best measured runs"
        if runs.empty:
            return None
        # With limits alone, all that meet them are as good.
        values = np.zeros((len(runs), 1)) if goals.margin else runs[goals.objectives].to_numpy(float) * goals.signs
        along = np.argsort(values[:, 0], kind="stable")
        if len(runs) > MOST_MEASURED:
            best = np.unique(values.argmin(axis=0))[:MOST_MEASURED]
            others = along[~np.isin(along, best)]
            spread = np.linspace(0, len(others) - 1, MOST_MEASURED - len(best) + 2)[1:-1].round().astype(int)
            along = along[np.isin(along, [*best, *others[spread]])]
            title += f" ({len(along)} of {len(runs):,})"
        words, shown, repeats = Words(self._front.models), runs.iloc[along], self._front.repeats_column
        repeated = bool((shown[repeats] > 1).any())
        columns = [
            (name, figures(column) if name in (*self._inputs, repeats) else [words.reading(name, v) for v in column])
            for name, column in shown.items()
            if name not in self._goals.distances and (repeated or name != repeats)
        ]
        notes = ["A setting that was repeated has the mean of its readings, and its first row."] * repeated
        return table_of(title, [("row", figures(shown.index)), *columns], notes=notes, turns=True)
