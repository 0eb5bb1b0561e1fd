"""Which responses are modelled by their logarithm."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays import Floats
from .._settings import check_choice, listed
from ..data.factors import centre_and_scale
from ..data.training import Training
from .process_fit import fit_process
from .process_tuning import Recipe

# "auto" considers the logarithm only for a positive response whose largest value is this many times its least.
AUTO_SPAN = 100.0
_MOST_JUDGED = 150
# Signs of a plateau: logs predict this many times the largest value, or leave a long tail of small values.
_MOST_OVERSHOOT, _PLATEAU_SKEWNESS = 1.5, -0.7


def modelled(values: Floats, logged: bool) -> Floats:
    return np.log(values) if logged else values


def choose_logarithms(transform: Any, training: Training) -> list[bool]:
    """For each response, whether to model its logarithm. A response that a mapping leaves out gets "auto"."""
    names = training.responses
    choices = (
        {str(k): v for k, v in transform.items()} if isinstance(transform, Mapping) else dict.fromkeys(names, transform)
    )
    if unknown := [name for name in choices if name not in names]:
        raise ValueError(f"transform names {listed(unknown)}, but the responses are {listed(names)}")
    return [_is_logged(choices.get(name, "auto"), training, response) for response, name in enumerate(names)]


def check_positive(name: str, values: Floats) -> None:
    if values.min() <= 0:
        raise ValueError(f"{name!r} cannot be fitted in logs, because it has the value {values.min():g}")


def _is_logged(choice: Any, training: Training, response: int) -> bool:
    check_choice("transform", choice, ("auto", "log", None))
    values = training.measured[response]
    if choice == "log":
        check_positive(training.responses[response], values)
    if choice != "auto" or not 0 < AUTO_SPAN * values.min() < values.max():
        return choice == "log"
    return _logarithm_explains_better(training, response)


def _logarithm_explains_better(training: Training, response: int) -> bool:
    """Judged by a Gaussian process on each scale, so that all model families make the same choice."""
    if training.rows > _MOST_JUDGED:
        spaced = np.linspace(0, training.rows - 1, _MOST_JUDGED).astype(np.intp)
        training = training.subset(np.lexsort((training.ranks(), training.measured[response]))[spaced])
    values = training.measured[response]
    if training.run_count < 4:
        return True
    as_measured, in_logs = (fit_process(Recipe(), training, y) for y in (values, np.log(values)))
    (plain, plain_std), (logs, log_std) = as_measured.held_out(), in_logs.held_out()
    plain_surprise = np.log(plain_std) + ((values - plain) / plain_std) ** 2 / 2
    log_surprise = np.log(log_std * values) + ((np.log(values) - logs) / log_std) ** 2 / 2
    gain = float(np.mean(plain_surprise - log_surprise))
    log_skewness = _skewness(np.log(values))
    if gain <= 0 or np.quantile(values, 0.8) < 0.4 * values.max() or _skewness(values) + log_skewness > 1:
        return gain > 0
    # The largest values crowd together. That may be a design's top level, or a plateau such as a yield's near 100%.
    probes = in_logs.merged.probes(training.factors.categorical)
    probed = np.empty(probes.shape[1])
    in_logs.mean(probes, probed)
    overshoots = probed.max() > np.log(_MOST_OVERSHOOT * values.max())
    return not overshoots and (gain > 1 or log_skewness > _PLATEAU_SKEWNESS)


def _skewness(values: Floats) -> float:
    centre, scale = centre_and_scale(values)
    return float(np.mean(((values - centre) / scale) ** 3))
