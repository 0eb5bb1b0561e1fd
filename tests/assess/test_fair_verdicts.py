"""Validation of tables with gaps, bounds, outcomes, outliers, and a centre that alone shows curvature."""

import itertools

import numpy as np
import pandas as pd
import pytest
from experiments import experiment

import fastsurrogate as fs

X, Y, _ = experiment(rows=20)


def codes(validation):
    return [notice.code for notice in validation.notices]


@pytest.mark.parametrize("folds", [None, 4])
def test_a_run_with_no_reading_changes_nothing(folds):
    gappy = fs.cross_validate(fs.ResponseSurface(), X, Y.mask(Y.index % 7 == 0), folds)
    whole = fs.cross_validate(fs.ResponseSurface(), X[X.index % 7 > 0], Y[Y.index % 7 > 0], folds)
    pd.testing.assert_frame_equal(gappy.metrics, whole.metrics)
    pd.testing.assert_frame_equal(gappy.tests, whole.tests)
    assert (gappy.counts["y"], len(gappy.predictions.dropna())) == (17, 20)


def test_each_response_is_scored_on_its_own_rows():
    model = fs.LSSVM(gamma=50, sigma2=2)
    both = pd.DataFrame({"u": Y.mask(Y.index < 4), "v": Y})
    for judge in (lambda X, y: fs.cross_validate(model, X, y), lambda X, y: model.fit(X, y).loo()):
        np.testing.assert_allclose(judge(X, both).metrics.loc["u"], judge(X[4:], Y[4:]).metrics.loc["y"])


def test_a_prediction_beyond_a_bound_is_right():
    line = fs.ResponseSurface(degree=1).fit({"x": [1, 2, 3, 4]}, [1.01, 1.99, 2.99, 4.01])
    validation = fs.evaluate(line, {"x": [1, 2, 3, 4]}, ["<3", ">1", ">5", 4])
    assert validation.censoring["y"].tolist() == [-1, 1, 1, 0]
    assert validation.metrics.loc["y", ["mae", "coverage"]].tolist() == pytest.approx([0.5, 0.75])


def test_outcomes_are_scored_as_probabilities():
    passed = Y.median() < Y
    validation = fs.cross_validate(fs.GaussianProcess(), X, passed.map({True: "pass", False: "fail"}), folds=5)
    chances = validation.predictions["y"]
    expected = [((chances - passed) ** 2).mean(), ((chances > 0.5) == passed).mean(), 0.5]
    assert validation.pass_fail_metrics.loc["y"].tolist() == pytest.approx(expected)
    assert np.isnan(validation.metrics["coverage"]["y"])
    assert f"right in {expected[1]:.0%}" in validation.verdicts["y"]
    assert fs.compare(X, passed, folds=2).index.tolist() == [("y", "GaussianProcess")]


@pytest.mark.parametrize("fitted", [True, False])
def test_accuracy_is_given_with_and_without_an_outlier(fitted):
    y = (40 + 3 * X["x0"] + X["x1"] + np.random.default_rng(0).normal(0, 0.2, 20)).round(1).rename("y")
    y[6] *= 10
    validation = fs.cross_validate(fs.GaussianProcess().fit(X, y) if fitted else fs.GaussianProcess(), X, y)
    assert validation.discounted.index[validation.discounted["y"]].tolist() == [6]
    assert validation.metrics["r2"]["y"] < 0.1 < 0.9 < validation.metrics_without_outliers["r2"]["y"]
    assert "predicted well" in validation.verdicts["y"]
    assert "without row 6" in validation.verdicts["y"]


COMPOSITE = np.vstack(
    [list(itertools.product([-1, 1], repeat=3)), *(k * np.eye(3) for k in (-1.7, 1.7)), np.zeros((5, 3))]
)


def test_the_only_view_of_curvature_does_not_condemn_a_model():
    y = 90 + COMPOSITE @ [4, 2, 1] - 8 * (COMPOSITE**2).sum(axis=1) + np.random.default_rng(0).normal(0, 0.5, 19)
    validation = fs.cross_validate(fs.GaussianProcess(), COMPOSITE, y)
    assert validation.scored["y"].tolist() == [True] * 14 + [False] * 5
    assert validation.predictions["y"][14:].max() < 80
    assert validation.metrics["r2"]["y"] > 0.4
    assert "unchecked-curvature" in codes(validation)
    flat = fs.cross_validate(fs.GaussianProcess(), COMPOSITE, y + 8 * (COMPOSITE**2).sum(axis=1))
    assert flat.scored["y"].all()


def test_noise_with_identical_repeats_is_still_found_out():
    scores = []
    for seed in range(12):
        y = np.random.default_rng(seed).normal(size=15)[[*range(15), *[14] * 4]]
        scores.append(fs.cross_validate(fs.LSSVM(gamma=10, sigma2=2), COMPOSITE, y).metrics["r2"]["y"])
    assert np.median(scores) < 0
    assert max(scores) < 0.5


def test_doubts_are_warnings_and_stay_on_the_result(edm):
    with pytest.warns(fs.SurrogateWarning, match="no better than the mean"):
        useless = fs.cross_validate(fs.LSSVM(gamma=10, sigma2=2), X, np.random.default_rng(0).normal(size=20))
    with pytest.warns(fs.SurrogateWarning, match="Ra held only"):
        narrow = fs.cross_validate(fs.GaussianProcess(method="ml"), edm[0], edm[1]["Ra"])
    assert (codes(useless), codes(narrow)) == (["uninformative"], ["narrow-intervals"])
    assert codes(fs.cross_validate(fs.GaussianProcess(), *edm)) == []
