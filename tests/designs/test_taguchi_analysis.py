import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastsurrogate as fs

RUNS = fs.datasets.turning()
X, READINGS = RUNS[["texture", "speed", "feed", "depth"]], RUNS[["Rz1", "Rz2", "Rz3"]]
L9 = fs.taguchi.design(dict.fromkeys("ABCD", (1, 2, 3)))


def test_the_turning_study_response_table():
    analysis = fs.taguchi.analyze(X, RUNS["Rz"])
    published = [[-16.58, -16.17, -16.65], [-16.11, -16.57, -16.71], [-14.19, -16.79, -18.41], [-14.89, -15.62, -18.89]]
    assert_allclose(analysis.signal_to_noise, np.ravel(published), atol=0.006)
    assert_allclose(analysis.response_table().iloc[:, :3], published, atol=0.006)
    assert_allclose(analysis.delta, [0.48, 0.60, 4.23, 4.00], atol=0.006)
    assert analysis.rank.to_dict() == {"texture": 4, "speed": 3, "feed": 1, "depth": 2}
    assert analysis.best == {"texture": "Groove", "speed": 75, "feed": 0.06, "depth": 0.4}
    assert [notice.code for notice in analysis.notices] == ["aliased-effects"]
    assert "texture = Groove" in repr(analysis)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_turning_study_from_three_readings():
    analysis = fs.taguchi.analyze(X, READINGS)
    assert_allclose(analysis.signal_to_noise["feed"], [-14.256, -16.813, -18.472], atol=6e-4)
    assert analysis.means["texture", "Wave"] == pytest.approx(READINGS[X["texture"] == "Wave"].mean(axis=None))


@pytest.mark.parametrize(
    ("goal", "loss"),
    [
        ("smaller", (READINGS**2).mean(axis=1)),
        ("larger", (READINGS**-2).mean(axis=1)),
        ("nominal", READINGS.var(axis=1) / READINGS.mean(axis=1) ** 2),
        ("variance", READINGS.var(axis=1)),
    ],
)
def test_the_four_ratios(goal, loss):
    analysis, ratios = fs.taguchi.analyze(X, READINGS, goal), -10 * np.log10(loss)
    assert_allclose(analysis.runs["signal_to_noise"], ratios)
    best = [ratios.groupby(X[name]).mean().max() for name in X]
    assert analysis.predicted == pytest.approx(sum(best) - 3 * ratios.mean())


def test_readings_in_repeated_rows_give_the_spread():
    long = RUNS.melt(list(X), list(READINGS))
    by_rows, by_columns = (
        fs.taguchi.analyze(long[list(X)], long["value"], "nominal"),
        fs.taguchi.analyze(X, READINGS, "nominal"),
    )
    pd.testing.assert_frame_equal(by_rows.anova, by_columns.anova)


@pytest.mark.parametrize("lost", [[], [0, 4, 5, 22]])
def test_anova_and_prediction_agree_with_statsmodels(lost):
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    analysis = fs.taguchi.analyze(X.drop(lost), READINGS.drop(lost))
    for column, anova, predicted in [
        ("signal_to_noise", analysis.anova, analysis.predicted),
        ("mean", analysis.anova_of_means, analysis.predicted_mean),
    ]:
        fit = ols(f"{column} ~ C(texture) + C(speed) + C(feed) + C(depth)", analysis.runs.join(X)).fit()
        expected = anova_lm(fit, typ=2)
        assert_allclose(anova[["sum_sq", "df", "F", "p"]], expected)
        assert_allclose(anova["contribution"], 100 * expected["sum_sq"] / fit.centered_tss)
        assert predicted == pytest.approx(fit.predict(pd.DataFrame([analysis.best]))[0])
    assert any("unbalanced" in note for note in analysis.notes) == bool(lost)


def test_an_unbalanced_design_does_not_mislead_the_best_level():
    table = pd.DataFrame({"a": [0, 0, 0, 0, 1, 1, 1, 1], "b": [0, 0, 0, 1, 0, 1, 1, 1]})
    analysis = fs.taguchi.analyze(table, 10.0 ** (table["b"] - 0.1 * table["a"]))
    assert analysis.signal_to_noise["a"].idxmax() == 0
    assert analysis.best == {"a": 1, "b": 0}


def test_a_saturated_design_has_contributions_and_can_be_pooled():
    y = np.random.default_rng(0).uniform(1, 2, 9)
    saturated, pooled = fs.taguchi.analyze(L9, y), fs.taguchi.analyze(L9, y, pool="D")
    assert saturated.anova.loc["Residual", ["df", "sum_sq"]].tolist() == [0, 0]
    assert saturated.anova[["F", "p"]].isna().all(axis=None)
    assert saturated.anova["contribution"].sum() == pytest.approx(100)
    assert "saturated" in saturated.notes[0]
    assert pooled.anova.loc["Residual", "sum_sq"] == pytest.approx(saturated.anova.loc["D", "sum_sq"])
    assert pooled.anova["p"].iloc[:3].between(0, 1).all()


def test_confounded_factors_are_named_and_get_no_invented_prediction():
    table = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 2, 2]})
    analysis = fs.taguchi.analyze(table, [1.0, 9.0, 2.0, 2.1])
    assert "'a', 'b'" in analysis.notes[0]
    assert analysis.best == {"a": 1, "b": 0}
    assert np.isnan(analysis.predicted)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_constant_response_or_factor_has_no_effect():
    analysis = fs.taguchi.analyze(L9.assign(D=7), np.full(9, 0.1))
    assert (analysis.delta == 0).all()
    assert (analysis.anova["sum_sq"] == 0).all()
    assert analysis.predicted_mean == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("goal", "changed"), [("smaller", READINGS * 1e12), ("larger", READINGS * 1e-12), ("variance", READINGS + 1e9)]
)
def test_units_do_not_change_the_contributions(goal, changed):
    expected = fs.taguchi.analyze(X, READINGS, goal).anova
    assert_allclose(fs.taguchi.analyze(X, changed, goal).anova, expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("y", "goal", "message"),
    [
        (READINGS, "best", "goal must be one of"),
        (RUNS["Rz"], "nominal", "needs repeated readings"),
        (READINGS.assign(Rz2=READINGS["Rz2"].mask(RUNS.index == 3, 0)), "larger", "'Rz2', row 3.*above zero"),
        (READINGS.mask(RUNS["run"] == 5, 0.1, axis=0), "variance", "row 4.*all equal"),
        (READINGS.mask(RUNS["run"] == 5, 0, axis=0), "smaller", "row 4.*zero"),
        (READINGS.mask(RUNS["run"] > 1, axis=0), "smaller", "only 1 of the 27 runs"),
        (READINGS[::-1], "smaller", "different indexes"),
    ],
)
def test_bad_readings_get_a_message(y, goal, message):
    with pytest.raises(ValueError, match=message):
        fs.taguchi.analyze(X, y, goal)


def test_continuous_settings_are_refused():
    points = np.random.default_rng(0).random((300, 2))
    with pytest.raises(ValueError, match="600 levels in all"):
        fs.taguchi.analyze(points, points[:, 0])
