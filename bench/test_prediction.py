"""Prediction with the kernel models, through each interface."""

import tracemalloc
from functools import cache, partial
from timeit import repeat, timeit

import egobox
import numba
import numpy as np
import pandas as pd
import pytest
from kernel_peers import SIZES, Twin, experiment

import fastsurrogate as fs

# Sizes that no target names keep the code from being tuned to those that one does.
OTHER_SIZES = [(7, 1), (53, 5), (333, 30)]


@cache
def fitted(rows, inputs, method="ml", **settings):
    X, y = experiment(rows, inputs)
    model = fs.GaussianProcess(method=method, **settings).fit(X, y)
    return model, Twin(model, X, y) if method == "ml" and not settings else None


def queries(rows, inputs, pairs=4e7):
    return np.random.default_rng(1).random((max(int(pairs / max(rows, 40)) // 2000, 1) * 2000, inputs))


def grid_over(model, shape):
    return fs.Grid({name: np.linspace(0, 1, count) for name, count in zip(model.inputs_, shape, strict=True)})


def close(ours, theirs):
    return np.allclose(np.ravel(ours), np.ravel(theirs), rtol=0, atol=1e-7)


def best(call, number=1):
    call()
    return min(repeat(call, number=number, repeat=7)) / number


def ratio_of(first, second, rounds=30):
    """The first call's best time over the second's, taken in alternation."""
    return np.divide(*np.min([[timeit(call, number=1) for call in (first, second)] for _ in range(rounds)], axis=0))


def time_ratio(models, points, **options):
    return ratio_of(*(partial(model.predict, points, **options) for model in models))


def peers(twin, points, std=False):
    return {"JAX": twin.jax(points, std), "scikit-learn": lambda: twin.scikit_learn(points, std)}


@pytest.mark.parametrize(("rows", "inputs"), SIZES + OTHER_SIZES)
def test_scattered_means(race, rows, inputs):
    (model, twin), points = fitted(rows, inputs), queries(rows, inputs)
    size = f"n = {rows:,}, d = {inputs}"
    race(
        "Mean, scattered, per point", size, lambda: model.predict(points), peers(twin, points), close, 2.5, len(points)
    )


@pytest.mark.parametrize(("rows", "inputs"), SIZES[:2])
def test_scattered_means_of_a_table(race, rows, inputs):
    (model, twin), points = fitted(rows, inputs), queries(rows, inputs)
    table, size = pd.DataFrame(points, columns=model.inputs_), f"n = {rows:,}, d = {inputs}"
    race("Mean, DataFrame, per point", size, lambda: model.predict(table), peers(twin, points), close, 2.5, len(points))


@pytest.mark.parametrize(
    ("rows", "shape"),
    [
        (18, (100, 100, 200)),
        (200, (10, 10, 10, 10, 10, 8)),
        (1000, (5, 5, 5, 5, 4, 4, 4, 4)),
        (53, (2, 3, 500, 2, 167)),
    ],
)
def test_grid_means(race, rows, shape):
    model, twin = fitted(rows, len(shape))
    grid = grid_over(model, shape)
    peer = {"JAX": twin.jax(grid.table().to_numpy())}
    size = f"n = {rows:,}, {' × '.join(map(str, shape))}"
    race("Mean on a grid, per point", size, lambda: model.predict_grid(grid), peer, close, 25, grid.size)


@pytest.mark.parametrize(("rows", "shape"), [(18, (1_000_000,)), (200, (2, 50_000)), (200, (20_000, 10))])
def test_grid_with_one_long_axis(figure, rows, shape):
    """A lone axis has no product to exploit, so it takes the arithmetic of its points."""
    model = fitted(rows, len(shape))[0]
    grid = grid_over(model, shape)
    calls = partial(model.predict_grid, grid), partial(model.predict, np.ascontiguousarray(grid.table()))
    work, size = "Grid with one long axis: time over that of its points", f"n = {rows:,}, {' × '.join(map(str, shape))}"
    figure(work, size, lambda: ratio_of(*calls, rounds=10), "×", at_most=1.0 if len(shape) > 1 else None)


def test_small_grid(figure):
    model = fitted(18, 3)[0]
    call = partial(model.predict_grid, grid_over(model, (10, 10, 10)))
    figure("Mean on a grid of 1,000 points", "n = 18", lambda: best(call, 200), "s")


@pytest.mark.parametrize(("rows", "inputs", "target"), [(18, 3, 2), (200, 6, 1.8), (1000, 8, 1.3), (53, 5, 1.8)])
def test_means_and_stds(race, rows, inputs, target):
    (model, twin), points = fitted(rows, inputs), queries(rows, inputs, 1.2e7)
    race(
        "Mean and standard deviation, per point",
        f"n = {rows:,}, d = {inputs}",
        lambda: model.predict(points, return_std=True),
        peers(twin, points, std=True),
        close,
        target,
        len(points),
    )


@pytest.mark.parametrize(("rows", "inputs"), SIZES)
@pytest.mark.parametrize("std", [False, True])
def test_default_beside_plain_likelihood(figure, rows, inputs, std):
    points, models = queries(rows, inputs, 1.2e7), [fitted(rows, inputs, method)[0] for method in ("bayes", "ml")]
    work = f'{"Mean and standard deviation" if std else "Mean"}: the default\'s time over that of "ml"'
    figure(work, f"n = {rows:,}, d = {inputs}", lambda: time_ratio(models, points, return_std=std), "×", at_most=1.5)


@pytest.mark.parametrize(
    "other", [fs.GaussianProcess(kernel="matern52", method="ml"), fs.LSSVM(), fs.LSSVM(kernel="poly")], ids=repr
)
def test_other_kernels(figure, other):
    points, models = queries(200, 6), [other.fit(*experiment(200, 6)), fitted(200, 6)[0]]
    figure(
        "Mean: time over that of the RBF Gaussian process",
        f"`{other!r}`, n = 200",
        lambda: time_ratio(models, points),
        "×",
    )


def test_one_point_from_python(race):
    (X, y), calls = experiment(18, 3), range(2000)
    peer, mean = egobox.Gpx.builder(seed=0).fit(X, y).predict, fitted(18, 3, "bayes")[0].predictor().mean
    x, row = X.mean(axis=0), X.mean(axis=0, keepdims=True)
    race(
        "One point from Python, `p.mean(x)`",
        "n = 18",
        lambda: [mean(x) for _ in calls],
        {"egobox": lambda: [peer(row) for _ in calls]},
        # Each library fits its own hyperparameters.
        lambda ours, theirs: abs(ours[0] - theirs[0][0]) < 0.1 * np.ptp(y),
        2.5,
        len(calls),
    )


@pytest.mark.parametrize("as_table", [False, True])
def test_one_row(figure, as_table):
    model, row = fitted(18, 3, "bayes")[0], np.full((1, 3), 0.4)
    row = pd.DataFrame(row, columns=model.inputs_) if as_table else row
    work = f"`predict` of one {'DataFrame' if as_table else 'array'} row"
    figure(work, "n = 18", lambda: best(lambda: model.predict(row), 1000), "s", at_most=None if as_table else 10e-6)


@numba.njit
def walk(p, steps):
    """Each point depends on the last result, so calls cannot overlap."""
    x = p.lower.copy()
    for _ in range(steps):
        x[0] = 0.1 * p.mean(x)
    return x[0]


@numba.njit
def each_mean(p, points):
    total = 0.0
    for row in range(len(points)):
        total += p.mean(points[row])
    return total


@numba.njit
def each_std(p, points):
    total = 0.0
    for row in range(len(points)):
        total += p.std(points[row])
    return total


@pytest.fixture
def one_thread():
    fs.set_threads(1)
    yield
    fs.set_threads(None)


@pytest.mark.parametrize("chained", [False, True])
def test_one_point_inside_njit(figure, chained):
    p, points = fitted(18, 3, "bayes")[0].predictor(), queries(18, 3, 4e6)
    call = partial(walk, p, len(points)) if chained else partial(each_mean, p, points)
    work = "`p.mean` inside `@njit`" + (", each point waiting for the last" if chained else "")
    figure(work, "n = 18", lambda: best(call) / len(points), "s", at_most=35e-9)


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize(("rows", "inputs"), [(150, 3), *SIZES[1:]])
def test_point_means_beside_a_batch(figure, rows, inputs):
    model, points = fitted(rows, inputs, "bayes")[0], queries(rows, inputs, 1e7)
    calls = partial(each_mean, model.predictor(), points), partial(model.predict, points)
    work = "`p.mean` inside `@njit`: time over that of a batch, on one core"
    figure(work, f"n = {rows:,}, d = {inputs}", lambda: ratio_of(*calls), "×", at_most=1.4)


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize(("rows", "inputs", "most"), [(18, 3, 5), (100, 3, 2.75), (200, 6, 2.25)])
def test_point_stds_beside_a_batch(figure, rows, inputs, most):
    model, points = fitted(rows, inputs, "bayes")[0], queries(rows, inputs, 1e6)
    assert close(each_std(model.predictor(), points[:9]), model.predict(points[:9], return_std=True)[1].sum())
    calls = partial(each_std, model.predictor(), points), partial(model.predict, points, return_std=True)
    work = "`p.std` inside `@njit`: time over that of a batch, on one core"
    figure(work, f"n = {rows:,}, d = {inputs}", lambda: ratio_of(*calls), "×", at_most=most)


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize(
    ("rows", "inputs", "kernel"), [(200, 6, "rbf"), (1000, 8, "rbf"), (333, 30, "rbf"), (200, 6, "matern52")]
)
def test_gradients_beside_means(figure, rows, inputs, kernel):
    model = fitted(rows, inputs, **({} if kernel == "rbf" else {"kernel": kernel}))[0]
    points = queries(rows, inputs, 6e6)
    calls = partial(model.gradient, points), partial(model.predict, points)
    work, size = "Gradient: time over that of the mean, on one core", f"n = {rows:,}, d = {inputs}, {kernel}"
    figure(work, size, lambda: ratio_of(*calls), "×", at_most=2.2)


def test_memory_of_ten_million_points(figure):
    model, points = fitted(18, 3, "bayes")[0], np.random.default_rng(1).random((10_000_000, 3))

    def megabytes():
        tracemalloc.start()
        output = model.predict(points).nbytes
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return (peak - output) / 1e6

    figure("Memory beyond input and output", "10 million points", megabytes, "MB", at_most=5)


def test_second_core(figure):
    model, points = fitted(1000, 8, "bayes")[0], queries(1000, 8, 3e9)

    def speed_up():
        times, answers = [], []
        for threads in (1, 2):
            fs.set_threads(threads)
            times.append(min(repeat(lambda: answers.append(model.predict(points)), number=1, repeat=3)))
        fs.set_threads(None)
        assert np.array_equal(answers[0], answers[-1])
        return times[0] / times[1]

    figure(
        "Second core: scattered means",
        "3 million points, n = 1,000",
        speed_up,
        "×",
        at_least=1.8,
        higher_is_better=True,
    )
