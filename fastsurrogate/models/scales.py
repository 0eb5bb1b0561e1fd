"""The scale on which each response is modelled. The choice is the same for every family."""

from collections.abc import Mapping, Sequence

import numpy as np

from .._arrays import Floats
from .._settings import as_names, check_choice, listed
from ..data.factors import centre_and_scale
from ..data.log_inputs import LogInputs
from ..data.training import Training
from .gaussian_process.fit import fit_posterior
from .gaussian_process.hyperparameters import FitOptions
from .transforms import TRANSFORMS, Transform

# "auto" considers the logarithm only for a positive response whose largest value is this many times its least.
AUTO_SPAN = 100.0
_MOST_JUDGED = 150
# Signs of a plateau: logs predict this many times the largest value, or leave a long tail of small values.
_MOST_OVERSHOOT, _PLATEAU_SKEWNESS = 1.5, -0.7


TransformChoice = str | Mapping[str, str | None] | None
Range = tuple[float | None, float | None]
RangeChoice = str | Range | Mapping[str, str | Range | None] | None
LogChoice = str | Sequence[str] | None


def choose_log_inputs(choice: LogChoice, training: Training) -> LogInputs:
    names = [] if isinstance(choice, str) and choice == "auto" else as_names(choice)
    for name in names:
        values = training.codes[training.factors.position(name)]
        if name in training.factors.levels or values.min() < 0 or values.max() == 0:
            raise ValueError(f"{name!r} cannot be modelled in logs, which takes positive numbers, with or without 0")
    return LogInputs.over(training.codes, map(training.factors.position, names))


def choose_transforms(choice: TransformChoice, training: Training) -> list[Transform]:
    """One for each response. A response that a mapping leaves out gets "auto"."""
    names = training.responses
    choices = {str(k): v for k, v in choice.items()} if isinstance(choice, Mapping) else dict.fromkeys(names, choice)
    if unknown := [name for name in choices if name not in names]:
        raise ValueError(f"transform names {listed(unknown)}, but the responses are {listed(names)}")
    return [_chosen(choices.get(name, "auto"), training, response) for response, name in enumerate(names)]


def _chosen(choice: str | None, training: Training, response: int) -> Transform:
    check_choice("transform", choice, ("auto", *TRANSFORMS))
    if training.responses[response] in training.pass_fail:
        return TRANSFORMS["pass/fail"]()
    training = training.modelled.having(response)
    values = training.measured[response]
    if choice == "auto":
        spans_decades = 0 < AUTO_SPAN * values.min() < values.max()
        choice = "log" if spans_decades and _logarithm_explains_better(training, response) else None
    transform = TRANSFORMS[choice]()
    transform.modelled(training.responses[response], values)  # Refuses a value that it cannot take.
    return transform


def _logarithm_explains_better(training: Training, response: int) -> bool:
    """Judged by a Gaussian process on each scale, so that all model families make the same choice."""
    if training.rows > _MOST_JUDGED:
        spaced = np.linspace(0, training.rows - 1, _MOST_JUDGED).astype(np.intp)
        training = training.subset(np.lexsort((training.ranks(), training.measured[response]))[spaced])
    values = training.measured[response]
    if training.run_count < 4:
        return True
    as_measured, in_logs = (fit_posterior(FitOptions(), training, y) for y in (values, np.log(values)))
    (plain, plain_std), (logs, log_std) = as_measured.held_out(), in_logs.held_out()
    plain_surprise = np.log(plain_std) + ((values - plain) / plain_std) ** 2 / 2
    log_surprise = np.log(log_std * values) + ((np.log(values) - logs) / log_std) ** 2 / 2
    gain = float(np.mean(plain_surprise - log_surprise))
    log_skewness = _skewness(np.log(values))
    if gain <= 0 or np.quantile(values, 0.8) < 0.4 * values.max() or _skewness(values) + log_skewness > 1:
        return gain > 0
    # The largest values crowd together. That may be a design's top level, or a plateau such as a yield's near 100%.
    probes = in_logs.replicates.probes(training.factors.categorical)
    probed = np.empty(probes.shape[1])
    in_logs.mean(probes, probed)
    overshoots = probed.max() > np.log(_MOST_OVERSHOOT * values.max())
    return not overshoots and (gain > 1 or log_skewness > _PLATEAU_SKEWNESS)


def _skewness(values: Floats) -> float:
    centre, scale = centre_and_scale(values)
    return float(np.mean(((values - centre) / scale) ** 3))
