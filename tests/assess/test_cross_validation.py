import numpy as np
import pandas as pd
import pytest
from experiments import experiment
from families import FAMILIES, each_family
from scipy import stats
from sklearn import metrics

import fastsurrogate as fs
from fastsurrogate.assess import cross_validation


@each_family
def test_matches_refitting_by_hand(model):
    X, y, _ = experiment(rows=12, repeats=3)
    X.index = y.index = X.index + 100
    validation, runs = fs.cross_validate(model, X, y), np.r_[:12, :3]
    for held in (runs == run for run in range(12)):
        expected = model.clone().fit(X[~held], y[~held]).predict(X[held])
        np.testing.assert_allclose(validation.predictions["y"][held], expected)
    assert validation.predictions.index.equals(X.index)
    assert (validation.std is None) == isinstance(model, fs.LSSVM | fs.MGGP)
    assert not hasattr(model, "responses_")


def test_repeats_do_not_leak_unless_asked():
    X = np.repeat(np.random.default_rng(0).random((20, 3)), 3, axis=0)
    y = np.repeat(np.random.default_rng(1).normal(size=20), 3)
    honest, leaky = (fs.cross_validate(fs.GaussianProcess(), X, y, groups=groups) for groups in (None, "rows"))
    assert honest.metrics["r2"]["y"] < 0.1 < 0.9 < leaky.metrics["r2"]["y"]
    assert (honest.uninformative, leaky.uninformative) == (["y"], [])
    assert "no better than the mean" in honest.verdicts["y"]


def test_a_runs_own_response_never_reaches_its_prediction(edm):
    X, y = edm[0], edm[1]["Ra"]
    spoilt = y.mask(y.index == 3, 1e4)
    for model in (fs.GaussianProcess(), fs.GaussianProcess(outliers="keep")):
        plain, other = (fs.cross_validate(model, X, values) for values in (y, spoilt))
        assert plain.predictions["Ra"][3] == other.predictions["Ra"][3]
    assert np.isfinite(other.log_metrics.to_numpy()).all()
    assert len(other.log_metrics) == 1


def test_copies_stay_with_their_run_after_an_update_or_a_lost_index():
    table = fs.augment(fs.datasets.turning()[["texture", "speed", "feed", "depth", "Rz"]])
    X, y = table.drop(columns="Rz"), table["Rz"]
    assert fs.GaussianProcess().fit(X[:27], y[:27]).update(X[27:], y[27:])._training.run_count == 27
    groups, X, y = X.index.to_numpy(), X.reset_index(drop=True), y.reset_index(drop=True)
    model = fs.LSSVM(gamma=23, sigma2=0.3).fit(X, y, groups)
    assert fs.cross_validate(model, X, y).metrics["r2"]["Rz"] < 0.3


@each_family
def test_a_level_that_only_one_run_has(model):
    X, y, _ = experiment()
    X.loc[0, "tool"] = "rare"
    assert np.abs(fs.cross_validate(model, X, y, folds=4).predictions["y"]).max() < 3 * np.ptp(y)


def test_default_folds_and_their_independence_of_row_order(monkeypatch):
    X, y, _ = experiment(rows=60)
    model = fs.ResponseSurface()
    assert "one run at a time" in fs.cross_validate(model, X[:50], y[:50]).method
    forward, backward = fs.cross_validate(model, X, y), fs.cross_validate(model, X.iloc[::-1, ::-1], y[::-1])
    assert "10 folds" in forward.method
    np.testing.assert_allclose(forward.predictions, backward.predictions.sort_index())
    monkeypatch.setattr(cross_validation, "_MOST_CROSS_VALIDATED", 55)
    split = fs.cross_validate(model, X, y)
    assert "one held-out split" in split.method
    assert split.measured["y"].equals(y[split.measured.index])
    assert len(split.measured) == 12


def test_metrics_and_tests_match_other_libraries(edm, edm_ml):
    validation = fs.cross_validate(edm_ml)
    y, predicted, std = edm[1]["Ra"], validation.predictions["Ra"], validation.std["Ra"]
    mse, mae = metrics.mean_squared_error(y, predicted), metrics.mean_absolute_error(y, predicted)
    mape = metrics.mean_absolute_percentage_error(y, predicted)
    expected = {"rmse": mse**0.5, "mae": mae, "mse": mse, "sse": 18 * mse, "r2": metrics.r2_score(y, predicted)}
    expected |= {"mape": 100 * mape, "accuracy": 1 - mape, "rmse_pct": 100 * mse**0.5 / 5.5, "mae_pct": 100 * mae / 5.5}
    expected["coverage"] = np.mean(abs(y - predicted) < 1.96 * std)
    assert validation.metrics.loc["Ra"].to_dict() == pytest.approx(expected)
    (t, t_p), f = stats.ttest_rel(y, predicted), max(y.var() / predicted.var(), predicted.var() / y.var())
    tests = {"t": t, "t_p": t_p, "f": f, "f_p": stats.f.sf(f, 17, 17), "pearson": y.corr(predicted)}
    assert validation.tests.loc["Ra"].to_dict() == pytest.approx(tests)


def test_evaluate_scores_the_given_rows(edm, edm_ml):
    X, Y = (part[5:9] for part in edm)
    validation = fs.evaluate(edm_ml, X, Y[["OC", "Ra", "MRR"]])
    np.testing.assert_array_equal([validation.predictions, validation.std], edm_ml.predict(X, return_std=True))
    assert validation.measured.equals(Y)
    assert not validation.refitted


def test_compare_uses_the_same_folds_as_cross_validate():
    X, y, _ = experiment(rows=16)
    Y = pd.DataFrame({"y": y, "a": y**2})
    table = fs.compare(X, Y, FAMILIES, folds=4)
    assert table.index.tolist() == [(response, name) for response in Y for name in FAMILIES]
    assert table.loc[("a", "lssvm"), "rmse"] == fs.cross_validate(fs.LSSVM(), X, Y, folds=4).metrics["rmse"]["a"]
    assert fs.compare(X, y, folds=2).loc["y"].index.tolist() == ["GaussianProcess", "LSSVM", "MGGP", "ResponseSurface"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"folds": 1}, "folds"), ({"folds": 21}, "folds"), ({"groups": [0] * 20}, "1 runs"), ({"groups": [0]}, "groups")],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        fs.cross_validate(fs.GaussianProcess(), *experiment()[:2], **arguments)
