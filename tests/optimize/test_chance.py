"""Probabilities and means over scatter, against plain Monte Carlo."""

import itertools

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs

DRAWS = 20_000


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(0)
    X = pd.DataFrame(itertools.product(np.linspace(0, 1, 21), [0, 0.5, 1]), columns=["a", "b"])
    peaks = np.exp(-(((X.a - 0.2) / 0.07) ** 2)) + 0.8 * np.exp(-(((X.a - 0.7) / 0.25) ** 2))
    Y = pd.DataFrame({"u": 2 + X.a + X.b, "v": 3 - X.b**2, "peaks": peaks}) + random.normal(size=(63, 3)) * [
        0.1,
        0.1,
        0.01,
    ]
    return fs.GaussianProcess(transform=None).fit(X, Y)


def parts(model, row, tolerance=None):
    random = np.random.default_rng(1)
    table = pd.DataFrame({name: random.normal(row[name], (tolerance or {}).get(name, 0), DRAWS) for name in "ab"})
    table[model.responses_] = random.normal(*model.predict(table, return_std=True))
    return table


@pytest.mark.parametrize("tolerance", [None, {"a": 0.05, "b": 0.1}])
@pytest.mark.parametrize("limits", [["2.9 <= u <= 3.2", "v >= 2.6"], ["u / v <= 1.1"], ["u <= 3", "u + v >= 5.6"]])
def test_p_limits_is_the_share_of_parts_that_pass(model, limits, tolerance):
    for _, row in fs.sweep(model, points=9, maximize=["a", "b"], limits=limits, tolerance=tolerance).picks.iterrows():
        assert row.p_limits == pytest.approx(parts(model, row, tolerance).eval(" and ".join(limits)).mean(), abs=0.025)


@pytest.mark.parametrize("tolerance", [None, {"a": 0.1}])
@pytest.mark.parametrize("formula", ["u", "u / v + 1.8", "abs(u - 3) + 2.7"])
def test_confidence_covers_formulas_and_scatter(model, formula, tolerance):
    goals = {"maximize": "a", "define": {"r": formula}, "limits": "r <= 3", "confidence": 0.95, "tolerance": tolerance}
    goals["bounds"] = {"b": 0.5}
    if tolerance and "abs" in formula:
        goals["tolerance"] = tolerance = {"a": 0.03}
    for search in (fs.optimum, lambda *given, **goals: fs.sweep(*given, points=501, **goals)):
        row = search(model, **goals).table.iloc[0]
        assert 0.95 <= row.p_limits <= 0.96
        assert (parts(model, row, tolerance).eval(formula) <= 3).mean() == pytest.approx(0.95, abs=0.012)


def test_a_very_high_confidence_on_a_formula(model):
    goals = {"maximize": "a", "bounds": {"b": 0.5}, "define": {"r": "u"}, "confidence": 0.9999}
    direct, defined = (fs.optimum(model, limits=f"{name} <= 3.4", **goals).table.a[0] for name in "ur")
    assert defined == pytest.approx(direct, abs=1e-3)
    with pytest.raises(ValueError, match=r"at most 0\.9999"):
        fs.optimum(model, limits="r <= 3.4", **goals | {"confidence": 0.99999})


def test_scatter_moves_the_pick_to_the_broad_peak(model):
    assert fs.optimum(model, maximize="peaks").table.a[0] == pytest.approx(0.2, abs=0.02)
    front = fs.sweep(model, points=41, maximize="peaks", tolerance={"a": 0.08})
    row = front.table.iloc[0]
    made = parts(model, row, {"a": 0.08})
    assert row.a == pytest.approx(0.7, abs=0.03)
    assert (row.peaks, row.u_std) == pytest.approx((made.peaks.mean(), made.u.std()), abs=0.005)
    np.testing.assert_allclose(
        np.ravel(front.problem.intervals(front.table)["u"]), made.u.quantile([0.025, 0.975]), atol=0.02
    )


def test_a_target_under_scatter_is_the_mean_distance(model):
    front = fs.optimum(model, bounds={"a": (0.4, 0.6)}, target={"u": 3}, tolerance={"a": 0.1})
    assert list(front.picks.index) == ["target u", "knee"]
    assert front.table["|u - 3|"][0] == pytest.approx(0.1 * np.sqrt(2 / np.pi), rel=0.15)


def test_limits_alone_give_the_likeliest_setting(model):
    front = fs.sweep(model, points=15, limits=["2.9 <= u <= 3.2", "v >= 2.8"])
    table = fs.Grid.over(model, 15).table()
    assert front.picks.index[0] == "most likely"
    assert front.table.p_limits[0] == pytest.approx(front.problem.p_limits(table.to_numpy().T.copy()).max())
    assert len(front.measured) > 1
    # Where the probability is 1 to the last digit, the margin still tells settings apart.
    assert fs.sweep(model, points=15, limits="u <= 9").table[["a", "b"]].max(axis=None) < 0.3


def test_with_no_uncertainty_limits_alone_give_the_widest_margin():
    X = pd.DataFrame({"a": np.linspace(0, 1, 9)})
    front = fs.sweep(fs.LSSVM(transform=None).fit(X, X.a.rename("u")), points=11, limits="0.2 <= u <= 0.6")
    assert (front.table.a[0], front.p_limits_column) == (pytest.approx(0.4), None)
