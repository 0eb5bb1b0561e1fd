"""MGGP beside Operon, and fitted formulas and response surfaces beside NumPy and scikit-learn."""

import time
import tracemalloc
from typing import Any

import numpy as np
import pandas as pd
import pytest
import sympy
from pyoperon.sklearn import SymbolicRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from tables import Case

import fastsurrogate as fs

FUNCTIONS = ["*", "-", "+", "sin", "cos", "exp", "tanh", "plog"]
OPERON_FUNCTIONS = "mul,sub,add,sin,cos,exp,tanh,logabs,constant,variable"


@pytest.fixture(scope="module", autouse=True)
def _compile() -> None:
    fs.MGGP(generations=1).fit(*rugged(20))


def rugged(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """No short formula fits this, so models grow to their limits."""
    random = np.random.default_rng(0)
    X = random.uniform(-2, 2, (rows, 6))
    ridges = np.tanh(X @ random.normal(size=(6, 5))) @ random.normal(size=5)
    return X, ridges + np.sin(X[:, 0] * X[:, 1]) + np.abs(X[:, 2] - X[:, 3]) * X[:, 4] + random.normal(size=rows) / 10


def timed_fit(model: Any, X: Any, y: Any) -> float:
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start


def agree(ours: np.ndarray, theirs: np.ndarray) -> bool:
    return np.abs(ours - theirs).max() <= 1e-9 * np.ptp(theirs)


@pytest.mark.parametrize("rows", [65, 1000, 10_000])
def test_candidates_per_second(figure: Any, rows: int) -> None:
    """Operon tunes no constants here, while we do. Its trees may be as long as our most accurate formula."""
    X, y = rugged(rows)
    ours = fs.MGGP(functions=FUNCTIONS, runs=fs.get_threads(), generations=None, timeout=2)
    seconds = timed_fit(ours, X, y)
    nodes = sum(len(tree.nodes) + 1 for _, tree in ours._responses[0].function.rows[-1].function.terms)
    endless = {"generations": 10**6, "max_evaluations": 10**9, "max_time": 2, "n_threads": fs.get_threads()}
    operon = SymbolicRegressor(OPERON_FUNCTIONS, max_length=nodes, random_state=0, **endless)
    operon_seconds = timed_fit(operon, X, y)
    rates = ours.evaluations_ / seconds, operon.stats_["evaluation_count"] / operon_seconds
    work, size = "MGGP candidates scored per second", f"{rows:,} rows, up to {nodes} nodes"
    figure(work, size, lambda: rates, "", at_least=2, peer="Operon", higher_is_better=True)


def held_out_errors(case: Case) -> tuple[float, float]:
    """Our RMSE and Operon's over five grouped folds, in deviations of the response.

    Operon gets standardised data, tunes its constants, and picks from its front by description length, with the
    noise of a linear fit. On these tables that serves it much better than its default of the most accurate model.
    """
    X, y = case.one_hot(), case.y.to_numpy()
    X, y = (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()
    predicted = np.empty((2, len(y)))
    for held in case.folds(5, leave_one_out_up_to=0):
        noise = np.std(y[~held] - LinearRegression().fit(X[~held], y[~held]).predict(X[~held]))
        search = {"population_size": 300, "max_length": 30, "max_evaluations": 60_000, "n_threads": fs.get_threads()}
        choice = {"objectives": ["r2", "length"], "uncertainty": [noise]}
        operon = SymbolicRegressor(optimizer_iterations=5, random_state=0, **search, **choice)
        seconds = timed_fit(operon, X[~held], y[~held])
        ours = fs.MGGP(generations=None, timeout=seconds / 2, transform=None).fit(case.X[~held], y[~held])
        predicted[:, held] = ours.predict(case.X[held]), operon.predict(X[held])
    return tuple(np.nan_to_num(np.sqrt(np.mean((predicted - y) ** 2, axis=1)), nan=np.inf))


def test_held_out_error_in_half_the_time(figure: Any, cases: list[Case]) -> None:
    errors = pd.DataFrame({case.name: held_out_errors(case) for case in cases}, index=["ours", "Operon"]).T
    print(errors.round(3).to_string())
    size = f"{len(errors)} responses, lower on {(errors['ours'] < errors['Operon']).sum()}"
    work = "MGGP's median held-out RMSE in half of Operon's time"
    figure(work, size, lambda: tuple(errors.median()), "standard deviations", at_least=1, peer="Operon")


def test_the_turning_paper_in_one_second(figure: Any) -> None:
    """The paper's protocol, which lets noisy copies of a run count as runs. It took 30 s to reach 0.848."""
    rows, _ = fs.split(fs.augment(fs.datasets.turning()), groups="rows")
    settings = {"population": 100, "runs": 3, "tournament": 6, "pareto_tournament": 0.7, "elitism": 0.7, "target": 0.2}
    model = fs.MGGP(**settings, functions=FUNCTIONS, crossover=0.84, mutation=0.14, generations=None, timeout=1)

    def best_r2() -> float:
        return model.fit(rows[["texture", "speed", "feed", "depth"]], rows["Rz"], "rows").tradeoff_["r2"].max()

    figure("MGGP's best training R² in 1 s", "turning, 65 rows", best_r2, "", at_least=0.848, higher_is_better=True)


def test_memory(figure: Any) -> None:
    """Every large array of a fit is NumPy's, so tracemalloc sees it."""
    X, y = rugged(100_000)

    def peak() -> float:
        tracemalloc.start()
        try:
            fs.MGGP(generations=30).fit(X, y)
            return tracemalloc.get_traced_memory()[1] / 1e6
        finally:
            tracemalloc.stop()

    at_once = min(fs.get_threads(), fs.MGGP().runs)
    figure("Peak memory of an MGGP fit", f"100,000 rows, {at_once} threads", peak, "MB", at_most=50 + 50 * at_once)


@pytest.mark.parametrize("points", [1000, 1_000_000])
@pytest.mark.parametrize("family", [fs.MGGP(), fs.ResponseSurface()], ids=repr)
def test_prediction(race: Any, family: Any, points: int) -> None:
    """NumPy is given contiguous columns, and we are given rows."""
    model, X = family.fit(*rugged(300)), rugged(points)[0]
    in_numpy, columns = sympy.lambdify(sympy.symbols(model.inputs_), model.formula()), X.T.copy()
    work, size = (
        f"{type(model).__name__} formula, per point",
        f"{points:,} points, {len(model._responses[0].function.terms)} terms",
    )
    race(work, size, lambda: model.predict(X), {"NumPy": lambda: in_numpy(*columns)}, agree, target=2, per=points)


@pytest.mark.parametrize("rows", [40, 100_000])
def test_surface_fit(race: Any, rows: int) -> None:
    X, y = rugged(rows)
    peers = {"scikit-learn": lambda: make_pipeline(PolynomialFeatures(2), LinearRegression()).fit(X, y).predict(X[:9])}
    size = f"{rows:,} rows, 6 inputs"
    race("Response surface fit", size, lambda: fs.ResponseSurface().fit(X, y).predict(X[:9]), peers, agree)
