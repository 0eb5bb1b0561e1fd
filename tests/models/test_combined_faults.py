"""Gaps, outcomes, slips, ranges and logs, where they meet each other or rows that come after the fit."""

import numpy as np
import pandas as pd
import pytest

import fastsurrogate as fs

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")

_random = np.random.default_rng(0)
X = pd.DataFrame({"time": _random.uniform(1, 3, 20), "dose": 10 ** _random.uniform(-3, 1, 20)})
SIGNAL = (X["time"] + 0.5 * np.log10(X["dose"])).rename("y")
LIFE = np.exp(2 * SIGNAL + _random.normal(0, 0.1, 20))
SLIPPED = X.assign(time=X["time"].mask(X.index == 4, 100 * X["time"]))
NEW = {"time": [2.0], "dose": [0.1]}


def test_a_failed_run_added_alone_is_no_reading_of_zero():
    model = fs.GaussianProcess().fit(X, LIFE)
    before = model.predict(X)
    np.testing.assert_array_equal(model.update(NEW, ["failed"]).predict(X), before)
    with pytest.raises(ValueError, match="'yes' is not a finite number"):
        model.update(NEW, ["yes"])


def test_a_failed_run_among_bounds_is_a_gap():
    model = fs.GaussianProcess().fit(X[:4], [">50", "failed", "<3", ">20"])
    assert "missing-readings" in [notice.code for notice in model.notices_]


@pytest.mark.parametrize("cell", [37.0, ">0"])
def test_a_pass_fail_model_takes_only_outcomes(cell):
    model = fs.GaussianProcess().fit(X, SIGNAL > 1.5)
    assert model.score(X, (SIGNAL > 1.5).to_numpy(dtype=float)) == model.score(X, SIGNAL > 1.5)
    for call in (model.update, model.score, lambda *rows: fs.evaluate(model, *rows)):
        with pytest.raises(ValueError, match="neither a pass nor a fail"):
            call(NEW, [cell])


def test_a_control_added_to_an_input_in_logs_stands_where_a_fit_puts_it():
    control = pd.DataFrame({"time": [2.0], "dose": [0.0]}, index=[20])
    updated = fs.GaussianProcess(log_inputs=["dose"]).fit(X, LIFE).update(control, [0.05])
    fitted = fs.GaussianProcess(log_inputs=["dose"]).fit(pd.concat([X, control]), [*LIFE, 0.05])
    np.testing.assert_allclose(updated.predict(X), fitted.predict(X))


@pytest.mark.parametrize("reading", [0.0, -500.0])
def test_a_reading_with_no_logarithm_counts_in_the_verdict(reading):
    model = fs.GaussianProcess(transform="log").fit(X, LIFE)
    validation = fs.evaluate(model, X, LIFE.mask(LIFE.max() == LIFE, reading))
    assert validation.modelled_metrics.loc["y", "r2"] == validation.metrics.loc["y", "r2"] < 0.5
    assert "in logs" not in validation.verdicts["y"]


@pytest.mark.parametrize("family", [fs.GaussianProcess, fs.LSSVM])
def test_loo_predicts_a_row_that_was_left_out(family):
    model = family(transform=None).fit(SLIPPED, SIGNAL)
    validation = model.loo()
    assert validation.predictions.loc[4, "y"] == pytest.approx(model.predict(SLIPPED)[4])
    assert np.isfinite(validation.metrics.loc["y", "rmse"])


def test_a_fold_too_small_to_see_a_slip_still_leaves_it_out():
    plane = fs.ResponseSurface(degree=1, transform=None, log_inputs=["dose"])
    validation = fs.cross_validate(plane, SLIPPED[:8], SIGNAL[:8])
    np.testing.assert_allclose(validation.predictions["y"].drop(4), SIGNAL[:8].drop(4), atol=1e-9)


def test_a_level_with_no_reading_is_named():
    tools = X.assign(tool=["A", "B"] * 9 + ["C"] * 2)
    model = fs.LSSVM().fit(tools, pd.DataFrame({"life": LIFE.mask(X.index > 17), "wear": SIGNAL}))
    assert [notice.text for notice in model.notices_ if notice.code == "unmeasured-level"] == [
        "For tool C there is no reading of life, so predictions there are a guess."
    ]


@pytest.mark.parametrize("plot", ["measured_vs_predicted", "residuals"])
def test_a_response_with_no_reading_yet_gets_no_panel(plot):
    y = pd.DataFrame({"life": LIFE, "wear": SIGNAL})
    validation = fs.evaluate(fs.LSSVM().fit(X, y), X, y.assign(life=np.nan))
    (axes,) = getattr(fs.plot, plot)(validation).axes
    assert axes.get_xlabel().endswith("wear")
