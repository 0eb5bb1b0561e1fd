"""A response surface's terms and analysis of variance."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeGuard

from ..models.base import Model
from .tables import ANOVA, Table, figures, formatted, table_of

if TYPE_CHECKING:
    from ..models.response_surface.model import ResponseSurface

_TERMS = {"coefficient": ("coefficient", ".4g"), "std_error": ("standard error", ".3g"), "t": ("t", ".2f")}
_MOST_TERMS, _MOST_ALIASES = 60, 6


def is_surface(model: Model) -> TypeGuard["ResponseSurface"]:
    """Asked of the class, which spares importing that family and working out the terms."""
    return hasattr(type(model), "terms_")


def tables(model: "ResponseSurface") -> Iterator[Table]:
    every_term, every_source = model.terms_, model.anova_
    for name, centres in model.centres_.iterrows():
        terms, anova, notes = every_term.loc[name], every_source.loc[name].query("df > 0"), []
        if len(terms) > _MOST_TERMS:
            notes.append(f"These are the {_MOST_TERMS} clearest of {len(terms):,} terms.")
            terms = terms.sort_values("p", kind="stable").head(_MOST_TERMS)
        if 0 < len(centres) <= _MOST_TERMS:
            named = [f"log({one})" if one in model.log_inputs_ else one for one in centres.index]
            pairs = zip(named, figures(centres, ".6g"), strict=True)
            notes.append(f"The inputs are centred on {', '.join(f'{one} = {centre}' for one, centre in pairs)}.")
        aliases = [", ".join(one[:_MOST_ALIASES]) + ", …" * (len(one) > _MOST_ALIASES) for one in terms["aliases"]]
        aliased = [("aliased with", aliases)] * any(aliases)
        columns = [("term", list(terms.index)), *formatted(terms, _TERMS | {"p": ANOVA["p"]}), *aliased]
        yield table_of(f"Terms of {name}", columns, remarks=len(aliased), notes=notes)
        yield table_of(f"Analysis of variance of {name}", [("source", list(anova.index)), *formatted(anova, ANOVA)])
