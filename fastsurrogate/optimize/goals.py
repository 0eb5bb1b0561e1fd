"""What a search is asked for: objectives, limits and defined quantities, parsed once and never evaluated as code."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np

from .._arrays import Floats
from .._settings import as_names, check_choice, check_number, listed
from ..space.formulas import words_in
from ..space.limits import Limit, known_name, parse_limit

MAX_OBJECTIVES = 32


class GoalKeywords(TypedDict, total=False):
    """The goals that `sweep`, `nsga2` and `pymoo_problem` take. Objectives are responses, inputs or defined names."""

    minimize: str | Iterable[str] | None
    maximize: str | Iterable[str] | None
    # Such as "Ra <= 8" or "4 < Ra < 8".
    limits: str | Iterable[str] | None
    # Arithmetic over inputs and responses, by name. Defining an input removes it from the search.
    define: Mapping[str, str] | None
    # The probability with which each limit on a response must hold for a new measurement.
    confidence: float | None
    # An input for each of whose levels a front is wanted.
    by: str | None
    # Whether to try settings that are unlike any run.
    extrapolate: bool


@dataclass(frozen=True)
class Goals:
    """The checked form of `GoalKeywords`. A two-sided limit has become two."""

    minimize: list[str]
    maximize: list[str]
    limits: list[Limit]
    define: dict[str, str]
    confidence: float | None
    by: str | None
    extrapolate: bool

    @property
    def objectives(self) -> list[str]:
        return self.minimize + self.maximize

    @property
    def signs(self) -> Floats:
        """What to multiply each objective by so that less is better."""
        return np.repeat([1.0, -1.0], [len(self.minimize), len(self.maximize)])


def read_goals(given: GoalKeywords, names: list[str], categorical: Collection[str]) -> Goals:
    """Check the keywords against the `names` of the models' inputs and responses."""
    if unknown := [key for key in given if key not in GoalKeywords.__annotations__]:
        raise TypeError(f"unexpected keyword {listed(unknown)}; the goals are {listed(GoalKeywords.__annotations__)}")
    define = _read_definitions(given.get("define"))
    known = list(dict.fromkeys([*names, *define]))

    def quantity(argument: str, text: str) -> str:
        if (name := known_name(text, known)) is None:
            raise ValueError(
                f"{argument} names {text!r}, but the inputs, responses and definitions are {listed(known)}"
            )
        if name in categorical:
            raise ValueError(f"{argument} names {name!r}, which is categorical; choose its levels with bounds or by")
        return name

    minimize = list(dict.fromkeys(quantity("minimize", text) for text in as_names(given.get("minimize"))))
    maximize = list(dict.fromkeys(quantity("maximize", text) for text in as_names(given.get("maximize"))))
    if both := [name for name in minimize if name in maximize]:
        raise ValueError(f"{listed(both)} is in both minimize and maximize")
    if not 1 <= len(minimize + maximize) <= MAX_OBJECTIVES:
        raise ValueError(f"name from 1 to {MAX_OBJECTIVES} objectives in minimize or maximize, out of {listed(known)}")
    limits = []
    for text in as_names(given.get("limits")):
        limits += parse_limit(text, known)
        if (name := limits[-1].name) in known:
            quantity(f"the limit {text!r}", name)
        else:
            define[name] = name
    if (confidence := given.get("confidence")) is not None:
        confidence = check_number("confidence", confidence, 0.5, 1, ends="[)")
    extrapolate = given.get("extrapolate", False)
    check_choice("extrapolate", extrapolate, (False, True, np.False_, np.True_))
    by = None if given.get("by") is None else str(given["by"])
    return Goals(minimize, maximize, limits, define, confidence, by, bool(extrapolate))


def goal_responses(inputs: Iterable[str], candidates: Iterable[str], **goals: Unpack[GoalKeywords]) -> list[str]:
    """Which of a table's other columns, the `candidates`, these goals need a model of. Checks the goals' wording.

    A defined name hides a candidate of the same name.
    """
    others = as_names(candidates)
    read = read_goals(goals, as_names(inputs) + others, ())
    words = [word for formula in read.define.values() for word in words_in(formula)]
    used = {*read.objectives, *(limit.name for limit in read.limits), *words} - {*read.define, *as_names(inputs)}
    return [name for name in others if name in used]


def _read_definitions(define: Any) -> dict[str, str]:
    if not isinstance(define, Mapping | None):
        raise ValueError(f"define must map each name to a formula, such as {{'cost': '2*a + b'}}, not {define!r}")
    if any(not str(name).strip() for name in define or ()):
        raise ValueError("define has an empty name")
    return {str(name).removeprefix("`").removesuffix("`"): str(formula) for name, formula in (define or {}).items()}
