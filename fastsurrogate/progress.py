"""How long work tells its caller how far it has come."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Hear how far the work in a `with` block has come.

    Parameters
    ----------
    listener : callable or None
        Called as ``listener(task, done, total)``, from any thread but by one at a time. None silences the block.

    Examples
    --------
    >>> import fastsurrogate as fs
    >>> runs, heard = fs.datasets.edm(), []
    >>> with fs.progress.listening(lambda *step: heard.append(step)):
    ...     model = fs.ResponseSurface().fit(runs[["current", "pulse"]], runs["Ra"])
    >>> heard[-1]
    ('Fitting', 1, 1)
    """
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
