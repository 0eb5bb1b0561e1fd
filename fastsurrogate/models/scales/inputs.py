"""Which inputs are modelled in logs."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from ..._arrays import Floats
from ..._parallel import stop_if_abandoned
from ..._settings import as_names
from ...data.log_inputs import LogInputs
from ...data.training import Training
from ..gaussian_process.evidence import log_evidence
from .sampling import judged_responses, judged_rows

LogChoice: TypeAlias = str | Sequence[str] | Mapping[str, bool] | None

# Over less than this ratio, a Gaussian process's own warp of an input does as well.
_LEAST_SPAN = 20.0
# With more candidates than this, they go into logs all together or not at all.
_MOST_TRIED_SINGLY = 6


def choose_log_inputs(choice: LogChoice, training: Training, automatic: bool, cost_per_row: float) -> LogInputs:
    """Those that the user names, and if the choice is left open and may be `automatic`, those that the runs favour."""
    factors = training.factors
    if isinstance(choice, Mapping):
        given = {factors.position(str(name)): bool(logged) for name, logged in choice.items()}
    elif isinstance(choice, str) and choice == "auto":
        given = {}
    else:
        given, automatic = dict.fromkeys(map(factors.position, as_names(choice)), True), False
    chosen = {position for position, logged in given.items() if logged}
    for position in chosen:
        if factors.categorical[position] or factors.lower[position] < 0 or factors.upper[position] == 0:
            raise ValueError(f"{factors.names[position]!r} cannot be modelled in logs, which need numbers of 0 or more")
    if automatic and (candidates := {k: nats for k, nats in _spaced_by_ratios(training).items() if k not in given}):
        chosen = _likeliest(training, chosen, candidates, cost_per_row)
    return LogInputs.over(training.codes, chosen)


def _spaced_by_ratios(training: Training) -> dict[int, float]:
    """The inputs that span decades, in steps more like equal ratios than equal differences, and the nats for that."""
    factors = training.factors
    # Most values of such an input lie low in its range, which is quick to test.
    low = (factors.lower >= 0) & (_LEAST_SPAN * factors.lower <= factors.upper) & ~factors.categorical
    found = {}
    for position in np.flatnonzero(low & (2 * factors.centre < factors.upper)).tolist():
        values = training.usual_values(position)
        values = np.unique(values[values > 0])
        if len(values) >= 3 and _LEAST_SPAN * values[0] <= values[-1] and (nats := _spacing_evidence(values)) > 0:
            found[position] = nats
    return found


def _spacing_evidence(values: Floats) -> float:
    """The log likelihood ratio of the inner values, drawn evenly between the outer two in logs or as they are."""
    return float(np.log((values[-1] - values[0]) / np.log(values[-1] / values[0]) / values[1:-1]).sum())


def _likeliest(training: Training, fixed: set[int], candidates: dict[int, float], cost_per_row: float) -> set[int]:
    """Start with all candidates in logs, and take out those that the readings speak against."""
    judged = [(one, judged_rows(training, one)) for one in judged_responses(range(len(training.responses)))]

    def evidence(positions: set[int]) -> float:
        # The planner's own spacing settles a close call, and no more.
        total = sum(min(candidates[position], 2.0) for position in positions)
        logs = LogInputs.over(training.codes, fixed | positions)
        for response, own in judged:
            stop_if_abandoned()
            # A power law is straight only with both sides in logs, so the response gets that chance too.
            y = own.measured[response]
            targets, slopes = ([y, np.log(y)], [0 * y, -np.log(y)]) if y.min() > 0 else ([y], None)
            total += log_evidence(own.with_log_inputs(logs).modelled, targets, slopes)[0].max()
            total -= cost_per_row * own.rows * bool(positions)
        return total

    best = set(candidates)
    most = evidence(best)
    ordered = sorted(candidates, key=lambda position: (candidates[position], training.factors.names[position]))
    for dropped in [{one} for one in ordered] if len(best) <= _MOST_TRIED_SINGLY else [best]:
        if (trial := evidence(best - dropped)) > most:
            best, most = best - dropped, trial
    return fixed | (set() if best and len(candidates) > 1 and evidence(set()) > most else best)
