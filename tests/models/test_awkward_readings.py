"""Bounds, pass/fail readings and outliers in a Gaussian process."""

import itertools

import numpy as np
import pandas as pd
import pytest
from experiments import experiment
from scipy import stats

import fastsurrogate as fs
from fastsurrogate.models.gaussian_process.pseudo_readings import Bounds, matched

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")


def plane(X):
    return 40 + 6 * X["a"] - 4 * X["b"] + 3 * X["a"] * X["c"] - 2 * X["c"] ** 2


def factorial(seed=0, digits=1):
    X = pd.DataFrame(itertools.product([-1.0, 0, 1], repeat=3), columns=list("abc"), index=range(101, 128))
    return X, (plane(X) + np.random.default_rng(seed).normal(scale=0.6, size=27)).round(digits).rename("y")


def scattered(rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).uniform(-1, 1, (rows, 3)), columns=list("abc"))


def reloaded(model, tmp_path):
    model.save(tmp_path / "model")
    return fs.load(tmp_path / "model")


@pytest.mark.parametrize("side", [1.0, -1.0])
def test_a_pseudo_reading_has_the_effect_of_its_bound(side):
    mean, std = np.array([-9.0, -1, 0.3, 2, 5]), np.array([1.0, 2, 0.5, 1, 1.5])
    value, variance = matched(mean, std, Bounds(np.arange(5), np.full(5, 0.5), np.full(5, side)))
    edge = (0.5 - mean) / std
    cut = stats.truncnorm(*((edge, np.inf) if side > 0 else (-np.inf, edge)), mean, std)
    gain = std**2 / (std**2 + variance)
    np.testing.assert_allclose([mean + gain * (value - mean), std**2 * (1 - gain)], cut.stats(), 1e-6)


@pytest.mark.parametrize("method", ["bayes", "ml"])
@pytest.mark.parametrize("sign", [1, -1])
def test_bounds_are_not_taken_for_readings(method, sign):
    X, new = scattered(50), scattered(200, 1)
    y = sign * (plane(X) + np.random.default_rng(2).normal(scale=0.5, size=50))
    readings = [f"{'>' if sign > 0 else '<'}{sign * 42}" if sign * one > 42 else one for one in y]
    model, beyond = fs.GaussianProcess(method=method).fit(X, readings), new[plane(new) > 45]
    assert np.abs(sign * model.predict(beyond) - plane(beyond)).mean() < 1.5
    assert model.noise_std_["y"] == pytest.approx(0.5, rel=0.4)


def test_only_bounds_get_a_warning():
    model = fs.GaussianProcess().fit(scattered(8), [">5"] * 8)
    assert [notice.warns for notice in model.notices_ if notice.code == "only-bounds"] == [True]
    assert (model.predict(scattered(8)) > 5).all()


def test_pass_fail_gives_calibrated_chances():
    said, true = [], []
    for seed in range(8):
        X, new = scattered(60, seed), scattered(200, 99)
        passed = plane(X) + np.random.default_rng(seed).normal(scale=3, size=60) > 39
        said.append(fs.GaussianProcess().fit(X, passed.map({True: "pass", False: "fail"})).predict(new))
        true.append(stats.norm.cdf((plane(new) - 39) / 3))
    said, true = np.ravel(said), np.ravel(true)
    assert np.abs(said - true).mean() < 0.12
    for band in (said < 0.25, said > 0.75):
        assert said[band].mean() == pytest.approx(true[band].mean(), abs=0.04)


def test_passes_alone_make_a_pass_likely_but_not_certain():
    assert 0.85 < fs.GaussianProcess().fit(scattered(12), [True] * 12).predict(scattered(1, 1))[0] < 0.99


def test_update_takes_bounds_outcomes_and_gaps(tmp_path):
    X, y = factorial()
    model = fs.GaussianProcess().fit(X, pd.DataFrame({"y": y, "ok": y > 39, "gap": y}))
    point = pd.DataFrame({"a": [0.0] * 4, "b": 0.0, "c": 0.5})
    before = model.predict(point)[0]
    after = model.update(point, pd.DataFrame({"y": [">41"] * 4, "ok": False, "gap": np.nan})).predict(point)[0]
    assert after[0] > before[0] + 0.3
    assert after[1] < before[1] - 0.15
    assert after[2] == before[2]
    np.testing.assert_allclose(reloaded(model, tmp_path).predict(X, True), model.predict(X, True), atol=1e-7)


