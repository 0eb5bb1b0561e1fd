"""Checks of single arguments, with messages that name the argument to change."""

import math
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral, Real

import numpy as np


def listed(names: Iterable[object], most: int = 20) -> str:
    """Names as a short, quoted list for a message."""
    shown = [repr(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def in_prose(names: Sequence[str], most: int = 8) -> str:
    """For a notice: "a", "a and b", or "a, b and 9 more"."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else names
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def as_names(value: object) -> list[str]:
    """None, one name or several names, as a list."""
    if value is None:
        return []
    return list(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else [str(value)]


def check_choice(argument: str, value: object, choices: Collection[object]) -> None:
    if not any(value is choice or (isinstance(value, str | Real | np.bool_) and value == choice) for choice in choices):
        raise ValueError(f"{argument} must be one of {listed(choices)}, not {value!r}")


def check_integer(argument: str, value: object, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{argument} must be a whole number {span}, not {value!r}")
    return int(value)


def check_number(
    argument: str, value: object, low: float = -math.inf, high: float = math.inf, *, ends: str = "[]"
) -> float:
    """A finite number from `low` to `high`; a round bracket in `ends` leaves that end out."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    excluded = (ends[0] == "(" and number == low) or (ends[1] == ")" and number == high)
    if not math.isfinite(number) or not low <= number <= high or excluded:
        span = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
        raise ValueError(f"{argument} must be a finite number in {span}, not {value!r}")
    return number


def random_numbers(random_state: int | None) -> np.random.Generator:
    return np.random.default_rng(None if random_state is None else check_integer("random_state", random_state, 0))
