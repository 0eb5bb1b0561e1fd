"""From the user's models, bounds and goals to what is searched."""

from collections.abc import Mapping, Set

import numpy as np

from ..._settings import listed
from ..._trees import Tree
from ...data.factors import Factors
from ...models.base import Model
from ...notices import Notice
from ...space.bounds import Bounds, Domain, input_domains
from ...space.formulas import parse_definitions, sources_of
from ...space.space import Space
from ...space.totals import read_totals
from ..goals import GoalKeywords, Goals, read_goals
from .regions import SharedRegion


def bind_models(
    models: list[Model], factors: Factors, given: GoalKeywords, open_ended: bool
) -> tuple[list[Model], Goals, list[Notice]]:
    """The checked goals, and the models with any assumed range lifted that a limit or a target lies beyond."""
    responses = [name for model in models for name in model.responses_]
    goals = read_goals(given, factors.names, responses, factors.levels, open_ended)
    wanted = goals.ranges | {name: (value, value) for name, value in goals.target.items()}
    lifted = [model._lifted({k: wanted[k] for k in model.responses_ if k in wanted}) for model in models]
    changed = [model for model, before in zip(lifted, models, strict=True) if model is not before]
    return lifted, goals, [notice for model in changed for notice in model.notices_ if notice.code == "range-lifted"]


def search_space(
    region: SharedRegion,
    goals: Goals,
    names: list[str],
    responses: Set[int],
    bounds: Bounds | None,
    mixture: Mapping[tuple[str, ...], float] | None,
    guarded: bool,
) -> tuple[Space, dict[int, Tree], list[Notice]]:
    """The space, the formulas of all defined rows in order, and what the user should know about them.

    `names` are those of a batch's rows, among which are the `responses`.
    """
    factors = region.shared
    if guarded and isinstance(bounds, Mapping | None):
        bounds = {**region.usual_bounds(), **(bounds or {})}
    domains = input_domains(region.tables, bounds)
    trees = parse_definitions(goals.define, names, factors)
    on_inputs = {row for row in range(len(names)) if not sources_of([row], trees) & responses}
    for row in trees:
        if row in responses or names[row] in factors.levels:
            raise ValueError(f"define cannot replace {names[row]!r}, which is a response or categorical")
        if names[row] in domains:
            _check_defined_input(names[row], domains[names[row]], row not in on_inputs)
    solved: dict[int, Tree] = {}
    if guarded and not any(row < len(domains) for row in trees):
        solved = region.solved([row for row, name in enumerate(factors.names) if domains[name].values is None])
    trees = solved | trees
    given = read_totals(mixture, factors)
    found = {total: rest for total in region.totals if (rest := total.beside(given))}
    limits = [limit for limit in goals.limits if names.index(limit.name) in on_inputs]
    formulas = {row: tree for row, tree in trees.items() if row in on_inputs}
    space = Space(factors, domains, [*given, *found.values()], limits, formulas, names, goals.by)
    if not space.free:
        raise ValueError("define leaves no input to search")

    notices = region.notices if guarded else []
    for total, rest in found.items():
        if any(row in space.followers and row not in trees for row in rest.rows):
            parts = " + ".join(names[row] for row in total.rows)
            text = f"In the runs {parts} is {total.value:g}, so every setting adds up to exactly that."
            notices.append(Notice("dependent-input", text))
    if solved:
        which = listed(names[row] for row in solved)
        text = f"In every run {which} follows from the other inputs, so the search works it out in the same way."
        notices.append(Notice("dependent-input", text))
    return space, space.trees | trees, notices


def check_bounds(region: SharedRegion, domains: Mapping[str, Domain]) -> None:
    """Refuse bounds that go past the range which the runs came from."""
    factors = region.shared
    for row, (name, span) in enumerate(domains.items()):
        low, high = factors.lower[row], factors.upper[row]
        beyond = [end for end in (span.low, span.high) if name not in factors.levels and not low <= end <= high]
        if beyond and not region.within_range(row, np.array(beyond)):
            raise ValueError(
                f"the bounds of {name!r}, {span.low:g} to {span.high:g}, go past the training range, "
                f"{low:g} to {high:g}; extrapolate=True (--extrapolate) allows that"
            )


def _check_defined_input(name: str, span: Domain, reads_responses: bool) -> None:
    if reads_responses:
        raise ValueError(f"the input {name!r} cannot be defined by a response, which depends on the inputs")
    if span.values is not None and len(span.values) > 1:
        raise ValueError(f"{name!r} is defined, so its bounds can be a range but not steps or listed values")
