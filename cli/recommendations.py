"""A front's picks and best measured runs, for people and for scripts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import fastsurrogate as fs

from .terminal import counted, figures, say, show_table, telling_digits

if TYPE_CHECKING:
    import pandas as pd

MOST_MEASURED_SHOWN = 10


def show_front(front: fs.Front, model: fs.Model, validation: fs.Validation | None) -> None:
    if validation is not None and validation.uninformative:
        names = ", ".join(validation.uninformative)
        say(f"Warning: the model predicts {names} no better than the mean. Do not rely on the settings below.", "")
    picks = front.picks
    by, deviations = front.goals.by, _deviations(front, model)
    labels = [("pick", list(picks.index.get_level_values("pick")))]
    if by is not None:
        labels.insert(0, (by, figures(picks[by], ".10g")))
    runs, columns = model._training.table(), []
    for name in _quantities(front, model):
        span = (runs if name in runs else front.table)[name]
        cells = figures(picks[name], ".10g" if name in model.levels_ else telling_digits(span))
        if name in deviations:
            cells = [f"{cell} ± {std}" for cell, std in zip(cells, figures(deviations[name], "#.2g"), strict=True)]
        if name != by:
            columns.append((name, cells))
    title = "Recommended settings" + (" (± the standard deviation of a new measurement)" if deviations else "")
    show_table(title, [*labels, *columns], labels=len(labels), turn=True)
    for level, reason in front.infeasible_levels.items():
        say(f"Nothing is feasible for {front.goals.by} = {level}: {reason}", "")
    _show_measured(front, model)
    method = "NSGA-II tried" if front.search == "nsga2" else "Swept a grid of"
    say(
        f"{method} {counted(front.evaluated + front.skipped, 'setting')}: {front.skipped:,} skipped as unlike any run, "
        f"{front.feasible:,} feasible, {len(front.table):,} on the front."
    )
    if beyond := int((picks.iloc[:, -1] > 1).sum()):
        say(f"Warning: {beyond} of the picks lie outside the region of the runs, where the model is untested.")


def _show_measured(front: fs.Front, model: fs.Model) -> None:
    measured = front.measured
    if not len(measured):
        say("No measured run meets the limits and bounds.", "")
        return
    title = "Best measured runs"
    if len(measured) > MOST_MEASURED_SHOWN:
        # Each objective's best run, then others from along the front.
        goals, runs = front.goals, measured.reset_index(drop=True)
        best = [*(runs[name].idxmin() for name in goals.minimize), *(runs[name].idxmax() for name in goals.maximize)]
        along = runs.sort_values(goals.objectives[0]).index
        spread = along[len(runs) // MOST_MEASURED_SHOWN // 2 :: len(runs) // MOST_MEASURED_SHOWN + 1]
        shown = set(list(dict.fromkeys([*best, *spread]))[:MOST_MEASURED_SHOWN])
        title += f" ({len(shown)} of {len(runs):,})"
        measured = runs.loc[[row for row in along if row in shown]]
    columns = [
        (name, figures(column, ".10g" if name in model.inputs_ + model.responses_ else ".5g"))
        for name, column in measured.items()
    ]
    show_table(title, columns, labels=0, turn=True)


def _quantities(front: fs.Front, model: fs.Model) -> list[str]:
    return list(dict.fromkeys([*model.inputs_, *model.responses_, *front.goals.define]))


def _deviations(front: fs.Front, model: fs.Model) -> dict[str, pd.Series]:
    """By response. They follow the quantities, and only the extrapolation follows them."""
    extras = front.picks.drop(columns=_quantities(front, model)).iloc[:, :-1]
    return dict(zip(model.responses_, (column for _, column in extras.items()), strict=False))


def front_record(front: fs.Front) -> dict[str, Any]:
    picks = zip(front.picks.index.get_level_values(-1), front.picks.to_dict("records"), strict=True)
    return {
        "search": front.search,
        "evaluated": front.evaluated,
        "skipped": front.skipped,
        "feasible": front.feasible,
        "front_size": len(front.table),
        "picks": [{"pick": label} | row for label, row in picks],
        "measured": front.measured.to_dict("records"),
        "infeasible_levels": front.infeasible_levels,
    }
