"""Every transform, and one that the package has never heard of, works in every interface."""

import numba
import numpy as np
import pytest
import sympy
from families import each_family
from scipy import special, stats

import fastsurrogate as fs
from fastsurrogate._trees import apply, constant
from fastsurrogate.models.predictive import Predictive
from fastsurrogate.models.transforms import TRANSFORMS, Transform


def sinh_or_cosh(sign, z):
    return apply("multiply", constant(0.5), apply(sign, apply("exp", z), apply("exp", apply("negate", z))))


class Asinh(Transform):
    name, phrase = "asinh", "in inverse hyperbolic sines"

    def forward(self, y):
        return np.arcsinh(y)

    def inverse_formula(self, z):
        return sinh_or_cosh("subtract", z)

    def slope_formula(self, z):
        return sinh_or_cosh("add", z)


del TRANSFORMS["asinh"]
BY_HAND = {"log": (np.log, np.exp), "sqrt": (np.sqrt, np.square), "asinh": (np.arcsinh, np.sinh)}
BY_HAND["logit"] = lambda y: special.logit(y / 100), lambda z: 100 * special.expit(z)
RANDOM = np.random.default_rng(0)
X, QUERIES = RANDOM.random((30, 2)), 0.1 + 0.8 * RANDOM.random((20, 2))
Y = (2 + 3 * X[:, 0] + np.sin(3 * X[:, 1]) + 0.05 * RANDOM.normal(size=30)) ** 2


@pytest.fixture(params=BY_HAND)
def name(request, monkeypatch):
    monkeypatch.setitem(TRANSFORMS, "asinh", Asinh)
    return request.param


@numba.njit
def in_a_loop(predictor, x):
    return predictor.mean(x), predictor.gradient(x)


def differences(function, step=1e-5):
    return np.transpose([(function(QUERIES + h) - function(QUERIES - h)) / (2 * step) for h in step * np.eye(2)])


def test_intervals_and_slopes_are_those_of_the_modelled_scale(name):
    forward, inverse = BY_HAND[name]
    model, plain = fs.GaussianProcess(transform=name).fit(X, Y), fs.GaussianProcess(transform=None).fit(X, forward(Y))
    np.testing.assert_allclose(model.predict(QUERIES), inverse(plain.predict(QUERIES)))
    np.testing.assert_allclose(model.predict_interval(QUERIES), inverse(plain.predict_interval(QUERIES)))
    draws = [one.sample(QUERIES, 2, random_state=0) for one in (model, plain)]
    np.testing.assert_allclose(draws[0], inverse(draws[1]))
    by_hand = differences(lambda points: model.predict(points, return_std=True)[1])
    np.testing.assert_allclose(model.std_gradient(QUERIES), by_hand, atol=1e-4)
    assert model.predictor().std(QUERIES[0]) == pytest.approx(model.predict(QUERIES, return_std=True)[1][0])
    front = fs.sweep(model, points=15, maximize="y", limits="y <= 25", confidence=0.975)
    assert 20 < model.predict_interval(front.table)[1].item() <= 25


@each_family
def test_every_interface_undoes_the_transform(model, name, tmp_path):
    model = model.clone().set_params(transform=name).fit(X, Y)
    expected, slopes = model.predict(QUERIES), model.gradient(QUERIES)
    assert model.score(X, Y) > 0.95
    np.testing.assert_allclose(slopes, differences(model.predict), atol=1e-4)
    np.testing.assert_allclose(np.hstack(in_a_loop(model.predictor(), QUERIES[0])), [expected[0], *slopes[0]])

    grid = fs.Grid.over(model, 9)
    np.testing.assert_allclose(model.predict_grid(grid).ravel(), model.predict(grid.table()))
    front = fs.sweep(model, grid, maximize="y", extrapolate=True)
    assert front.table["y"].item() == pytest.approx(model.predict_grid(grid).max())

    model.save(tmp_path / "model.fsm")
    loaded = fs.load(tmp_path / "model.fsm")
    assert loaded.transforms_ == {"y": name}
    np.testing.assert_array_equal(loaded.predict(QUERIES), expected)

    exec(model.export("python"), exported := {})
    np.testing.assert_allclose([exported["y"](*point) for point in QUERIES], expected)
    if hasattr(model, "formula"):
        np.testing.assert_allclose(sympy.lambdify(sympy.symbols("x0 x1"), model.formula().doit())(*QUERIES.T), expected)


def test_a_predictive_agrees_with_itself(name):
    predictive = Predictive(TRANSFORMS[name].over(Y, 0, 100), np.array([2.0]), np.array([0.3]))
    low, high = predictive.quantile(0.1).item(), predictive.quantile(0.7).item()
    assert low == pytest.approx(BY_HAND[name][1](stats.norm.ppf(0.1, 2.0, 0.3)))
    assert predictive.probability(low, high).item() == pytest.approx(0.6)
    assert predictive.probability(high=high).item() == pytest.approx(0.7)
    assert predictive.probability(low=low).item() == pytest.approx(0.9)
    assert np.mean(predictive.draws(20_000, np.random.default_rng(0)) < high) == pytest.approx(0.7, abs=0.01)