@pytest.mark.parametrize("digits", [1, 15])
@pytest.mark.parametrize("slips", [{103: 10}, {114: 0.1}, {101: 10, 120: 100}])
def test_slipped_decimal_points_are_named_and_not_followed(slips, digits):
    X, y = factorial(digits=digits)
    with pytest.warns(fs.SurrogateWarning, match=", ".join(map(str, slips))):
        model = fs.GaussianProcess().fit(X, y * pd.Series(slips).reindex(y.index, fill_value=1))
    assert model.outliers_[["row", "response"]].to_numpy().tolist() == [[row, "y"] for row in slips]
    np.testing.assert_allclose(model.outliers_["measured"], y[list(slips)] * list(slips.values()))
    np.testing.assert_allclose(model.outliers_["expected"], y[list(slips)], atol=2)
    without = fs.GaussianProcess().fit(X.drop(slips), y.drop(slips))
    np.testing.assert_allclose(model.predict(X, True), without.predict(X, True), rtol=1e-4)


@pytest.mark.parametrize(("noise", "digits"), [(0.2, 1), (0.01, 2)])
def test_a_slip_is_found_though_the_fit_could_bend_to_it_or_the_others_are_exact(noise, digits):
    X, y, _ = experiment(rows=20)
    y = (40 + 3 * X["x0"] + X["x1"] + np.random.default_rng(0).normal(0, noise, 20)).round(digits)
    y[6] *= 10
    for dropped in (2, 7, 18):
        assert fs.GaussianProcess().fit(X.drop(dropped), y.drop(dropped)).outliers_["row"].tolist() == [6]


def test_a_slip_is_found_where_a_rough_function_could_mimic_the_noise():
    x = np.linspace(0, 1, 20)
    y = 30 + 10 * x + np.random.default_rng(0).normal(0, 0.2, 20)
    y[3] *= 10
    assert fs.GaussianProcess().fit({"x": x}, y).outliers_["row"].tolist() == [3]


def test_two_runs_that_show_an_interaction_are_kept():
    X = np.array(list(itertools.product([0.0, 1], repeat=4)))
    y = 75 + 10 * X[:, 0] + 400 * X[:, :3].prod(axis=1) + np.random.default_rng(0).normal(0, 16, 16)
    assert (
        fs.GaussianProcess()
        .fit(np.c_[X, (X @ [[1, 0, 1], [1, 1, 0], [0, 1, 1], [1, 1, 1]]) % 2], y.round())
        .outliers_.empty
    )


def test_a_wrong_digit_among_repeats_is_found_and_saved(tmp_path):
    X, y = (pd.concat(pair, ignore_index=True) for pair in zip(factorial(0), factorial(1), strict=True))
    y[40] += 20
    model = fs.GaussianProcess().fit(X, y)
    loaded = reloaded(model, tmp_path)
    assert model.outliers_["row"].tolist() == [40]
    pd.testing.assert_frame_equal(loaded.outliers_, model.outliers_)
    assert loaded.notices_ == model.notices_
    np.testing.assert_allclose(loaded.predict(X, True), model.predict(X, True), atol=1e-7)


@pytest.mark.parametrize("settings", [{"outliers": "keep"}, {"method": "ml"}, {"noise_std": 0}])
def test_outliers_can_be_kept(settings):
    X, y = factorial()
    y[103] *= 10
    model = fs.GaussianProcess(**settings).fit(X, y)
    assert model.outliers_.empty
    assert list(model.outliers_) == ["row", "response", "measured", "expected"]


def test_long_tailed_noise_is_not_accused():
    X = factorial()[0]
    tables = [(plane(X) + 2 * np.random.default_rng(seed).standard_t(5, 27)).round(1) for seed in range(25)]
    assert sum(len(fs.GaussianProcess().fit(X, y).outliers_) for y in tables) <= 1


def test_a_sure_but_small_miss_is_not_accused():
    X, y = factorial()
    y = (plane(X) + (y - plane(X)) / 4).round(2)
    y[114] += 3
    assert fs.GaussianProcess().fit(X, y).outliers_.empty


def test_a_simulators_peak_is_kept_though_it_looks_like_a_slip():
    accused = 0
    for seed in range(12):
        X = scattered(20, seed)
        y = plane(X) + 3 * np.sin(2 * X["a"] + X["b"])
        y[7] *= 10
        accused += len(fs.GaussianProcess().fit(X, y).outliers_)
    assert accused <= 1


def test_rounding_between_a_simulators_repeats_is_not_noise():
    X = pd.concat([scattered(15)] * 2, ignore_index=True)
    X.loc[7] = 0.0
    y = plane(X) + np.random.default_rng(0).normal(scale=1e-4, size=30)
    y[7] += 60
    assert fs.GaussianProcess().fit(X, y).outliers_.empty


@pytest.mark.parametrize(("ripple", "digits"), [(0, 15), (0, 2), (0.5, 15)])
def test_a_simulators_peak_is_kept(ripple, digits):
    X = scattered(40)
    y = plane(X) + ripple * np.sin(90 * X["a"] + 70 * X["b"]) + 60 * np.exp(-300 * ((X - X.iloc[7]) ** 2).sum(axis=1))
    assert fs.GaussianProcess().fit(X, y.round(digits)).outliers_.empty
