"""What each input may be in a search: its training range or levels, narrowed or replaced by the user's bounds."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any, Protocol

import numpy as np
import pandas as pd

from .._arrays import Floats, Ints
from .._settings import check_number, listed
from ..data.columns import numbers_of
from ..data.factors import MAX_INPUTS, Factors, Level, levels_of
from ..data.training import Training
from ..exceptions import CellError, NotFittedError

MAX_AXIS_VALUES = 10_000_000
# A value this close to an end or a step, as a share of the range, is taken to be on it.
ROUNDING = 1e-9
# By name: a tuple (low, high) or (low, high, step), a set or list of values, or one value.
Bounds = Mapping[str, Any]
# Below this, a whole number is exact as a double.
_EXACT = 2**53


@dataclass(frozen=True)
class Domain:
    """Any number from `low` to `high`, or only the listed `values`: levels, or ascending numbers.

    With `log`, a range is covered evenly in logs. Below `floor` logs are not taken, so that it may start at 0.
    """

    low: float = 0.0
    high: float = 0.0
    values: np.ndarray | None = None
    log: bool = False
    floor: float = 0.0

    def axis(self, points: int) -> np.ndarray:
        if self.values is not None:
            return self.values
        return self.from_unit(np.linspace(0, 1, points)) if self.in_logs else np.linspace(self.low, self.high, points)

    def from_unit(self, unit: Floats) -> Floats:
        """For a range `in_logs`: the numbers that lie these shares of the way from `low` to `high`."""
        start = max(self.low, self.floor)
        return np.where(unit == 0, self.low, np.where(unit == 1, self.high, start * (self.high / start) ** unit))

    def to_unit(self, values: Floats) -> Floats:
        start = max(self.low, self.floor)
        return np.log(np.maximum(values, self.floor or start * ROUNDING) / start) / np.log(self.high / start)

    @property
    def in_logs(self) -> bool:
        return self.log and self.high > max(self.low, self.floor) > 0


class Trained(Protocol):
    """A model, as far as this package knows of them."""

    @property
    def _training(self) -> Training: ...


def nearest(values: Floats, given: Floats) -> Ints:
    """The position of the nearest of the ascending `values` to each that is `given`."""
    above = np.minimum(values.searchsorted(given), len(values) - 1)
    below = np.maximum(above - 1, 0)
    return np.where(given - values[below] <= values[above] - given, below, above)


def factors_of(model: Trained | Sequence[Trained]) -> list[Factors]:
    """The factors of one fitted model, or of each in a list."""
    models = model if isinstance(model, Sequence) else [model]
    try:
        if tables := [one._training.factors for one in models]:
            return tables
    except NotFittedError:
        raise
    except AttributeError:
        pass
    raise ValueError("model must be a fitted fastsurrogate model, or a list of them")


def read_factors(given: Bounds, logs: Collection[str] = ()) -> tuple[Factors, dict[str, Domain]]:
    """Inputs that only their bounds describe. Those that list anything but numbers are categorical."""
    if not isinstance(given, Mapping) or not 1 <= len(given) <= MAX_INPUTS:
        raise ValueError(f"give from 1 to {MAX_INPUTS} inputs by name, such as {{'T': (160, 200), 'tool': ['A', 'B']}}")
    domains, levels = {}, {}
    for key, bound in given.items():
        name = str(key)
        if (values := as_axis(name, bound)).dtype.kind in "iuf":
            domains[name] = replace(_numbers(name, bound), log=name in logs)
        else:
            levels[name] = levels_of(pd.Series(values, name=name))
            domains[name] = Domain(values=as_axis(name, levels[name]))
    if unfit := [name for name in logs if name not in domains or domains[name].low <= 0]:
        raise ValueError(f"only an input with a positive range can be in logs, and {listed(unfit)} is not one")
    return Factors(list(domains), levels, np.array([(one.low, one.high) for one in domains.values()])), domains


def shared_inputs(tables: Sequence[Factors]) -> dict[str, tuple[float, float] | list[Level]]:
    """Each input's range (a tuple) or levels (a list), as far as all the models that take it were trained on them."""
    shared: dict[str, Any] = {}
    for factors in tables:
        for name, low, high in zip(factors.names, factors.lower.tolist(), factors.upper.tolist(), strict=True):
            own = factors.levels.get(name, (low, high))
            known = shared.get(name, own)
            if type(own) is not type(known):
                raise ValueError(f"{name!r} is categorical in one model and numeric in another")
            if name in factors.levels:
                shared[name] = [level for level in known if level in own]
            else:
                shared[name] = (max(low, known[0]), min(high, known[1]))
    return shared


