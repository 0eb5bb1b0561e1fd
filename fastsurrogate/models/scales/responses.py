"""The transform of each response: the scale that the readings favour, held within what the response can be."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np

from ..._arrays import Floats
from ..._parallel import stop_if_abandoned
from ..._settings import check_choice, listed
from ...data.readings import ABOVE, BELOW
from ...data.training import Training
from ..gaussian_process.evidence import log_evidence
from ..transforms import IDENTITY, TRANSFORMS, Bounded, Transform
from .ranges import UNBOUNDED, Range, RangeChoice, assumed_range, check_readings_within, checked_range
from .sampling import MOST_JUDGED_ROWS, judged_responses, judged_rows

TransformChoice: TypeAlias = str | Mapping[str, str | None] | None
Setting = TypeVar("Setting")

# In nats: leaving the user's units takes clear evidence, so that a near tie changes nothing.
_COST = 3.0
# So many responses or more, named alike but for a number and rising and falling together, sample one curve.
_FEWEST_IN_SERIES, _ALIKE = 6, 0.5


@dataclass(frozen=True)
class ScaleOptions:
    """A model's settings, and what its family allows.

    Without `assumes_ranges`, only a given range holds. A model with a `cost_per_row`, in nats, would rather keep the
    user's units, and leaves them only for logs.
    """

    transform: TransformChoice
    response_range: RangeChoice
    assumes_ranges: bool
    cost_per_row: float

    def by_response(self, names: Sequence[str]) -> list[tuple[str | None, Range | None]]:
        """Each one's choice of transform, and its given range, or None if that is left open."""
        transforms = _for_each("transform", self.transform, names)
        for choice in transforms:
            check_choice("transform", choice, ("auto", *(name for name in TRANSFORMS if name != "pass/fail")))
        ranges = _for_each("response_range", self.response_range, names)
        return [
            (choice, None if isinstance(given, str) and given == "auto" else checked_range("response_range", given))
            for choice, given in zip(transforms, ranges, strict=True)
        ]


def _for_each(argument: str, choice: Setting | Mapping[str, Setting], names: Sequence[str]) -> list[Setting | str]:
    """A response that a mapping leaves out gets "auto"."""
    if not isinstance(choice, Mapping):
        return [choice] * len(names)
    choices = {str(name): one for name, one in choice.items()}
    if unknown := [name for name in choices if name not in names]:
        raise ValueError(f"{argument} names {listed(unknown)}, but the responses are {listed(names)}")
    return [choices.get(name, "auto") for name in names]


def choose_transforms(options: ScaleOptions, training: Training) -> list[Transform]:
    """One for each response. Those that sample one curve share theirs, or the curve would have kinks."""
    choices = options.by_response(training.responses)
    transforms: dict[int, Transform] = {}
    for members in _series(training, choices):
        stop_if_abandoned()
        transforms |= dict.fromkeys(members, _chosen(options, *choices[members[0]], training, members))
    return [transforms[response] for response in range(len(choices))]


def _series(training: Training, choices: list[tuple[str | None, Range | None]]) -> list[list[int]]:
    """The responses, in groups that get one transform."""
    if len(choices) < _FEWEST_IN_SERIES:
        return [[response] for response in range(len(choices))]
    named_alike = defaultdict(list)
    for response, (name, choice) in enumerate(zip(training.responses, choices, strict=True)):
        stem = re.sub(r"[-+]?[\d.,]+(e[-+]?\d+)?", "", name)
        named_alike[stem, choice, name in training.pass_fail].append(response)
    groups = []
    for members in named_alike.values():
        is_series = len(members) >= _FEWEST_IN_SERIES and _likeness(training.measured[members]) > _ALIKE
        groups += [members] if is_series else [[response] for response in members]
    return groups


def _likeness(measured: Floats) -> float:
    """The median correlation of neighbours."""
    centred = np.nan_to_num(measured - np.nanmean(measured, axis=1, keepdims=True))
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), np.finfo(float).tiny)
    return float(np.median((unit[1:] * unit[:-1]).sum(axis=1)))


