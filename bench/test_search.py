"""Sweeps, the Pareto filter and NSGA-II."""

import time
import tracemalloc

import large_sweep
import moocore
import numpy as np
import pytest
from paretoset import paretoset
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

import fastsurrogate as fs
from fastsurrogate.optimize.nsga2.pymoo_adapter import PymooProblem

INPUTS, RESPONSES = ["material", "current", "pulse"], ["Ra", "MRR", "OC"]
GOALS = {"minimize": ["Ra", "OC"], "maximize": ["MRR"], "limits": ["Ra <= 8", "OC <= 0.12"]}
SIGNS = np.array([1, -1, 1])


@pytest.fixture(scope="module")
def model():
    runs = fs.datasets.edm()
    return fs.GaussianProcess(method="ml").fit(runs[INPUTS], runs[RESPONSES])


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def scikit_learn_sweep(model):
    """The same sweep with the same hyperparameters. It finds only the front's means: no deviations, no picks."""
    runs = fs.datasets.edm().eval("material = material == 'Graphite'")
    X = runs[INPUTS].to_numpy(float)
    constants = model.predict(np.array([[0, 1e6, 1e6]]))[0]
    peers = []
    for name, constant in zip(RESPONSES, constants, strict=True):
        lengths = model.length_scales_.loc[name, INPUTS].to_numpy() * X.std(axis=0, ddof=1)
        kernel = ConstantKernel(model.signal_std_[name] ** 2) * RBF(lengths)
        peer = GaussianProcessRegressor(kernel, alpha=model.noise_std_[name] ** 2, optimizer=None)
        peers.append(peer.fit(X, runs[name].to_numpy() - constant))

    def sweep():
        axes = [0, 1], np.linspace(5, 13, 1001), np.linspace(2, 7, 1001)
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
        values = np.column_stack([peer.predict(points) for peer in peers]) + constants
        values = values[(values[:, 0] <= 8) & (values[:, 2] <= 0.12)]
        return values[moocore.is_nondominated(values * SIGNS)]

    return sweep


def test_edm_sweep(race, model):
    race(
        "EDM sweep, grid to front",
        "2 million points",
        lambda: fs.sweep(model, **GOALS),
        {"scikit-learn + moocore": scikit_learn_sweep(model)},
        lambda front, values: len(front) == len(values) and np.allclose(front.table[RESPONSES], values, rtol=1e-6),
        target=20,
    )


def test_edm_sweep_memory(figure, model):
    def megabytes():
        fs.sweep(model, **GOALS)
        tracemalloc.start()
        fs.sweep(model, **GOALS)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / 1e6

    figure("EDM sweep, extra memory", "2 million points", megabytes, "MB", at_most=50)


@pytest.fixture(scope="module")
def billion():
    """The seconds and the peak resident megabytes of a process that sweeps 64⁵ points."""
    fs.sweep(large_sweep.model(), points=12, prune=True, **large_sweep.GOALS)
    run = large_sweep.in_a_process(64)
    assert run["points"] > 1e9
    return run["seconds"], run["megabytes"]


def test_billion_points(figure, billion):
    figure("Sweep, 5 inputs, n = 50, 3 responses", "1.07 × 10⁹ points", lambda: billion[0], "s", at_most=30)


def test_billion_points_memory(figure, billion):
    figure("Sweep, memory of the whole process", "1.07 × 10⁹ points", lambda: billion[1], "MB", at_most=500)


@pytest.mark.parametrize("objectives", [2, 3, 4, 6])
def test_pareto_mask_mostly_dominated(race, objectives):
    values = np.random.default_rng(0).random((10**6, objectives))
    peers = {"paretoset": lambda: paretoset(values), "moocore": lambda: moocore.is_nondominated(values)}
    work, target = "pareto_mask, mostly dominated", 2 if objectives == 3 else None
    race(work, f"10⁶ × {objectives}", lambda: fs.pareto_mask(values), peers, np.array_equal, target)


@pytest.mark.parametrize(("objectives", "count"), [(2, 10**6), (3, 10**6), (4, 200_000), (6, 100_000)])
def test_pareto_mask_none_dominated(race, objectives, count):
    values = np.random.default_rng(0).dirichlet(np.ones(objectives), count)
    # paretoset takes quadratic time on these.
    peers = {"moocore": lambda: moocore.is_nondominated(values)}
    work, target = "pareto_mask, none dominated", 0.9 if objectives == 3 else None
    race(work, f"{count:,} × {objectives}", lambda: fs.pareto_mask(values), peers, np.array_equal, target)


def test_nsga2_hypervolume(figure, model):
    def share():
        found, exact = (search(model, **GOALS).table[RESPONSES].to_numpy() * SIGNS for search in (fs.nsga2, fs.sweep))
        worst = exact.max(axis=0)
        return 100 * moocore.hypervolume(found, ref=worst) / moocore.hypervolume(exact, ref=worst)

    figure("NSGA-II, share of the dense grid's hypervolume", "EDM", share, "%", at_least=99, higher_is_better=True)


def test_nsga2_time_spent_predicting(figure, model, monkeypatch):
    evaluate, spent = PymooProblem._evaluate, []
    fs.nsga2(model, generations=2, **GOALS)
    monkeypatch.setattr(PymooProblem, "_evaluate", lambda *a, **k: spent.append(seconds(lambda: evaluate(*a, **k))))

    def share():
        whole = seconds(lambda: fs.nsga2(model, **GOALS))
        return 100 * sum(spent) / whole

    figure("NSGA-II, share of time spent predicting and judging", "EDM", share, "%", at_most=10)
