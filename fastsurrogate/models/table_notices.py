"""What every family has to say about the table that it was fitted to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from .._settings import in_prose
from ..notices import Notice
from .scales.ranges import in_words
from .surrogate import Surrogate

# With more patterns of gaps than this, one notice stands for all.
_MOST_GAP_NOTICES = 5


def table_notices(surrogate: Surrogate, assumed_ends: Sequence[tuple[bool, bool]]) -> Iterator[Notice]:
    yield from _missing_readings(surrogate)
    yield from _constant_inputs(surrogate)
    yield from _unmeasured_levels(surrogate)
    training = surrogate.training
    for position, row in training.wild_cells:
        name, others = training.factors.names[position], training.usual_values(position)
        fact = (
            f"{name} is {training.codes[position, row]:g} in {training.name_rows(np.array([row]))}, "
            f"and from {others.min():g} to {others.max():g} elsewhere."
        )
        if row in training.left_out:
            outcome = "That looks like a slip, so the row is left out. Correct it, or ask to keep outliers."
        else:
            outcome = "If that is a slip, correct it: it distorts the model."
        yield Notice("wild-input", f"{fact} {outcome}", warns=True)
    if logged := [training.factors.names[position] for position in training.log_inputs.floors]:
        yield Notice("log-inputs", f"{in_prose(logged)} {'are' if logged[1:] else 'is'} modelled in logs.")
    yield from _assumed_ranges(surrogate, assumed_ends)


def _missing_readings(surrogate: Surrogate) -> Iterator[Notice]:
    training, by_rows = surrogate.training, defaultdict(list)
    if not (missing := np.isnan(training.measured)).any():
        return
    if len(failed := training.failed):
        runs = f"The run{'s' * (len(failed) > 1)} in {training.name_rows(failed)}"
        yield Notice("missing-readings", f"{runs} failed. Each response is fitted to the rows that have its reading.")
        missing[:, failed] = False
    for response in np.flatnonzero(missing.any(axis=1)).tolist():
        by_rows[tuple(np.flatnonzero(missing[response]).tolist())].append(training.responses[response])
    if len(by_rows) > _MOST_GAP_NOTICES:
        rows = training.name_rows(np.flatnonzero(missing.any(axis=0)))
        some = in_prose([name for names in by_rows.values() for name in names])
        yield Notice("missing-readings", f"{some} lack readings among {rows}. Each is fitted to the rows that it has.")
        return
    for gaps, names in by_rows.items():
        yield Notice(
            "missing-readings",
            f"There is no reading of {in_prose(names)} in {training.name_rows(np.array(gaps))}, so "
            f"{'each' if names[1:] else 'it'} is fitted to the other rows.",
        )


def _constant_inputs(surrogate: Surrogate) -> Iterator[Notice]:
    training, by_input = surrogate.training, defaultdict(list)
    for response in surrogate.responses:
        factors = response.training.factors
        for position in np.flatnonzero((factors.lower == factors.upper) & ~factors.categorical).tolist():
            by_input[position].append(response)
    for position, responses in by_input.items():
        name, value = training.factors.names[position], training.codes[position, responses[0].rows[0]]
        everywhere = training.factors.lower[position] == training.factors.upper[position]
        where = "" if everywhere else f" in the runs that have {in_prose([one.name for one in responses])}"
        yield Notice(
            "constant-input",
            f"{name} never varied from {value:g}{where}, so its effect is unknown and predictions ignore it.",
        )


def _unmeasured_levels(surrogate: Surrogate) -> Iterator[Notice]:
    factors = surrogate.training.factors
    for name, levels in factors.levels.items():
        position, by_levels = factors.position(name), defaultdict(list)
        for response in surrogate.responses:
            counts = np.bincount(response.training.codes[position].astype(np.intp), minlength=len(levels))
            if not counts.all():
                by_levels[in_prose([str(levels[k]) for k in np.flatnonzero(counts == 0)])].append(response.name)
        for unseen, responses in by_levels.items():
            text = (
                f"For {name} {unseen} there is no reading of {in_prose(responses)}, so predictions there are a guess."
            )
            yield Notice("unmeasured-level", text)


def _assumed_ranges(surrogate: Surrogate, assumed_ends: Sequence[tuple[bool, bool]]) -> Iterator[Notice]:
    """Only where an end is near enough to the readings to matter. A ceiling is the bolder assumption."""
    by_range = defaultdict(list)
    for position, (response, assumed) in enumerate(zip(surrogate.responses, assumed_ends, strict=True)):
        if not any(assumed):
            continue
        y, (low, high) = response.training.measured[position], response.transform.range
        least, most = y.min(), y.max()
        # That a response in logs stays positive goes without saying.
        has_floor = assumed[0] and response.transform.name != "log"
        if (has_floor and least - low <= (most - least) / 50) or (assumed[1] and high - most <= most - least):
            by_range[low, high].append(response.name)
    if by_range:
        parts = [
            f"{in_prose(names)} {'are' if names[1:] else 'is'} {in_words(*ends)}" for ends, names in by_range.items()
        ]
        yield Notice("assumed-range", f"It is assumed that {', and that '.join(parts)}. Predictions stay within that.")
