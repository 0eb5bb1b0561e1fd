"""What every benchmark uses. `race` and `figure` each record one row of the results table."""

import time
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import pytest
from results import table
from tables import Case, load

PACKAGES = (
    *("fastsurrogate", "numba", "numpy", "scipy", "pandas", "pymoo", "moocore", "scikit-learn"),
    *("jax", "pylibkriging", "egobox", "paretoset", "pyoperon", "botorch", "gpytorch", "smt", "optuna", "pyoptex"),
)
# Rounds are added until about this many seconds are spent on a case.
BUDGET = 2.0
# BLAS and JAX keep their threads spinning after a call, which would slow whoever runs next.
SETTLE = 0.05

Call = Callable[[], Any]


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--tables", type=Path, help="a folder of further experiment tables, as tables.py describes")


@pytest.fixture(scope="session")
def cases(pytestconfig: Any) -> list[Case]:
    return load(pytestconfig.getoption("tables"))


def pytest_benchmark_update_machine_info(config: Any, machine_info: dict[str, Any]) -> None:
    installed = {one.name.lower(): one.version for one in metadata.distributions()}
    machine_info["versions"] = {name: installed[name] for name in PACKAGES if name in installed}


def _timed(call: Call) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


@pytest.fixture
def race(benchmark: Any) -> Callable[..., None]:
    """Time us and the peers in alternation, and record the fastest peer's best time over ours.

    `agree(our_answer, peer_answer)` must be true for each peer. Times are divided by `per`, such as the number
    of points. `target` is the least ratio wanted.
    """

    def run(
        work: str,
        size: str,
        ours: Call,
        peers: Mapping[str, Call],
        agree: Callable[[Any, Any], Any],
        target: float | None = None,
        per: int = 1,
    ) -> None:
        answer = ours()
        for name, peer in peers.items():
            assert agree(answer, peer()), f"{name} gives another answer"
        best = {name: _timed(peer)[0] for name, peer in peers.items()}
        close = [name for name in peers if best[name] < 2 * min(best.values())]
        own = _timed(ours)[0]

        def time_close_peers() -> None:
            for name in close:
                best[name] = min(best[name], _timed(peers[name])[0])
            time.sleep(SETTLE)
            if own < SETTLE:
                ours()  # Brief work would otherwise start on a sleeping core with cold caches.

        rounds = int(min(max(BUDGET / (own + SETTLE + sum(best[name] for name in close)), 2), 15))
        benchmark.pedantic(ours, setup=time_close_peers, rounds=rounds)
        fastest = min(best, key=best.__getitem__)
        seconds = benchmark.stats.stats.min
        benchmark.extra_info.update(
            work=work,
            size=size,
            value=seconds / per,
            unit="s",
            peer=fastest,
            peer_value=best[fastest] / per,
            ratio=best[fastest] / seconds,
            at_least=target,
        )

    return run


@pytest.fixture
def figure(benchmark: Any) -> Callable[..., None]:
    """Record what `measure()` returns: a number in `unit`, or our number and a peer's, in that order.

    The bounds apply to the number, or with a `peer` to how many times better ours is.
    """

    def run(
        work: str,
        size: str,
        measure: Call,
        unit: str,
        at_most: float | None = None,
        at_least: float | None = None,
        peer: str | None = None,
        higher_is_better: bool = False,
    ) -> None:
        value = benchmark.pedantic(measure, rounds=1)
        row = {"work": work, "size": size, "unit": unit, "at_most": at_most, "at_least": at_least}
        if peer is not None:
            value, theirs = value
            ratio = value / theirs if higher_is_better else theirs / value
            row |= {"peer": peer, "peer_value": float(theirs), "ratio": float(ratio)}
        benchmark.extra_info.update(row, value=float(value), higher_is_better=higher_is_better)

    return run


def pytest_terminal_summary(terminalreporter: Any, config: Any) -> None:
    rows = [one.extra_info for one in config._benchmarksession.benchmarks if one.extra_info]
    terminalreporter.write_line(table(rows))
