"""Giving up an assumed range. A simulator's constraint may be positive in every early run, and yet reach below 0."""

import math

from ..._arrays import Floats
from ...notices import Notice
from ..transforms import IDENTITY, Bounded, Transform
from .ranges import UNBOUNDED, Range, in_words


def assumed_ends(transform: Transform, choice: str | None, given: Range | None) -> tuple[bool, bool]:
    """Whether each end of the range was assumed, and neither given nor implied by a transform that was asked for."""
    if given is not None or choice == "logit" or transform.name == "pass/fail":
        return False, False
    implied = UNBOUNDED if choice == "auto" else transform.bare.range
    return transform.range[0] > implied[0], transform.range[1] < implied[1]


def lifted(transform: Transform, assumed: tuple[bool, bool], wanted: Range, y: Floats) -> Transform:
    """`transform` itself, or one without the assumed ends that `wanted` passes, or reaches only from outside."""
    low, high = transform.range
    below = assumed[0] and (-math.inf < wanted[0] < low or wanted[1] <= low)
    above = assumed[1] and (high < wanted[1] < math.inf or wanted[0] >= high)
    if not below and not above:
        return transform
    bare = transform.bare
    if (below and bare.range[0] > -math.inf) or (above and bare.range[1] < math.inf):
        bare = IDENTITY
    return Bounded.around(bare, y, -math.inf if below else low, math.inf if above else high)


def lifting_notice(name: str, old: Transform, new: Transform) -> Notice:
    now = "anything" if new.range == UNBOUNDED else in_words(*new.range)
    assumed = f"{name} was assumed to be {in_words(*old.range)}"
    return Notice("range-lifted", f"{assumed}, but a limit or target lies beyond that, so here it may be {now}.")
