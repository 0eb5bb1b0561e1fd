"""What a search is asked for: objectives, limits and defined quantities, parsed once and never evaluated as code."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict, Unpack

import numpy as np

from .._arrays import Floats
from .._settings import as_names, check_choice, check_number, listed
from ..space.formulas import words_in
from ..space.limits import Limit, known_name, parse_limit

MAX_OBJECTIVES = 32


class GoalKeywords(TypedDict, total=False):
    """The goals that every search takes. Objectives are responses, inputs or defined names."""

    minimize: str | Iterable[str] | None
    maximize: str | Iterable[str] | None
    # Values to come as near to as can be, by name.
    target: Mapping[str, float] | None
    # Such as "Ra <= 8", "4 < Ra < 8" or "a + b <= 10".
    limits: str | Iterable[str] | None
    # Arithmetic over inputs and responses, by name. Defining an input removes it from the search.
    define: Mapping[str, str] | None
    # The probability with which each limit must hold for a new measurement.
    confidence: float | None
    # The standard deviation with which an input scatters in use, by name.
    tolerance: Mapping[str, float] | None
    # Totals that the runs do not show, such as {("a", "b", "c"): 100}.
    mixture: Mapping[tuple[str, ...], float] | None
    # An input for each of whose levels a front is wanted.
    by: str | None
    # Whether to try settings that are unlike any run.
    extrapolate: bool


@dataclass(frozen=True)
class Goals:
    """The checked form of `GoalKeywords`. A two-sided limit has become two.

    `define` also has each formula that a limit holds, named by its text, and the distance from each target. With
    limits alone, the objective is to maximise the quantity named `margin`, which rises with `p_limits`.
    """

    minimize: list[str]
    maximize: list[str]
    target: dict[str, float]
    limits: list[Limit]
    define: dict[str, str]
    confidence: float | None
    tolerance: dict[str, float]
    by: str | None
    extrapolate: bool
    margin: str | None

    @cached_property
    def distances(self) -> list[str]:
        """The names of the distances from the targets."""
        return [_distance_name(name, value) for name, value in self.target.items()]

    @property
    def objectives(self) -> list[str]:
        return [self.margin] if self.margin else self.minimize + self.maximize + self.distances

    @cached_property
    def signs(self) -> Floats:
        """What to multiply each objective by so that less is better."""
        return np.array([-1.0 if name in (*self.maximize, self.margin) else 1.0 for name in self.objectives])

    @property
    def labels(self) -> list[str]:
        """The name of each objective's pick."""
        kinds = {"min": self.minimize, "max": self.maximize, "target": self.target}
        return ["most likely"] if self.margin else [f"{kind} {name}" for kind in kinds for name in kinds[kind]]

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """For each name with a limit, the least and the most that it may be."""
        ranges = dict.fromkeys((limit.name for limit in self.limits), (-math.inf, math.inf))
        for limit in self.limits:
            low, high = ranges[limit.name]
            ranges[limit.name] = (low, min(high, limit.last)) if limit.sign > 0 else (max(low, limit.last), high)
        return ranges


