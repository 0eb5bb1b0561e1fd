"""Fewer centres: `compact`, and fits past 20,000 rows beside GPyTorch and gradient boosting.

KIN40K in the environment names that table's CSV file.
"""

import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import fastsurrogate as fs

PEERS = {"gpytorch": "GPyTorch", "boosting": "gradient boosting"}
# The table, the threads, and the most seconds, megabytes and error.
TABLES = {
    "kin40k, 36,000 rows, one core": (os.environ.get("KIN40K"), 1, 15, 1000, 0.11),
    "Hartmann-6, 10⁶ rows": ("1000000", 2, 120, 1500, None),
}


@cache
def fitted(model: str, table: str | None, threads: int) -> dict[str, float]:
    if table is None:
        pytest.skip("KIN40K is not set")
    command = [sys.executable, str(Path(__file__).with_name("large_fit.py")), model, table, str(threads)]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


@pytest.mark.parametrize("size", TABLES)
@pytest.mark.parametrize("name", ["seconds", "megabytes", "error", "coverage"])
def test_large_table(figure: Any, size: str, name: str) -> None:
    table, threads, *most = TABLES[size]
    work, unit, at_most, at_least = {
        "seconds": ("time", "s", most[0], None),
        "megabytes": ("peak memory", "MB", most[1], None),
        "error": ("held-out RMSE, over the standard deviation", "", most[2], None),
        "coverage": ("held-out rows inside the 95% interval", "%", 97, 93),
    }[name]
    own = fitted("ours", table, threads)[name]
    peers = ", ".join(f"{shown} {fitted(peer, table, threads)[name]:,.4g}" for peer, shown in PEERS.items())
    figure(
        f"Large table: {work}", f"{size}; {peers}", lambda: own, unit, at_most, at_least, higher_is_better=unit == "%"
    )


@pytest.mark.parametrize("rows", [8000, 30_000])
def test_second_core_on_one_fit(figure: Any, rows: int) -> None:
    one, two = (fitted("ours", str(rows), threads)["seconds"] for threads in (1, 2))
    figure(
        "Second core: one large fit",
        f"n = {rows:,}, d = 6",
        lambda: one / two,
        "×",
        at_least=1.5,
        higher_is_better=True,
    )


@cache
def compacted() -> np.ndarray:
    """For each of 7 smooth responses drawn at random: the gains on means and standard deviations, and the error."""
    results = []
    for random in map(np.random.default_rng, range(7)):
        X, queries = random.random((1000, 5)), random.random((20_000, 5))
        y = np.cos(X @ random.normal(0, 1, (5, 20)) + random.uniform(0, 2 * np.pi, 20)).sum(axis=1)
        model = fs.GaussianProcess().fit(X, y + random.normal(0, 0.1 * y.std(), 1000))
        small, (mean, std) = model.compact(), model.predict(queries, return_std=True)
        gains = [_seconds(model, queries, wanted) / _seconds(small, queries, wanted) for wanted in (False, True)]
        results.append([*gains, np.max(np.abs(small.predict(queries) - mean) / std)])
    return np.array(results)


def _seconds(model: fs.GaussianProcess, queries: np.ndarray, return_std: bool) -> float:
    times = []
    for _ in range(4):
        start = time.perf_counter()
        model.predict(queries, return_std=return_std)
        times.append(time.perf_counter() - start)
    return min(times)


@pytest.mark.parametrize(("column", "work", "least"), [(0, "means", 5), (1, "standard deviations", 25)])
def test_compact(figure: Any, column: int, work: str, least: float) -> None:
    gains = compacted()[:, column]
    size = f"n = 1,000, d = 5; median of 7, worst {gains.min():.3g}×"
    figure(f"`compact()`: gain on {work}", size, lambda: np.median(gains), "×", at_least=least, higher_is_better=True)


def test_compact_error(figure: Any) -> None:
    work = "`compact()`: largest change of the mean, in standard deviations"
    figure(work, "n = 1,000, d = 5; worst of 7", lambda: compacted()[:, 2].max(), "", at_most=0.05)
