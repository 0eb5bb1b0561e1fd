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
# A gain in log density per run that settles the matter.
_DECISIVE_GAIN = 2.5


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
        training = training.subset(np.argsort(training.measured[response], kind="stable")[spaced])
    values = training.measured[response]
    if training.run_count < 4:
        return True
    (plain, plain_std), (logs, log_std) = (
        fit_process(Recipe(), training, y).held_out() for y in (values, np.log(values))
    )
    plain_surprise = np.log(plain_std) + ((values - plain) / plain_std) ** 2 / 2
    log_surprise = np.log(log_std * values) + ((np.log(values) - logs) / log_std) ** 2 / 2
    gain = float(np.mean(plain_surprise - log_surprise))
    if 0 < gain < _DECISIVE_GAIN and _levels_off(values):
        # Logs fit the small values well and overshoot the plateau, so they must also win in the user's units.
        return bool(np.hypot.reduce(np.exp(logs) - values) < 0.75 * np.hypot.reduce(plain - values))
    return gain > 0


def _levels_off(values: Floats) -> bool:
    """Whether the largest values crowd together, as a yield's do near 100%, where a life's would spread out."""
    crowded = np.quantile(values, 0.8) > 0.4 * values.max()
    return bool(crowded and _skewness(values) + _skewness(np.log(values)) < 1.3)


def _skewness(values: Floats) -> float:
    centre, scale = centre_and_scale(values)
    return float(np.mean(((values - centre) / scale) ** 3))
