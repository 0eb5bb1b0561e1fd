"""Slipped decimal points, bounds and pass/fail readings, in simulated experiments with a known truth. Not timed."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pytest
from scipy.special import ndtr
from simulators import SIMULATORS

import fastsurrogate as fs

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")


class Experiment(NamedTuple):
    """`truth` has a standard deviation near 1."""

    X: np.ndarray
    new: np.ndarray
    truth: Callable[[np.ndarray], np.ndarray]
    noise: float
    random: np.random.Generator

    def measure(self, X: np.ndarray) -> np.ndarray:
        return 50 + 8 * (self.truth(X) + self.noise * self.random.normal(size=len(X)))


def experiment(seed: int, least_runs: int, most_runs: int) -> Experiment:
    """A random smooth response of 2 to 5 inputs, on scattered runs, a three-level design or a two-level one."""
    random = np.random.default_rng(seed)
    inputs, runs = random.integers(2, 6), random.integers(least_runs, most_runs + 1)
    X, new = random.uniform(-1, 1, (runs, inputs)), random.uniform(-1, 1, (200, inputs))
    if levels := ([], [-1, 0, 1], [], [-1, 1])[seed % 4]:
        every = random.permutation(list(itertools.product(levels, repeat=inputs))).astype(float)
        X, new = np.resize(every, X.shape), random.choice(every, len(new))
    slopes, waves = random.normal(size=inputs), random.normal(size=(inputs, 4))
    phases, heights = random.uniform(0, 2 * np.pi, 4), random.normal(scale=0.5, size=4)

    def raw(X: np.ndarray) -> np.ndarray:
        return X @ slopes + np.cos(X @ waves * 1.5 / inputs**0.5 + phases) @ heights

    centre, spread = raw(new).mean(), raw(new).std()
    return Experiment(X, new, lambda X: (raw(X) - centre) / spread, np.exp(random.uniform(-3, -0.7)), random)


def experiments(count: int, least_runs: int = 12, most_runs: int = 50) -> Iterator[Experiment]:
    return (experiment(seed, least_runs, most_runs) for seed in range(count))


@pytest.mark.parametrize(("digits", "slips", "target"), [(1, 1, 90), (1, 2, 80), (15, 1, None)])
def test_slipped_decimal_points_are_found(figure: Any, digits: int, slips: int, target: float | None) -> None:
    def found(one: Experiment) -> bool:
        y, rows = one.measure(one.X).round(digits), one.random.choice(len(one.X), slips, replace=False)
        y[rows] *= one.random.choice([0.1, 10], slips)
        return sorted(fs.GaussianProcess().fit(one.X, y).outliers_["row"]) == sorted(rows)

    def share() -> float:
        return 100 * np.mean([found(one) for one in experiments(200, 12 * slips)])

    size = f"{slips} in each of 200 tables of {12 * slips} to 50 runs, {'rounded' if digits == 1 else 'unrounded'}"
    figure("Slipped decimal points found, and no other row", size, share, "%", at_least=target, higher_is_better=True)


@pytest.mark.parametrize(("noise", "target"), [("normal", 1), ("Student's t, 4 degrees of freedom", 10)])
def test_clean_tables_are_not_accused(figure: Any, noise: str, target: float) -> None:
    def accused(one: Experiment) -> bool:
        count = len(one.X)
        drawn = one.random.normal(size=count) if noise == "normal" else one.random.standard_t(4, count)
        y = 50 + 8 * (one.truth(one.X) + one.noise * drawn)
        return len(fs.GaussianProcess().fit(one.X, y.round(1)).outliers_) > 0

    size = f"400 tables of 8 to 50 runs; {noise}"
    figure("Clean tables accused", size, lambda: 100 * np.mean(list(map(accused, experiments(400, 8)))), "%", target)


def test_noise_free_tables_are_not_accused(figure: Any) -> None:
    def with_peak(one: Experiment) -> tuple[np.ndarray, np.ndarray]:
        width = one.random.uniform(0.05, 0.4)
        return one.X, one.truth(one.X) + 8 * np.exp(-(((one.X - one.X[0]) / width) ** 2).sum(axis=1))

    tables = [one.sample(seed)[:2] for one in SIMULATORS.values() if len(one.box) <= 10 for seed in range(5)]
    tables += map(with_peak, experiments(200))
    size = f"{len(tables)} tables, 200 of them with a narrow peak"
    figure(
        "Noise-free tables accused",
        size,
        lambda: sum(len(fs.GaussianProcess().fit(*one).outliers_) for one in tables),
        "",
        0,
    )


@pytest.fixture(scope="module")
def censored() -> dict[str, float]:
    """A fifth to a half of the readings are beyond a limit. The bounds are also fitted as if they were readings."""
    scores = []
    for one in experiments(150, 20):
        y, new = one.measure(one.X), one.measure(one.new)
        limit = np.quantile(y, one.random.uniform(0.5, 0.8))
        bounded = fs.GaussianProcess().fit(one.X, [f">{limit}" if value > limit else value for value in y])
        clipped = fs.GaussianProcess().fit(one.X, np.minimum(y, limit))
        lower, upper = bounded.predict_interval(one.new)
        covered = (lower <= new) & (new <= upper)
        errors = [np.linalg.norm(model.predict(one.new) - 50 - 8 * one.truth(one.new)) for model in (bounded, clipped)]
        scores.append(
            (covered.mean(), (covered & (new > limit)).mean(), (new > limit).mean(), np.log(errors[0] / errors[1]))
        )
    covered, covered_beyond, beyond, error = np.mean(scores, axis=0)
    return {"all": 100 * covered, "beyond the limit": 100 * covered_beyond / beyond, "error": np.exp(error)}


@pytest.mark.parametrize(("which", "least"), [("all", 92), ("beyond the limit", 90)])
def test_censored_coverage(figure: Any, censored: dict[str, float], which: str, least: float) -> None:
    work = "Censored fits: new readings inside the 95% interval"
    figure(work, f"150 tables; {which}", lambda: censored[which], "%", 98, least, higher_is_better=True)


def test_censored_error(figure: Any, censored: dict[str, float]) -> None:
    work = "Censored fits: RMSE, over that with bounds taken as readings"
    figure(work, "150 tables", lambda: censored["error"], "×", at_most=0.7)


def test_pass_fail_calibration(figure: Any) -> None:
    def gap() -> float:
        said, true = [], []
        for one in experiments(150, 20, 80):
            limit, noise = one.random.normal(scale=0.6), one.random.uniform(0.2, 1.2)
            passed = one.truth(one.X) + noise * one.random.normal(size=len(one.X)) > limit
            said.append(fs.GaussianProcess().fit(one.X, passed).predict(one.new))
            true.append(ndtr((one.truth(one.new) - limit) / noise))
        tenth, error = np.minimum(10 * np.ravel(said), 9).astype(int), np.ravel(said) - np.ravel(true)
        print("said less true, by tenth:", (np.bincount(tenth, error) / np.bincount(tenth)).round(3))
        return 100 * np.abs(np.bincount(tenth, error)).sum() / len(error)

    figure("Pass/fail: mean gap between stated and true chance, by tenth", "150 tables", gap, "%", at_most=3)
