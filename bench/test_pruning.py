"""Pruned sweeps beside full scans, and the price of `confidence`. Random problems take the seeds 0, 1, 2 and so on."""

import itertools
import math
import tracemalloc
from contextlib import suppress

import large_sweep
import numpy as np
import pandas as pd
import pytest
import random_problems
from large_sweep import timed

import fastsurrogate as fs

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")
SUMMARIES = {"median": np.median, "worst": max}


@pytest.fixture(scope="module", autouse=True)
def thick():
    """The fixed problem of five inputs. This also compiles every routine."""
    fitted = large_sweep.model()
    for model, goals in [(fitted, large_sweep.GOALS), random_problems.problem(0, 8, 100, 3)]:
        fs.sweep(model, points=8, prune=True, **goals)
    return fitted


@pytest.fixture(scope="module")
def trillions():
    runs = [large_sweep.in_a_process(32, seed) for seed in range(5)]
    print(pd.DataFrame(runs))
    assert all(run["points"] > 1e12 for run in runs)
    return runs


@pytest.mark.parametrize(("name", "summary", "target"), [("median", np.median, 500), ("worst", min, None)])
def test_trillion_points(figure, trillions, name, summary, target):
    work = f"Pruned sweep on one core, over a full scan extrapolated from a slice: {name} of 5 random problems"
    gain = summary([run["scan"] / run["seconds"] for run in trillions])
    figure(
        work,
        "1.1 × 10¹² points, d = 8, n = 100, 3 objectives",
        lambda: gain,
        "×",
        at_least=target,
        higher_is_better=True,
    )


def test_trillion_points_memory(figure, trillions):
    peak = max(run["megabytes"] for run in trillions)
    figure(
        "Pruned sweep, memory of the whole process: worst of those",
        "1.1 × 10¹² points",
        lambda: peak,
        "MB",
        at_most=500,
    )


@pytest.fixture(scope="module")
def twelve_inputs():
    problems = (random_problems.problem(seed, 12, 200, 2) for seed in range(5))
    print(seconds := [timed(model, points=12, **goals)[0] for model, goals in problems])
    return seconds


@pytest.mark.parametrize("name", SUMMARIES)
def test_twelve_inputs(figure, twelve_inputs, name):
    size = "8.9 × 10¹² points, d = 12, n = 200, 2 objectives"
    figure(f"Pruned sweep: {name} of 5 random problems", size, lambda: SUMMARIES[name](twelve_inputs), "s", at_most=10)


def over_scan(model, **search):
    """The default's time over the full scan's."""
    (pruning, pruned), (scanning, scanned) = (timed(model, prune=prune, **search) for prune in ("auto", False))
    assert pruned.table.equals(scanned.table)
    return pruning / scanning


def test_thick_front(figure, thick):
    def gain():
        return 1 / over_scan(thick, points=64, **large_sweep.GOALS)

    figure(
        "Pruned sweep over its full scan, thick front",
        "1.07 × 10⁹ points",
        gain,
        "×",
        at_least=3,
        higher_is_better=True,
    )


def real_problems(cases):
    """Each table with at least three numeric inputs, on a grid of about 10⁸ points, or fewer if it has many rows.

    Up to three responses are maximised and minimised in turn. A lone one is set against the first numeric input.
    """
    for table, group in itertools.groupby(cases, lambda case: case.table):
        first, *others = group
        own = [first, *(case for case in others if case.X.equals(first.X))][:3]
        numeric = list(first.X.select_dtypes("number"))
        if len(numeric) >= 3:
            Y = pd.concat([case.y for case in own], axis=1)
            levels = math.prod(first.X[name].nunique() for name in first.X if name not in numeric)
            goals = {"maximize": list(Y)[::2], "minimize": list(Y)[1::2] or numeric[:1], "resolution": 0.003}
            yield (
                table,
                fs.GaussianProcess().fit(first.X, Y),
                goals | {"points": int((1e8 / max(len(Y) / 200, 1) / levels) ** (1 / len(numeric)))},
            )


