"""Predictions and intervals stay within what a response can be."""

import itertools

import numpy as np
import pandas as pd
import pytest
import sympy
from families import each_family
from hypothesis import given
from hypothesis import strategies as st

import fastsurrogate as fs
from fastsurrogate.models.scales.ranges import assumed_range
from fastsurrogate.models.transforms import TRANSFORMS, Bounded

X = pd.DataFrame(itertools.product([1.0, 2, 3, 4], [1.0, 2, 3, 4]), columns=["a", "b"])
BOX = pd.DataFrame(itertools.product(np.linspace(1, 4, 13), repeat=2), columns=["a", "b"])
RAMP = (22 * (X["a"] + X["b"]) - 45 + np.random.default_rng(0).normal(size=16)).clip(0, 100)
INF = np.inf


@each_family
def test_a_plateau_stays_possible_and_keeps_its_order(model, tmp_path):
    fitted = model.clone().fit(X, RAMP.mask(X.index == 15, 103).rename("yield"))
    assert fitted.ranges_ == {"yield": (0, 100)}
    assert "yield is from 0 to 100" in {one.code: one.text for one in fitted.notices_}["assumed-range"]
    predicted, modelled = fitted.predict(BOX), fitted.predict(BOX, transformed=True)
    assert 0 <= predicted.min() < 5
    assert 98 < predicted.max() <= 100
    assert len(np.unique(predicted)) == len(np.unique(modelled))
    assert (np.diff(predicted[np.argsort(modelled)]) >= 0).all()
    fitted.save(tmp_path / "model.fsm")
    np.testing.assert_array_equal(fs.load(tmp_path / "model.fsm").predict(BOX), predicted)
    exec(fitted.export("python"), exported := {})
    function = next(value for name, value in exported.items() if name.startswith("yield"))
    for one_point in (lambda x: function(*x), fitted.predictor().mean):
        np.testing.assert_allclose(list(map(one_point, BOX.to_numpy().copy())), predicted, atol=1e-6)


@pytest.mark.parametrize("family", [fs.GaussianProcess, fs.ResponseSurface])
def test_an_interval_holds_a_reading_at_the_very_end_and_the_spread_does_not_vanish(family):
    settings = {"transform": None, "response_range": (0, 100)}
    held, free = family(**settings).fit(X, RAMP), family(transform=None).fit(X, RAMP)
    assert free.ranges_ == {"y": (None, None)}
    (lower, upper), (mean, std) = held.predict_interval(BOX), held.predict(BOX, return_std=True)
    assert (lower.min(), upper.max()) == (0, 100)
    assert ((lower <= mean) & (mean <= upper)).all()
    np.testing.assert_array_equal(std, free.predict(BOX, return_std=True)[1])
    inside = (mean > 1) & (mean < 99)
    np.testing.assert_array_equal(mean[inside], free.predict(BOX)[inside])
    assert free.predict(BOX).max() > 100


