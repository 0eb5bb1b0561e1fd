"""A first sweep on two cores. Numba compiles one routine at a time, so another process takes the search's routines."""

import gc
import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL

import fastsurrogate as fs

# Without -P, it would import from the user's folder.
_COMMAND = [sys.executable, "-P", "-c", f"from {__name__} import rehearse; rehearse()"]


def rehearse() -> None:
    """A small sweep, of a model whose fit compiles little. What it compiles reaches others through the cache."""
    gc.disable()
    runs = fs.datasets.edm()
    model = fs.LSSVM(transform=None).fit(runs[["current", "pulse"]], runs[["Ra", "MRR", "OC"]])
    _rehearse_standard_deviations(model)
    fs.sweep(model, fs.Grid.over(model, 600), minimize=["Ra", "OC"], maximize=["MRR"])


def _rehearse_standard_deviations(model: "fs.LSSVM") -> None:
    import numpy as np

    from fastsurrogate._compiled.kernel.products import DEPTH, means_and_stds

    function, none = model._responses[0].function, np.empty(0)
    means_and_stds(function.packed, np.empty((0, 0)), np.zeros(DEPTH + 1), function.centres, none, none)


class _Rehearsal(logging.Handler):
    process: "subprocess.Popen[bytes] | None" = None

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "compiling", False) and fs.get_threads() > 1:
            with suppress(OSError):
                self.process = subprocess.Popen(_COMMAND, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """If the block has to compile, rehearse a sweep beside it until it ends."""
    logger, rehearsal = logging.getLogger("fastsurrogate"), _Rehearsal()
    logger.addHandler(rehearsal)
    try:
        yield
    finally:
        logger.removeHandler(rehearsal)
        if rehearsal.process is not None:
            rehearsal.process.kill()
            rehearsal.process.wait()
