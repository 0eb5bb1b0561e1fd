"""Notices and the progress of long work, on standard error."""

import logging
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

import fastsurrogate as fs
from fastsurrogate.notices import Notice, collecting

from .terminal import tell

if TYPE_CHECKING:
    from rich.progress import Progress

# Seconds before a bar appears, and between the lines that stand for it in a log.
BAR_AFTER, FIRST_LINE_AFTER, LINE_EVERY = 0.5, 2.0, 10.0


class _Notices:
    """Those of the command that is running. Each is printed once: where the command chooses, or else at its end."""

    def __init__(self) -> None:
        self.announced: list[Notice] = []
        self.shown: set[Notice] = set()

    def show(self, notices: Iterable[Notice] | None = None, gap: bool = False) -> None:
        new = [one for one in dict.fromkeys(self.announced if notices is None else notices) if one not in self.shown]
        self.shown.update(new)
        if new:
            tell("\n".join(f"{'Warning' if one.warns else 'Note'}: {one.text}" for one in new) + "\n" * gap)


notices = _Notices()


class _Log(logging.Handler):
    """What is about the work and not its result, such as the first compilation, is told at once."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


class _Progress:
    """A bar in a terminal, and a line now and then elsewhere. Brief work shows nothing."""

    def __init__(self) -> None:
        self.bar: Progress | None = None
        self.due = 0.0
        # When the first step was done, and how far that went. It may have had to compile, so it does not set the pace.
        self.first: tuple[float, int] | None = None

    def __call__(self, task: str, done: int, total: int) -> None:
        now = monotonic()
        if done == 0 or done >= total:
            self.close()
            self.first, self.due = None, now + (BAR_AFTER if sys.stderr.isatty() else FIRST_LINE_AFTER)
            return
        since, first = self.first = self.first or (now, done)
        if now >= self.due:
            left = f"about {_duration((now - since) * (total - done) / (done - first))} left" if done > first else ""
            if sys.stderr.isatty():
                self.bar = self.bar or _started_bar(task)
                self.bar.update(self.bar.task_ids[0], completed=done, total=total, left=left)
            else:
                tell(f"{task}: {100 * done // total}%, {left}".removesuffix(", "))
                self.due = now + (LINE_EVERY if left else FIRST_LINE_AFTER)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.stop()
            self.bar = None


def _started_bar(task: str) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    label, left = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[left]}"))
    console = Console(stderr=True, markup=False)
    bar = Progress(
        label, BarColumn(), TaskProgressColumn(), left, console=console, transient=True, redirect_stdout=False
    )
    bar.add_task(task, left="")
    bar.start()
    return bar


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@contextmanager
def reporting() -> Iterator[None]:
    """Gather the library's notices and warnings, and show its progress, while the block runs."""
    logger, log, progress = logging.getLogger("fastsurrogate"), _Log(), _Progress()
    level, notices.shown = logger.level, set()
    logger.addHandler(log)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(), fs.progress.listening(progress), collecting() as notices.announced:
            warnings.showwarning = lambda message, *_, **__: notices.announced.append(
                getattr(message, "notice", None) or Notice("warning", str(message), warns=True)
            )
            yield
    finally:
        progress.close()
        logger.removeHandler(log)
        logger.setLevel(level)
        notices.show()