def test_a_count_near_zero_keeps_a_standard_deviation():
    model = fs.GaussianProcess(transform="sqrt").fit(X, (100 - RAMP) // 10)
    mean, std = model.predict({"a": 4, "b": 3.6}, return_std=True)
    assert 0 <= mean < 0.1
    assert std > 0.05


@given(
    st.sampled_from([None, "sqrt", "log", "logit"]),
    st.sampled_from([(0, 100), (2, 50), (1, 1000)]),
    st.integers(0, 1000),
)
def test_every_form_of_a_held_transform_agrees(name, ends, seed):
    random = np.random.default_rng(seed)
    y = np.append(random.uniform(*ends, 5), 1.02 * ends[1])
    transform = Bounded.around(TRANSFORMS[name].over(y, *ends), y, *ends)
    edges = [edge for edge in transform.edges if np.isfinite(edge)]
    near = [edge + transform.placed(y).std() * random.normal(size=20) * scale for edge in edges for scale in (1, 0.01)]
    z = np.sort(np.concatenate([transform.placed(y), *near]))
    values = transform.inverse(z)
    assert ends[0] < values.min() < values.max() < ends[1]
    assert (np.diff(values) > 0).all()
    np.testing.assert_allclose(transform.inverse_tree.evaluate(z[None]), values, rtol=1e-12)
    np.testing.assert_allclose(transform.inverse_tree.gradient(z[None])[0], transform.slope(z), rtol=1e-8)
    np.testing.assert_allclose(transform.forward(values), z, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("Ra", [0.0, 2, 5], (0, INF)),
        ("offset", [-0.1, 2, 5], (-INF, INF)),
        ("moisture %", [0.2, 0.5, 0.9], (0, 100)),
        ("totalYield", [0.2, 0.5, 0.9], (0, 1)),
        ("recovery", [-0.5, 60, 90, 103], (0, 100)),
        ("elongation %", [50, 90, 240], (0, INF)),
        ("change %", [-30, 2, 40], (-INF, INF)),
        ("assay %", [99, 101, 102, 103], (0, INF)),
        ("yield strength", [40, 60, 80], (0, INF)),
        ("yield (t/ha)", [4, 6, 8], (0, INF)),
        ("y", [20, 70, 98, 99.5], (0, 100)),
        ("y", [0.2, 0.7, 0.98, 0.995], (0, 1)),
        ("y", [0.4, 1, 50, 98], (0, 100)),
        ("y", [10, 60, 99, 99.6, 100.2, 101], (0, 100)),
        ("y", [20, 50, 70, 98], (0, INF)),
        ("y", [90, 99, 99.6, 100.2, 101], (0, INF)),
    ],
)
def test_what_is_assumed(name, values, expected):
    assert assumed_range(name, np.array(values, dtype=float)) == expected


def test_a_given_range_is_kept_and_saved(tmp_path):
    Y = pd.DataFrame({"u": RAMP - 20, "v": RAMP / 7})
    model = fs.LSSVM(response_range={"u": (-np.inf, 80)}).fit(X, Y)
    assert model.ranges_ == {"u": (None, 80), "v": (0, None)}
    assert model._lifted({"u": (90, INF)}) is model
    model.save(tmp_path / "model.fsm")
    assert fs.load(tmp_path / "model.fsm").ranges_ == model.ranges_


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"response_range": (0, 1)}, "measured from 0 to 100"),
        ({"response_range": (5, 5)}, "must rise"),
        ({"response_range": "percent"}, "low, high"),
        ({"response_range": {"z": (0, 1)}}, "'z'"),
        ({"response_range": (0, None), "transform": "logit"}, "both of its ends"),
    ],
)
def test_a_bad_range_is_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        fs.ResponseSurface(**settings).fit(X, RAMP)


@pytest.mark.parametrize("wanted", [(-INF, 0), (-5, INF), (-1, -1)])
@pytest.mark.parametrize("y", [X["a"] + X["b"] - 1.9, 10 ** (X["a"] + 0.2 * X["b"]) * (1 + RAMP % 1 / 5)])
def test_a_goal_beyond_an_assumed_range_lifts_it(y, wanted):
    model = fs.ResponseSurface(degree=1).fit(X, y.rename("g"))
    assert model._lifted({"g": (0, 3)}) is model
    lifted, free = model._lifted({"g": wanted}), fs.ResponseSurface(degree=1, transform=None).fit(X, y)
    assert (model.ranges_, lifted.ranges_) == ({"g": (0, None)}, {"g": (None, None)})
    assert lifted.notices_[-1].code == "range-lifted"
    assert lifted.predict([0.8, 0.8]) == free.predict([0.8, 0.8]) < 0 < model.predict([0.8, 0.8])


def test_a_new_reading_beyond_an_assumed_range_ends_it():
    model = fs.GaussianProcess().fit(X, X["a"] + X["b"] - 1.9).update([[0.5, 0.5]], [-0.9])
    assert model.predict([0.5, 0.5]) == pytest.approx(-0.9, abs=0.05)


def test_a_formula_shows_its_range_only_where_that_acts():
    assert not fs.ResponseSurface().fit(X, (X["a"] - 1) * X["b"]).formula().has(sympy.Max)
    model = fs.ResponseSurface(degree=1).fit(X, RAMP)
    function = sympy.lambdify(sympy.symbols("a b"), model.formula().doit())
    np.testing.assert_allclose(function(BOX["a"], BOX["b"]), model.predict(BOX))
