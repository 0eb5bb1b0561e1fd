import itertools

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs
from fastsurrogate.optimize.advice import advise


@pytest.fixture(scope="module")
def model():
    X = pd.DataFrame(itertools.product([160, 180, 200], [0.1, 0.2, 0.3], [1, 5, 9]), columns=["T", "feed", "idle"])
    noise = np.random.default_rng(0).normal(size=(2, 27))
    gain = 60 - ((X["T"] - 183.3) / 6) ** 2 + 50 * X.feed + 0.1 * noise[0]
    return fs.GaussianProcess().fit(X, pd.DataFrame({"gain": gain, "wear": 21.7 * X.feed + 0.2 * noise[1]}))


@pytest.mark.parametrize("search", [fs.optimum, fs.sweep])
def test_a_pick_on_a_limit_is_rounded_and_has_a_safer_one(model, search):
    front = search(model, maximize="gain", limits="wear <= 5")
    advice = advise(front)
    (pick,), (safer,) = (table.to_dict("records") for table in (advice.table, advice.safer))
    assert (pick["T"], pick["feed"], pick["idle"]) == (round(pick["T"], 1), round(pick["feed"], 4), round(pick["idle"]))
    assert pick["wear"] <= 5
    assert pick["gain"] == pytest.approx(front.table.gain[0], abs=0.08)
    assert pick["p_limits"] < 0.6
    assert 0.95 <= safer["p_limits"] < 0.97
    assert advice.indifferent.loc["max gain"].to_dict() == {"T": False, "feed": False, "idle": True}
    for table in (advice.table, advice.safer):
        np.testing.assert_allclose(table[["gain", "wear"]], model.predict(table), rtol=1e-9)


def test_a_limit_too_narrow_to_be_safe(model):
    advice = advise(fs.sweep(model, points=21, maximize="gain", minimize="T", limits="4.9 <= wear <= 5.1"))
    assert (len(advice.safer), advice.unsafe) == (0, ["min T", "max gain", "knee"])


def test_rounding_keeps_a_total(mixture):
    front = fs.optimum(mixture(4), maximize="v", limits="u <= 0.3")
    recipe = advise(front).table.iloc[0][list("abcd")]
    assert recipe.sum() == pytest.approx(1, abs=1e-12)
    assert recipe.equals(recipe.round(4))


def test_best_measured_runs_are_means_of_their_repeats():
    X = pd.DataFrame({"temp": np.repeat([100, 120, 140, 160], 3)}, index=range(2, 14))
    y = pd.Series([30, 31, 29, 33, 49, 32, np.nan, 46, 44, 40, 41, 39], X.index, name="strength")
    measured = fs.sweep(fs.LSSVM(outliers="keep").fit(X, y), points=5, maximize="strength").measured
    assert measured.to_dict("index") == {9: {"temp": 140, "strength": 45, "repeats": 2}}


def test_a_discounted_reading_is_not_the_best_run():
    X = pd.DataFrame({"a": np.linspace(0, 1, 10).repeat(2)})
    y = (30 + 10 * X.a + np.random.default_rng(0).normal(0, 0.2, 20)).rename("y")
    y[3] *= 10
    with pytest.warns(fs.SurrogateWarning):
        model = fs.GaussianProcess().fit(X, y)
    assert fs.sweep(model, points=5, maximize="y").measured.index[0] > 16


def test_a_far_prediction_behind_a_formula_is_warned_of():
    line = fs.ResponseSurface(degree=1).fit(np.arange(5.0)[:, None], np.arange(5.0))
    with pytest.warns(fs.SurrogateWarning) as caught:
        fs.sweep(line, points=3, bounds={"x0": (0, 6)}, extrapolate=True, define={"q": "2*y"}, maximize="q")
    assert [one.message.notice.code for one in caught] == ["far-prediction", "extrapolation"]
