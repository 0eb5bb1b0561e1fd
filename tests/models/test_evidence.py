"""What the default Gaussian process decides by evidence, and what its intervals allow for."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import qmc

import fastsurrogate as fs

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")


def hypercube(rows, inputs, seed=0):
    return 2 * qmc.LatinHypercube(inputs, seed=seed).random(rows) - 1


def error(model, function, new):
    return np.sqrt(np.mean((model.predict(new) - function(new)) ** 2)) / function(new).std()


def covered(model, X, y):
    lower, upper = model.predict_interval(X)
    return np.mean((lower <= y) & (y <= upper))


def smooth(X):
    return np.sin(2 * X).prod(axis=1) + X[:, 0]


def kinked(X):
    return np.abs(X - 0.1).prod(axis=1) ** 0.7 - 1


def camel(X):
    a, b = 3 * X[:, 0], 2 * X[:, 1]
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2


def rosenbrock(X):
    return (100 * (2 * X[:, 1:] - 4 * X[:, :-1] ** 2) ** 2 + (1 - 2 * X[:, :-1]) ** 2).sum(axis=1)


def test_the_kernel_suits_the_response():
    X = hypercube(70, 2)
    y = pd.DataFrame({"smooth": smooth(X), "kinked": kinked(X)})
    assert fs.GaussianProcess().fit(X, y).kernels_ == {"smooth": "rbf", "kinked": "matern52"}
    assert set(fs.GaussianProcess(method="ml").fit(X, y).kernels_.values()) == {"rbf"}
    assert set(fs.GaussianProcess(kernel="matern32").fit(X, y).kernels_.values()) == {"matern32"}


def test_a_near_tie_goes_to_the_quicker_kernel():
    X = np.array(list(itertools.product([-1.0, 1], repeat=4)))
    noise = np.random.default_rng(0).normal(size=(16, 12))
    assert set(fs.GaussianProcess().fit(X, (3 * X[:, 0] + X[:, 1] * X[:, 0])[:, None] + noise).kernels_.values()) == {
        "rbf"
    }


def test_a_slight_gain_on_a_long_table_does_not_buy_the_slower_kernel():
    random = np.random.default_rng(0)
    X = random.random((300, 8))
    y = np.sin(3 * X) @ (1 / np.arange(1, 9)) + X[:, 0] * X[:, -1] + random.normal(scale=0.03, size=300)
    assert fs.GaussianProcess().fit(X, y).kernels_ == {"y": "rbf"}


def test_noise_free_data_are_recognised_and_noisy_data_are_not():
    X = hypercube(40, 2)
    exact = fs.GaussianProcess().fit(X, smooth(X))
    np.testing.assert_allclose(exact.predict(X), smooth(X), atol=1e-5)
    assert exact.noise_std_["y"] < 1e-6
    for seed in range(20):
        X = hypercube(14, 3, seed)
        y = smooth(X) + np.random.default_rng(seed).normal(scale=0.15, size=14)
        assert fs.GaussianProcess().fit(X, y).noise_std_["y"] > 0.03


@pytest.mark.parametrize("settings", [{}, {"noise_std": 0}, {"method": "ml", "noise_std": 0}])
def test_dense_noise_free_runs_take_an_update(settings):
    X, new = hypercube(100, 2), hypercube(50, 2, 1)
    model = fs.GaussianProcess(**settings).fit(X, (X**4).sum(axis=1) - X[:, 0])
    for added in (X[:2], X[:1] + 1e-9, new[:30]):
        model.update(added, (added**4).sum(axis=1) - added[:, 0])
    np.testing.assert_allclose(model.predict(new), (new**4).sum(axis=1) - new[:, 0], atol=0.01)


def test_intervals_allow_for_rounding_among_dense_noise_free_runs():
    X, new = hypercube(300, 1), hypercube(100, 1, 1)
    assert covered(fs.GaussianProcess().fit(X, smooth(X)), new, smooth(new)) > 0.9


def test_a_rough_function_is_still_interpolated_on_request():
    X = hypercube(200, 1)
    np.testing.assert_allclose(fs.GaussianProcess(noise_std=0).fit(X, kinked(X)).predict(X), kinked(X), atol=5e-4)


def test_slight_noise_is_seldom_taken_for_none():
    exact = 0
    for seed in range(30):
        random, X = np.random.default_rng(seed), hypercube(24, 4, seed)
        y = X @ random.normal(size=4) + ((X @ random.normal(0, 0.35, (4, 4))) * X).sum(axis=1)
        y = y + 0.4 * np.sin(X @ random.normal(size=4) + 1)
        model = fs.GaussianProcess().fit(X, y + random.normal(0, 0.03 * y.std(), 24))
        exact += model.noise_std_["y"] < 1e-6
        assert model.predict(X, return_std=True)[1].min() > 0.001 * y.std()
    assert exact <= 1


def test_copied_rows_do_not_rule_out_noise():
    X = hypercube(25, 2)
    y = X[:, 0] + np.random.default_rng(0).normal(scale=0.2, size=25)
    assert fs.GaussianProcess().fit(np.tile(X, (2, 1)), np.tile(y, 2)).noise_std_["y"] > 0.1


@pytest.mark.parametrize(
    ("function", "rows", "inputs", "most"),
    [
        (camel, 40, 2, 0.016),
        (lambda X: camel(X) + 2, 40, 2, 0.016),
        (rosenbrock, 80, 4, 0.02),
        (rosenbrock, 20, 2, 0.01),
    ],
)
def test_a_polynomial_is_neither_taken_for_noise_nor_rescaled(function, rows, inputs, most):
    new, designs = hypercube(500, inputs, 99), [hypercube(rows, inputs, seed) for seed in range(5)]
    models = [fs.GaussianProcess().fit(X, function(X)) for X in designs]
    assert np.median([error(model, function, new) for model in models]) < most
    assert np.mean([covered(model, new, function(new)) for model in models]) > 0.9


def test_a_polynomial_is_found_when_the_lack_of_noise_is_given():
    X, new = hypercube(40, 2), hypercube(500, 2, 99)
    assert error(fs.GaussianProcess(noise_std=0).fit(X, camel(X)), camel, new) < 0.03


def test_intervals_of_an_interpolation_hold():
    shares, new = [], hypercube(200, 3, 99)
    for seed, function in itertools.product(range(8), (smooth, kinked, lambda X: 1 / (0.3 + (X**2).sum(axis=1)))):
        X = hypercube(24, 3, seed)
        shares.append(covered(fs.GaussianProcess(noise_std=0).fit(X, function(X)), new, function(new)))
    assert np.mean(shares) > 0.92


def test_noise_that_the_kernel_could_mimic_is_not_understated():
    found = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        X = random.choice([-1.0, 0, 1], (27, 5))
        y = X @ [4, 3, 2, 2, 1] - 3 * X[:, 0] ** 2 - 2 * X[:, 1] ** 2 + 3 * X[:, 0] * X[:, 3] + 2 * X[:, 1] * X[:, 2]
        found.append(fs.GaussianProcess().fit(X, y + random.normal(size=27)).noise_std_["y"])
    assert np.quantile(found, 0.25) > 0.8


def test_a_few_active_inputs_are_found_among_many():
    def truth(X):
        return 3 * X[:, 0] + 2 * X[:, 1]

    errors, corners = [], np.array(list(itertools.product([-1.0, 1], repeat=8)))
    for seed in range(15):
        random = np.random.default_rng(seed)
        X = random.permutation(corners)[:16]
        errors.append(error(fs.GaussianProcess().fit(X, truth(X) + random.normal(size=16)), truth, corners))
    assert np.mean(errors) < 0.23


def test_a_composite_designs_axial_run_is_predicted_from_the_others():
    X = np.vstack([list(itertools.product([-1.0, 1], repeat=3)), 1.7 * np.eye(3), -1.7 * np.eye(3), np.zeros((5, 3))])
    y = 80 + X @ [3, -1, 2] - 7 * (X**2).sum(axis=1) + np.random.default_rng(0).normal(scale=0.5, size=len(X))
    assert fs.GaussianProcess().fit(np.delete(X, 8, 0), np.delete(y, 8)).predict(X[8]) == pytest.approx(y[8], abs=2.5)


@pytest.mark.parametrize(("dropped", "jitter"), [(0, 0), (3, 0), (0, 0.02)])
def test_intervals_allow_for_a_curve_between_two_values(dropped, jitter, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(itertools.product([-1.0, 1], [-1.0, 1], [-1.0, 0, 1] * 2), columns=list("abc"))[dropped:]
    X["a"] += jitter * random.uniform(-1, 1, len(X))
    y = 50 + 5 * X["a"] + X["b"] + X["c"] + random.normal(scale=0.3, size=len(X))
    fs.GaussianProcess().fit(X, y).save(tmp_path / "model")
    model = fs.load(tmp_path / "model")
    mean, std = model.predict(pd.DataFrame({"a": [0, 1], "b": 1, "c": 0}), return_std=True)
    np.testing.assert_allclose(mean, [51, 56], atol=1.5 if jitter else 0.6)
    assert std[0] > (2 if jitter else 3)
    assert std[1] < 0.6
    [notice] = [one for one in model.notices_ if one.code == "two-values"]
    assert notice.text.startswith("a and b were")
    assert not notice.warns


def test_one_start_of_plain_likelihood_keeps_a_weak_input():
    random = np.random.default_rng(5)
    X = random.random((140, 9))
    y = np.sin(3 * X) @ (1 / np.arange(1, 10)) + X[:, 0] * X[:, -1] + random.normal(scale=0.03, size=140)
    y += 0.2 * X[:, 1] - np.sin(3 * X[:, 1]) / 2
    one, many = (fs.GaussianProcess(method="ml", n_starts=starts).fit(X, y) for starts in (1, 4))
    assert one.log_marginal_likelihood_["y"] > many.log_marginal_likelihood_["y"] - 0.1


@pytest.mark.parametrize("rows", [2, 3, 4])
def test_the_first_runs_leave_room_for_anything(rows):
    X = hypercube(rows, 3)
    mean, std = fs.GaussianProcess().fit(X, smooth(X) - 5).predict(hypercube(20, 3, 1), return_std=True)
    assert np.isfinite(mean).all()
    assert np.median(std) > 0.5 * smooth(X).std()