def read_goals(
    given: GoalKeywords, inputs: list[str], responses: list[str], categorical: Collection[str], open_ended: bool = False
) -> Goals:
    """Check the keywords against the models' names. If `open_ended`, there need be no objective, and none is added."""
    if unknown := [key for key in given if key not in GoalKeywords.__annotations__]:
        raise TypeError(f"unexpected keyword {listed(unknown)}; the goals are {listed(GoalKeywords.__annotations__)}")
    define = _read_definitions(given.get("define"))
    known = list(dict.fromkeys([*inputs, *responses, *define]))

    def quantity(argument: str, text: str, among: list[str] = known) -> str:
        if (name := known_name(text, among)) is None:
            kinds = "inputs" if among is inputs else "inputs, responses and definitions"
            raise ValueError(f"{argument} names {text!r}, but the {kinds} are {listed(among)}")
        if name in categorical:
            raise ValueError(f"{argument} names {name!r}, which is categorical; choose its levels with bounds or by")
        return name

    def numbers(argument: str, values: object, among: list[str], least: float = -math.inf) -> dict[str, float]:
        if not isinstance(values, Mapping | None):
            raise ValueError(f"{argument} must map each name to a number, such as {{{among[-1]!r}: 2}}, not {values!r}")
        named = {quantity(argument, str(name), among): value for name, value in (values or {}).items()}
        return {name: check_number(f"the {argument} of {name!r}", value, least) for name, value in named.items()}

    minimize = list(dict.fromkeys(quantity("minimize", text) for text in as_names(given.get("minimize"))))
    maximize = list(dict.fromkeys(quantity("maximize", text) for text in as_names(given.get("maximize"))))
    if both := [name for name in minimize if name in maximize]:
        raise ValueError(f"{listed(both)} is in both minimize and maximize")
    target = numbers("target", given.get("target"), known)
    define |= {_distance_name(name, value): f"abs(`{name}` - {value!r})" for name, value in target.items()}
    tolerance = {name: std for name, std in numbers("tolerance", given.get("tolerance"), inputs, 0).items() if std}
    limits = []
    for text in as_names(given.get("limits")):
        limits += parse_limit(text, known)
        if (name := limits[-1].name) in known:
            quantity(f"the limit {text!r}", name)
        else:
            define[name] = name
    objectives, margin = len(minimize) + len(maximize) + len(target), None
    if objectives > MAX_OBJECTIVES or not (objectives or limits or open_ended):
        raise ValueError(
            f"name from 1 to {MAX_OBJECTIVES} objectives in minimize or maximize or target, or give limits to meet; "
            f"the names are {listed(known)}"
        )
    if not objectives and not open_ended:
        margin = unused_name("margin", [*known, *define])
    if (confidence := given.get("confidence")) is not None:
        confidence = check_number("confidence", confidence, 0.5, 1, ends="[)")
    extrapolate = given.get("extrapolate", False)
    check_choice("extrapolate", extrapolate, (False, True, np.False_, np.True_))
    by = None if given.get("by") is None else str(given["by"])
    return Goals(minimize, maximize, target, limits, define, confidence, tolerance, by, bool(extrapolate), margin)


def unused_name(name: str, taken: Collection[str]) -> str:
    """For a column of ours. The user's own names come first."""
    return unused_name(f"{name}_", taken) if name in taken else name


def goal_responses(inputs: Iterable[str], candidates: Iterable[str], **goals: Unpack[GoalKeywords]) -> list[str]:
    """Which of a table's columns these goals need a model of. It also checks the goals' wording.

    Parameters
    ----------
    inputs : iterable of str
    candidates : iterable of str
        The table's other columns. A defined name hides a candidate of the same name.
    **goals
        As for `sweep`.

    Returns
    -------
    list of str

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> fs.goal_responses(["T"], ["run", "thick", "Ra"], target={"thick": 50}, limits="Ra <= 8")
    ['thick', 'Ra']
    """
    others = as_names(candidates)
    read = read_goals(goals, as_names(inputs), others, ())
    words = [word for formula in read.define.values() for word in words_in(formula)]
    used = {*read.objectives, *(limit.name for limit in read.limits), *words} - {*read.define, *as_names(inputs)}
    return [name for name in others if name in used]


def _distance_name(name: str, target: float) -> str:
    return f"|{name} {'+' if target < 0 else '-'} {abs(target):.15g}|"


def _read_definitions(define: object) -> dict[str, str]:
    if not isinstance(define, Mapping | None):
        raise ValueError(f"define must map each name to a formula, such as {{'cost': '2*a + b'}}, not {define!r}")
    if any(not str(name).strip() for name in define or ()):
        raise ValueError("define has an empty name")
    return {str(name).removeprefix("`").removesuffix("`"): str(formula) for name, formula in (define or {}).items()}