def input_domains(tables: Sequence[Factors], bounds: Bounds | None) -> dict[str, Domain]:
    """One entry per input of any of the models. A bound may be a `Domain` already."""
    if not isinstance(bounds, Mapping | None):
        raise ValueError(f"bounds must map each name to a range or to values, not {bounds!r}")
    given = {str(name): bound for name, bound in (bounds or {}).items()}
    shared = shared_inputs(tables)
    if unknown := [name for name in given if name not in shared]:
        raise ValueError(f"bounds names {listed(unknown)}, but the inputs are {listed(shared)}")
    domains, floors = {}, {one.names[row]: floor for one in tables for row, floor in one.log_inputs.floors.items()}
    for name, trained in shared.items():
        if name not in given and (not trained or (isinstance(trained, tuple) and trained[0] > trained[1])):
            raise ValueError(f"the models were trained on no common value of {name!r}; give bounds for it")
        if isinstance(given.get(name), Domain):
            domains[name] = given[name]
        elif isinstance(trained, tuple):
            plain = name not in given and trained[0] < trained[1]
            domains[name] = Domain(*trained) if plain else _numbers(name, given.get(name, trained))
            if name in floors:
                domains[name] = replace(domains[name], log=True, floor=floors[name])
        else:
            factors = next(one for one in tables if name in one.levels)
            domains[name] = _levels(name, given.get(name, trained), factors)
    return domains


def as_axis(name: str, values: Any) -> np.ndarray:
    """One value or several, as a read-only array of our own. A set is sorted."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    elif isinstance(values, Set):
        values = sorted(values, key=lambda value: (0, value) if isinstance(value, Real) else (1, str(value)))
    elif isinstance(values, np.ndarray):
        values = np.atleast_1d(values)
    elif not hasattr(values, "__len__"):
        values = list(values)
    if not 1 <= len(values) <= MAX_AXIS_VALUES:
        raise ValueError(f"{name!r} has {len(values):,} values; an axis takes from 1 to {MAX_AXIS_VALUES:,}")
    axis = np.array(values, dtype=object if isinstance(values, list | tuple) else None)
    if axis.ndim != 1 or (axis.dtype == object and any(np.ndim(value) for value in axis[:1])):
        raise ValueError(f"the values of {name!r} must be one flat list")
    if axis.dtype.kind in "OUS":
        axis = pd.Series(axis, dtype=object).infer_objects().to_numpy()
    axis.flags.writeable = False
    return axis


def axis_codes(name: str, axis: np.ndarray, factors: Factors | None = None) -> np.ndarray:
    """The codes of an axis, or its numbers if no `factors` are given."""
    if axis.dtype.kind in "iuf" and (factors is None or name not in factors.levels) and np.isfinite(axis).all():
        return axis.astype(np.float64)
    column = pd.Series(axis, name=name)
    try:
        return np.array(numbers_of(column) if factors is None else factors.code_column(name, column))
    except CellError as error:
        raise ValueError(f"among the values given for {name!r}, {error.problem}") from None


def _numbers(name: str, bound: object) -> Domain:
    if not isinstance(bound, tuple) or len(bound) == 1:
        values = np.unique(axis_codes(name, as_axis(name, bound)))
        return Domain(float(values[0]), float(values[-1]), values)
    if len(bound) not in (2, 3):
        raise ValueError(f"a range for {name!r} is (low, high) or (low, high, step); give allowed values as a set")
    low, high = (check_number(f"each bound of {name!r}", end) for end in bound[:2])
    if low > high:
        raise ValueError(f"the bounds of {name!r} run from {low:g} down to {high:g}; give the lower one first")
    if len(bound) == 2:
        return Domain(low, high, np.array([low]) if low == high else None)
    values = _stepped(name, low, high, check_number(f"the step of {name!r}", bound[2], 0, ends="(]"))
    return Domain(low, float(values[-1]), values)


def _stepped(name: str, low: float, high: float, step: float) -> np.ndarray:
    """Steps as they were typed: three steps of 0.1 are 0.3, and not a hair more."""
    steps = (high - low) / step * (1 + 1e-9)
    if steps >= MAX_AXIS_VALUES:
        raise ValueError(f"a step of {step:g} gives {name!r} more than {MAX_AXIS_VALUES:,} values")
    values = low + step * np.arange(int(steps) + 1)
    decimals = max(-int(Decimal(repr(number)).as_tuple().exponent) for number in (low, step))
    if 0 <= decimals <= 22 and max(abs(low), abs(high)) * 10**decimals < _EXACT / 8:
        values = values.round(decimals)
    return np.minimum(values, high)


def _levels(name: str, bound: object, factors: Factors) -> Domain:
    levels = factors.levels[name]
    if isinstance(bound, tuple) and len(bound) > 1 and not isinstance(levels[0], str | bool):
        span = _numbers(name, bound)
        inside = [level for level in levels if span.low <= float(level) <= span.high]
        bound = inside if span.values is None else [level for level in inside if level in span.values]
        if not bound:
            raise ValueError(f"the bounds of {name!r} hold none of its levels, {listed(levels)}")
    codes = np.unique(axis_codes(name, as_axis(name, bound), factors))
    return Domain(values=as_axis(name, [levels[int(code)] for code in codes]))