def hard_problems():
    """Where bounds are loose or the front is much of the grid."""
    X, Y = random_problems.runs(0, 5, 200, 5)
    rough = Y + np.random.default_rng(0).normal(size=Y.shape) * Y.std().to_numpy()
    two = {"minimize": ["y0", "y1"], "points": 40}
    yield "rough", fs.GaussianProcess(kernel="matern32", noise_std=0).fit(X, rough[["y0", "y1"]]), two
    yield "five objectives", fs.LSSVM().fit(X, Y), {"minimize": list(Y), "points": 32, "resolution": 0.05}
    yield "surface", fs.ResponseSurface().fit(X, Y), two


@pytest.fixture(scope="module")
def time_ratios(cases):
    ratios = {name: over_scan(model, **search) for name, model, search in [*real_problems(cases), *hard_problems()]}
    print(ratios)
    return list(ratios.values())


@pytest.mark.parametrize("name", SUMMARIES)
def test_never_much_slower_than_a_scan(figure, time_ratios, name):
    work = f"Default sweep's time over a full scan's: {name} of {len(time_ratios)} real tables and hard problems"
    figure(work, "up to 10⁸ points", lambda: SUMMARIES[name](time_ratios), "×", at_most=1.1)


@pytest.fixture
def one_core():
    fs.set_threads(1)
    yield
    fs.set_threads(None)


@pytest.mark.parametrize(("rows", "problems"), [(30, 5), (200, 3), (1000, 1)])
def test_confidence(figure, one_core, rows, problems):
    """Each problem is swept with its limit on an objective's good side, and with the front pressing on it."""

    def worst():
        ratios = []
        for model, goals in (random_problems.problem(seed, 4, rows, 2) for seed in range(problems)):
            for search in (
                goals,
                goals | {"minimize": "y1", "maximize": "y0"},
                goals | {"minimize": [], "maximize": "y0"},
            ):
                best = [min(timed(model, confidence=one, **search)[0] for _ in range(3)) for one in (0.95, None)]
                ratios.append(best[0] / best[1])
        print(np.round(ratios, 2))
        return max(ratios)

    figure(
        f"Sweep with confidence over the same without, on one core: worst of {3 * problems}",
        f"n = {rows:,}",
        worst,
        "×",
        at_most=2,
    )


@pytest.mark.parametrize("prune", [False, True], ids=["full scan", "pruned"])
def test_second_core(figure, thick, prune):
    model, goals = random_problems.problem(0, 8, 100, 3) if prune else (thick, large_sweep.GOALS)

    def gain():
        best, tables = {1: np.inf, 2: np.inf}, []
        try:
            for threads in (1, 2) * (1 if prune else 2):
                fs.set_threads(threads)
                seconds, front = timed(model, points=24 if prune else 52, prune=prune, **goals)
                best[threads] = min(best[threads], seconds)
                tables.append(front.table)
        finally:
            fs.set_threads(None)
        assert all(table.equals(tables[0]) for table in tables)
        return best[1] / best[2]

    work, size = ("Pruned sweep", "1.1 × 10¹¹ points") if prune else ("Full scan", "3.8 × 10⁸ points")
    figure(f"{work}, gain from a second core", size, gain, "×", at_least=1.8, higher_is_better=True)


@pytest.fixture(scope="module")
def many_responses():
    X, Y = random_problems.runs(0, 3, 30, 32)
    model = fs.GaussianProcess().fit(X, Y)
    fs.sweep(model, points=5, minimize=list(Y))
    return model


def peak_megabytes(call):
    tracemalloc.start()
    with suppress(fs.InfeasibleError):
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def test_memory_for_limits_that_cannot_be_met(figure, many_responses):
    def peak():
        limits = [f"y{limit % 32} <= {-100 - limit}" for limit in range(200)]
        return peak_megabytes(lambda: fs.sweep(many_responses, points=80, minimize="y0", limits=limits))

    figure("Sweep with 200 limits that cannot be met, extra memory", "512,000 points", peak, "MB", at_most=150)


def test_memory_for_many_objectives(figure, many_responses):
    def ratio():
        fronts = []
        peak = peak_megabytes(
            lambda: fronts.append(fs.sweep(many_responses, points=70, minimize=many_responses.responses_))
        )
        return peak / (fronts[0].table.memory_usage().sum() / 1e6)

    figure("Sweep with 32 objectives, extra memory over the front's table", "343,000 points", ratio, "×", at_most=2)
