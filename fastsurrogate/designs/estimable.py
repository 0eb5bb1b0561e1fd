"""What a sheet's runs will be able to tell, as notices."""

import numpy as np

from .._arrays import Floats
from .._parallel import serial_blas
from ..models.response_surface.statistics import in_words
from ..notices import Notice
from ..space.space import Space
from .aliasing import alias_notices
from .polynomial import can_curve, least_squares, term_count, varying

# The rank of a larger model takes longer to find than the sheet.
_MOST_CHECKED_TERMS = 1500


def sheet_notices(space: Space, name: str, codes: Floats, existing: Floats) -> list[Notice]:
    """For the (d, n) `codes` of a named design."""
    added = f" and the {existing.shape[1]:,} existing ones" if existing.size else ""
    subject = f"The {codes.shape[1]:,} runs of this {name}{added}"
    codes = np.hstack([existing, codes])
    runs, linear, quadratic = codes.shape[1], term_count(space, 1), term_count(space, 2)

    def holds(degree: int, terms: int) -> bool | None:
        if terms > min(runs, _MOST_CHECKED_TERMS):
            return False if terms > runs else None
        with serial_blas():
            return least_squares(space, codes, degree).rank >= terms

    free = varying(space)
    further = ["two-factor interaction"] * (len(free) > 1) + ["curvature"] * any(can_curve(space, row) for row in free)
    if whole := holds(2, quadratic):
        terms, what = quadratic, f"every {in_words(['main effect', *further])}, with no aliases among them"
    elif holds(1, linear) is not False:
        terms, what = linear, "every main effect"
        what += f", but not every {in_words(further)}" if whole is False else ""
    else:
        text = f"{subject} cannot estimate every main effect, which takes at least {linear:,} runs."
        return [Notice("not-estimable", text)]
    spare = f"{runs - terms:,}" if runs > terms else "none"
    text = f"{subject} can estimate {what}. That takes {terms:,} runs, and leaves {spare} to show the noise."
    numeric = np.flatnonzero(~space.factors.categorical)
    if flat := [space.names[row] for row in numeric if len(np.unique(codes[row])) == 2]:
        text += f" Two values of {in_words(flat)} can show no curvature."
    notices = [Notice("estimable", text)]
    if not whole:
        notices += alias_notices([space.names[row] for row in free], codes[free], space.factors.categorical[free])
    return notices
