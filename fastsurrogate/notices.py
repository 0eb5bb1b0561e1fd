"""What the user should know about a result, as data.

Code that finds something makes a `Notice`, keeps it on its result, and calls `announce` once, at the public entry.
"""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

_PACKAGE = os.path.dirname(__file__) + os.sep


class Notice(NamedTuple):
    """Something that was assumed, left out or found doubtful.

    Attributes
    ----------
    code : str
        A stable name for programs to test, such as ``"constant-input"``.
    text : str
        One or two sentences for people. Rows are named as the user's file or index numbers them.
    warns : bool
        Whether it bears on trust in the result, and so is also a `SurrogateWarning`.
    """

    code: str
    text: str
    warns: bool = False

    def __str__(self) -> str:
        return self.text


class SurrogateWarning(UserWarning):
    """A `Notice` that bears on trust in a result. It is kept as the attribute `notice`."""

    @property
    def notice(self) -> Notice:
        return self.args[0]


_collected: ContextVar[list[Notice] | None] = ContextVar("collected", default=None)


def announce(*notices: Notice) -> None:
    """Warn of those that bear on trust and log the others, unless a caller is `collecting` them."""
    collected = _collected.get()
    for notice in notices:
        if collected is not None:
            if notice not in collected:
                collected.append(notice)
        elif notice.warns:
            warnings.warn(SurrogateWarning(notice), stacklevel=_level_of_caller())
        else:
            logging.getLogger("fastsurrogate").info(notice.text)


@contextmanager
def collecting() -> Iterator[list[Notice]]:
    """Gather what is announced in the block, each notice once, in place of warning and logging."""
    collected: list[Notice] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def _level_of_caller() -> int:
    """The stack level, from `announce`, of the first frame outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        level, frame = level + 1, frame.f_back
    return level
