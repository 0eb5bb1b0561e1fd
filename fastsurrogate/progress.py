"""How long work tells its caller how far it has come.

Notices, such as the one before the first compilation, go to the `fastsurrogate` logger at level INFO.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Call `listener(task, done, total)` as work in the block advances, from any thread but one at a time."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def task(name: str, total: int) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1)` for one piece of work. Tasks inside it stay silent."""
    listener, lock, done = _listener.get(), threading.Lock(), 0

    def advance(steps: int = 1) -> None:
        nonlocal done
        if listener is not None:
            with lock:
                done += steps
                listener(name, done, total)

    advance(0)
    with listening(None):
        yield advance
