"""What `sweep` and `suggest` start from: goals, and a saved model or a table to fit one to."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fastsurrogate as fs
from fastsurrogate.notices import Notice, announce

from .experiments import Experiments
from .output.checks import WORKBOOKS
from .parsing import options
from .parsing.arguments import assignments, bounds_in, limits_in, names_in, one_name, totals_in, values_in
from .parsing.command import options_given

if TYPE_CHECKING:
    import pandas as pd

Source = Annotated[Path, typer.Argument(metavar="DATA", help="A table of runs, or a model file written by fit.")]
Inputs = Annotated[list[str] | None, options.names("A table's input columns, as in a,b,c.")]

_TABLES = (".csv", ".tsv", ".txt", ".data", ".dat", *WORKBOOKS)
_LARGEST_COUNT = 20


class Study:
    """Every option is checked before anything is fitted. `goals` are a search's keywords."""

    def __init__(
        self,
        data: Path,
        inputs: list[str] | None,
        goals: options.Goals,
        reading: options.Reading,
        columns: options.Columns,
        family: options.Family,
    ) -> None:
        self.runs, self._columns = None, columns
        if data.suffix.lower() == ".fsm" or (not inputs and data.suffix.lower() not in _TABLES):
            if fitting := options_given(reading, columns, family) + ["--responses"] * bool(goals.responses):
                raise ValueError(f"{fitting[0]} is for a table of runs; a model file is already fitted")
            self._model = model = _loaded(data, inputs)
            self.inputs, self.responses = model.inputs_, model.responses_
            self.goals, _ = _goals_in(goals, model.inputs_, model.responses_, model.levels_)
        else:
            self.runs = runs = Experiments(data, reading, inputs or [], columns.categorical)
            self.goals, needed = _goals_in(goals, runs.inputs, runs.others, runs.text_levels())
            self.inputs, self.responses = runs.inputs, runs.modelled(needed, goals, columns)
            self._model = runs.new_model(self.responses, columns, family)
        if goals.confidence is not None and not hasattr(self._model, "predict_interval"):
            kind = type(self._model).__name__
            raise ValueError(f"--confidence needs a model with intervals; {kind} gives no standard deviation")

    def fitted(self) -> "fs.Model":
        if self.runs is not None:
            self.runs.fit(self._model, self.responses, self._columns)
        return self._model

    def question_fractions(self, settings: "pd.DataFrame") -> None:
        """Values cannot prove that an input is a count, since a pH of 6, 7 and 8 is none. So this only asks."""
        training = self._model._training
        for name, codes in zip(self.inputs, training.codes, strict=True):
            if name in self._model.levels_ or name in self.goals["bounds"] or name in self.goals.get("define", ()):
                continue
            if (settings[name] % 1).any() and _look_like_counts(values := sorted(set(codes.tolist()))):
                steps = f'"{name}={values[0]:g}:{values[-1]:g}:1"'
                text = f"{name} is whole in every run, and is given a fraction here. If it is a count, add --bounds"
                announce(Notice("whole-input", f"{text} {steps}."))


def _look_like_counts(values: list[float]) -> bool:
    """Small whole numbers, with neighbours among them, and more of them than the three levels of most designs."""
    few = len(values) > 3 and values[0] >= 0 and values[-1] <= _LARGEST_COUNT
    return few and all(value.is_integer() for value in values) and any(value + 1 in values for value in values)


def _loaded(path: Path, inputs: list[str] | None) -> "fs.Model":
    try:
        model = fs.load(path)
    except ValueError as error:
        hint = "" if path.suffix.lower() == ".fsm" else "; if it is a table of runs, --inputs is required"
        raise ValueError(f"{error}{hint}") from None
    if inputs and len(names_in("--inputs", inputs, model.inputs_)) < len(model.inputs_):
        raise ValueError(f"--inputs names only some of the model's inputs, {', '.join(model.inputs_)}; leave it out")
    return model


def _goals_in(
    typed: options.Goals, inputs: list[str], others: list[str], levels: dict[str, list[Any]]
) -> tuple[dict[str, Any], list[str]]:
    """The keywords of a search, and which of the `others`, the columns that could be responses, they need."""
    defined = assignments("--define", typed.define)
    known = list(dict.fromkeys([*defined, *inputs, *others]))
    every: dict[str, Any] = {
        "minimize": names_in("--minimize", typed.minimize, known),
        "maximize": names_in("--maximize", typed.maximize, known),
        "target": values_in("--target", typed.target, known),
        "tolerance": values_in("--tolerance", typed.tolerance, inputs),
        "limits": limits_in(typed.limit, known),
        "define": defined,
        "mixture": totals_in(typed.mixture, inputs),
        "by": None if typed.by is None else one_name("--by", typed.by, inputs),
        "extrapolate": typed.extrapolate,
    }
    goals = {name: value for name, value in every.items() if value}
    if typed.confidence is not None:
        goals["confidence"] = typed.confidence
    needed = fs.goal_responses(inputs, others, **goals) if typed.asks_something else []
    return goals | {"bounds": bounds_in(typed.bounds, inputs, levels)}, needed
