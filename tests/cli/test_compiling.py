"""The process that compiles beside a first sweep."""

import subprocess
import sys

import pytest
from fastsurrogate.cli import compiling
from fastsurrogate.cli.output.activity import reporting

from fastsurrogate._compiled.backend import cache

SAME_SIGNATURES = """
import fastsurrogate as fs
from fastsurrogate._compiled.kernel.products import means_and_stds, grid_tile
from fastsurrogate._compiled.pareto.screening import screen
from fastsurrogate.cli.compiling import rehearse

rehearse()
rehearsed = [list(routine.signatures) for routine in (means_and_stds, grid_tile, screen)]
runs = fs.datasets.edm()
model = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs[["Ra", "MRR"]])
fs.sweep(model, minimize=["Ra"], maximize=["MRR"])
assert rehearsed == [routine.signatures for routine in (means_and_stds, grid_tile, screen)] and all(rehearsed)
"""


def test_the_rehearsal_compiles_what_a_sweep_needs():
    assert subprocess.run([sys.executable, "-c", SAME_SIGNATURES]).returncode == 0


@pytest.mark.parametrize(("compiles", "cores", "expected"), [(True, 2, 1), (True, 1, 0), (False, 2, 0)])
def test_it_needs_work_and_a_core_and_ends_with_the_command(compiles, cores, expected, threads, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(compiling, "_COMMAND", [sys.executable, "-c", "import time; time.sleep(60)"])
    monkeypatch.setattr(subprocess, "Popen", lambda *given, **more: started.append(start(*given, **more)) or started[0])
    threads(cores)
    with reporting(), compiling.compiling_ahead():
        if compiles:
            cache._say_why_it_is_slow.__wrapped__()
    assert len(started) == expected
    assert all(process.poll() for process in started)
