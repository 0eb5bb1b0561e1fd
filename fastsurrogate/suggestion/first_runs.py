"""The space of a campaign's first runs. No response is known, even by name, until one of them has finished."""

from contextlib import suppress

from .._settings import as_names
from ..optimize.goals import GoalKeywords, read_goals
from ..space.bounds import Bounds, read_factors
from ..space.formulas import parse_definitions, unknown_names, words_in
from ..space.limits import parse_limit
from ..space.space import Space
from ..space.totals import read_totals


def input_space(bounds: Bounds, goals: GoalKeywords) -> Space:
    """With those limits and definitions that read inputs only."""
    factors, domains = read_factors(bounds)
    define: dict[str, str] = {}
    limits: list[str] = []
    # Each pass adds the formulas that read those of the pass before.
    for _ in (formulas := goals.get("define") or {}):
        define = {k: text for k, text in formulas.items() if not unknown_names(text, [*factors.names, *define])}
    for text in as_names(goals.get("limits")):
        with suppress(ValueError):
            name, known = parse_limit(text, [*factors.names, *define])[0].name, {*factors.names, *define}
            limits += [text] if known & {name, *words_in(name)} else []
    on_inputs: GoalKeywords = {"minimize": None, "maximize": None, "target": None, "define": define, "limits": limits}
    read = read_goals(goals | on_inputs, factors.names, [], factors.levels, open_ended=True)
    rows, totals = list(dict.fromkeys([*factors.names, *read.define])), read_totals(goals.get("mixture"), factors)
    return Space(factors, domains, totals, read.limits, parse_definitions(read.define, rows, factors), rows)
