"""Which responses are modelled by their logarithm."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays import Floats
from .._settings import check_choice, listed
from ..data.training import Training

# "auto" considers the logarithm only for a positive response whose largest value is this many times its least.
AUTO_SPAN = 100.0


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
    from .process_fit import explains_better_in_logs

    return explains_better_in_logs(training, response)
