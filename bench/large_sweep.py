"""Large sweeps, each in a process of its own so that its memory can be measured.

As a script: `large_sweep.py POINTS_PER_INPUT [SEED]`. Without a seed it sweeps a fixed problem of 5 inputs, 50 runs
and 3 responses, whose front is thick. With one it sweeps a random problem of 8 inputs and 100 runs, on one thread.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import psutil
import random_problems

import fastsurrogate as fs

GOALS = {"minimize": ["wear", "cost"], "maximize": ["rate"], "limits": ["wear <= 1.6"]}


def model() -> fs.Model:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((50, 5)), columns=list("abcde"))
    Y = {
        "wear": X.a + np.sin(3 * X.b) * X.c + (X.d - 0.5) ** 2 + 0.2 * X.e,
        "cost": (1 - X.c) ** 2 + X.d * X.e + 0.5 * np.cos(4 * X.b) + 0.3 * X.a**2,
        "rate": X.a * (1 + X.e) - (X.b - 0.4) ** 2 + 0.3 * X.d - 0.2 * X.c,
    }
    return fs.GaussianProcess().fit(X, pd.DataFrame(Y) + random.normal(scale=0.01, size=(50, 3)))


def timed(fitted: fs.Model, **search: Any) -> tuple[float, fs.Front]:
    start = time.perf_counter()
    front = fs.sweep(fitted, **search)
    return time.perf_counter() - start, front


def in_a_process(*arguments: int) -> dict[str, float]:
    """What the script prints, and its peak resident `megabytes`."""
    peak = 0
    with psutil.Popen([sys.executable, __file__, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        return json.loads(process.stdout.read()) | {"megabytes": peak / 1e6}


def _scan_rate(fitted: fs.Model, points: int, goals: dict[str, Any]) -> float:
    """Seconds a point, from a slice of the grid that folds as the whole does. Its front is left out by `resolution`."""
    axes = fs.Grid.over(fitted, points).axes
    first, second, third = list(axes)[:3]
    grid = fs.Grid(axes | {first: axes[first][::16], second: axes[second][:1], third: axes[third][-1:]})
    return timed(fitted, grid=grid, prune=False, resolution=0.1, **goals)[0] / grid.size


if __name__ == "__main__":
    count, *seed = map(int, sys.argv[1:])
    own, wanted = random_problems.problem(*seed, 8, 100, 3) if seed else (model(), GOALS)
    fs.set_threads(1 if seed else None)
    fs.sweep(own, points=6, prune=True, **wanted)
    seconds, found = timed(own, points=count, **wanted)
    size = found.skipped + found.evaluated + found.pruned
    scan = size * _scan_rate(own, count, wanted) if seed else None
    print(json.dumps({"seconds": seconds, "points": size, "rows": len(found), "scan": scan}))
