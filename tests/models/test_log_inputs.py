import itertools

import numpy as np
import pandas as pd
import pytest
import sympy
from families import each_family

import fastsurrogate as fs


def doses(levels, response=lambda dose: 50 + 9 * np.log10(dose + 1e-4)):
    X = pd.DataFrame(itertools.product(levels, [20.0, 30, 40]), columns=["dose", "T"])
    return X, response(X["dose"]) + 0.2 * X["T"] + np.random.default_rng(0).normal(0, 0.3, len(X))


DECADES = [0.001, 0.01, 0.1, 1, 10]
BETWEEN = pd.DataFrame({"dose": [0.003, 0.03, 3], "T": 25.0})


@each_family
@pytest.mark.parametrize("control", [[], [0]])
def test_an_input_that_spans_decades_is_modelled_in_logs(model, control, tmp_path):
    fitted = model.clone().fit(*doses(control + DECADES))
    assert fitted.log_inputs_ == ["dose"]
    predicted = fitted.predict(BETWEEN)
    np.testing.assert_allclose(predicted, 55 + 9 * np.log10(BETWEEN["dose"]), atol=1)
    nudged = fitted.predict(BETWEEN * [1.0001, 1])
    np.testing.assert_allclose(fitted.gradient(BETWEEN)[:, 0], (nudged - predicted) / BETWEEN["dose"] * 1e4, rtol=1e-2)
    fitted.save(tmp_path / "model.fsm")
    np.testing.assert_array_equal(fs.load(tmp_path / "model.fsm").predict(BETWEEN), predicted)
    if hasattr(fitted, "formula"):
        function = sympy.lambdify(sympy.symbols("dose T"), fitted.formula().doit())
        np.testing.assert_allclose(function(BETWEEN["dose"], BETWEEN["T"]), predicted)


def test_the_readings_overrule_the_spacing():
    assert fs.GaussianProcess().fit(*doses([0.1, 0.3, 1, 3, 10], lambda dose: 5 * dose)).log_inputs_ == []


def test_an_evenly_sampled_input_stays_as_it_is():
    for seed in range(20):
        X = np.random.default_rng(seed).random((20, 3))
        assert fs.ResponseSurface().fit(X, X @ [1, 2, 3]).log_inputs_ == []


@pytest.mark.parametrize(
    ("choice", "expected"), [(None, []), ("T", ["T"]), ({"T": True}, ["dose", "T"]), ({"dose": False}, [])]
)
def test_the_user_may_choose(choice, expected):
    assert fs.LSSVM(log_inputs=choice).fit(*doses(DECADES)).log_inputs_ == expected


def test_plain_maximum_likelihood_assumes_nothing():
    model = fs.GaussianProcess(method="ml").fit(*doses(DECADES))
    assert (model.log_inputs_, model.ranges_) == ([], {"y": (None, None)})


def test_a_warning_goes_by_ratios():
    model = fs.LSSVM().fit(*doses(DECADES))
    with pytest.warns(fs.SurrogateWarning, match="dose well outside"):
        assert np.isfinite(model.predict([0.0, 30]))


@pytest.mark.parametrize(("choice", "cause"), [("T", "'T' cannot"), (["z"], "'z' is not an input")])
def test_a_bad_choice_is_named(choice, cause):
    X, y = doses(DECADES)
    with pytest.raises(ValueError, match=cause):
        fs.LSSVM(log_inputs=choice).fit(X - [0, 30], y)


@pytest.mark.parametrize("rows", [25, 6000])
def test_a_power_law_is_found_on_both_sides_whatever_the_order_of_rows(rows):
    random = np.random.default_rng(0)
    X = np.column_stack([10 ** random.uniform(0, 3, rows), random.uniform(1, 2, rows)])
    y = X[:, 0] ** 0.8 * np.exp(X[:, 1] + 0.05 * random.normal(size=rows))
    for order in (slice(None), slice(None, None, -1)):
        model = fs.ResponseSurface(degree=1).fit(X[order], y[order])
        assert (model.log_inputs_, model.transforms_) == (["x0"], {"y": "log"})