def _chosen(
    options: ScaleOptions, choice: str | None, given: Range | None, training: Training, members: list[int]
) -> Transform:
    name = training.responses[members[0]]
    if name in training.pass_fail:
        return TRANSFORMS["pass/fail"]()
    y = training.measured[members]
    y = y[~np.isnan(y)]
    low, high = given or UNBOUNDED
    if given is not None:
        check_readings_within(name, y, low, high)
    elif choice == "logit" or (choice is not None and options.assumes_ranges):
        low, high = _assumed(training, members, y, choice == "logit")
    if choice != "auto":
        bare = TRANSFORMS[choice].over(y, low, high)
        for response in members:  # Refuses a value that it cannot take.
            bare.modelled(training.responses[response], training.measured[response, training.rows_of(response)])
    elif low >= 0 or math.isfinite(high - low) or (given is None and not options.assumes_ranges):
        bare = _likeliest(options, training, members, y, low, high)
    else:
        bare = IDENTITY
    return Bounded.around(bare, y, low, high)


def _assumed(training: Training, members: list[int], y: Floats, is_share: bool) -> Range:
    """A reading such as "<0" opens that end."""
    low, high = assumed_range(training.responses[members[0]], y, is_share)
    if training.censoring is not None and not is_share:
        sides, values = training.censoring[members], training.measured[members]
        low = -math.inf if (values[sides == BELOW] <= low).any() else low
        high = math.inf if (values[sides == ABOVE] >= high).any() else high
    return low, high


def _likeliest(
    options: ScaleOptions, training: Training, members: list[int], y: Floats, low: float, high: float
) -> Transform:
    """By the evidence and the held-out errors of a Gaussian process on each scale."""
    rows, is_free = min(len(y) / len(members), MOST_JUDGED_ROWS), not options.cost_per_row

    # By response, what its errors count for. It is set by those as measured, which are always scored first.
    weights: dict[int, float] = {}

    def candidates(**allowed: bool) -> list[Transform]:
        # A scale gains at most about a nat a row for each unit by which its log slope varies over the readings. Half
        # of that comes from straightening the response, which a formula can do for itself.
        made = (TRANSFORMS[name].over(y, low, high) for name in allowed if allowed[name])
        return [one for one in made if rows * (one.log_slopes(y).std() - 2 * options.cost_per_row) > _COST]

    def scores(transforms: list[Transform]) -> list[float]:
        total = np.zeros(len(transforms))
        for response, own in judged if transforms else ():
            stop_if_abandoned()
            values = own.measured[response]
            slopes = [one.log_slopes(values) for one in transforms]
            nats, held_out = log_evidence(own, [one.placed(values) for one in transforms], slopes)
            if is_free:  # The evidence rewards honest intervals. This adds the like for errors in the user's units.
                errors = [one.inverse(z).clip(low, high) - values for one, z in zip(transforms, held_out, strict=True)]
                weight = weights.setdefault(response, _rows_behind(errors[0]))
                nats -= weight * np.log(np.abs(errors).sum(axis=1) + np.finfo(float).tiny)
            total += nats / len(judged)
        return total.tolist()

    first = candidates(sqrt=is_free and y.min() >= 0, logit=is_free and math.isfinite(high - low))
    last = candidates(log=y.min() > 0)
    if not first and not last:
        return IDENTITY
    judged = [(one, judged_rows(training, one).modelled) for one in judged_responses(members)]
    scales = [IDENTITY, *(first or last)]
    nats = scores(scales)
    # Logs lie beyond roots, so they are tried only if roots are a step in the right direction.
    if first and (first[0].name != "sqrt" or nats[1] > nats[0]):
        scales, nats = scales + last, nats + scores(last)
    nats[0] += _COST + options.cost_per_row * rows
    return scales[nats.index(max(nats))]


def _rows_behind(errors: Floats) -> float:
    """How many rows a mean absolute error rests on: all if errors are normal, and few if a few of them dominate."""
    total, norm = float(np.abs(errors).sum()), float(np.hypot.reduce(errors))
    return min(len(errors), math.pi / 2 * (total / norm) ** 2) if norm else len(errors)
