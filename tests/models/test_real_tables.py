"""Tables as people have them: with gaps and slips, in any library's frames, and asked about one point."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from experiments import experiment
from families import each_family, each_variant

import fastsurrogate as fs

X, Y, _ = experiment(rows=18)
X.index = Y.index = X.index + 2
INSIDE = X.assign(x0=0.5 * X["x0"])


def texts(model):
    return {notice.code: notice.text for notice in model.notices_}


@each_family
def test_each_response_is_fitted_to_the_rows_that_have_it(model, tmp_path):
    gappy = pd.DataFrame({"u": Y.mask(Y.index.isin([4, 9])), "v": (Y**2).mask(Y.index == 9)})
    fitted = model.clone().fit(X, gappy)
    for position, name in enumerate(gappy):
        alone = model.clone().fit(X[gappy[name].notna()], gappy[name].dropna())
        np.testing.assert_allclose(fitted.predict(INSIDE)[:, position], alone.predict(INSIDE))
    assert "no reading of u in rows 4, 9" in fitted.notices_[0].text
    assert fitted.score(X, gappy) > 0.7
    fitted.save(tmp_path / "model.fsm")
    loaded = fs.load(tmp_path / "model.fsm")
    np.testing.assert_array_equal(loaded.predict(INSIDE), fitted.predict(INSIDE))
    assert loaded.notices_ == fitted.notices_


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (Y > 0, "pass/fail, which LSSVM cannot"),
        (Y.astype(object).mask(Y.index == 5, ">2"), "only a bound in row 5"),
        (Y.where(Y.index == 5), "a reading in 1 of the 18 rows"),
    ],
)
def test_readings_that_a_family_cannot_fit_are_named(y, cause):
    with pytest.raises(ValueError, match=cause):
        fs.LSSVM().fit(X, y)


@each_variant
def test_an_input_that_never_varied_moves_no_mean(model):
    fitted = model.clone().fit(X.assign(bed=60), Y)
    np.testing.assert_allclose(fitted.predict(X.assign(bed=70)), fitted.predict(X.assign(bed=60)), atol=1e-12)
    assert "bed never varied from 60" in texts(fitted)["constant-input"]


@each_family
def test_a_row_with_a_slipped_input_is_named_and_left_out(model, tmp_path):
    right = X.assign(x0=180 + 20 * X["x0"])
    slipped = right.assign(x0=right["x0"].mask(X.index == 7, 1800))
    with pytest.warns(fs.SurrogateWarning, match="x0 is 1800 in row 7.*left out"):
        fitted = model.clone().fit(slipped, Y)
    fitted.save(tmp_path / "model.fsm")
    expected = model.clone().fit(right.drop(7), Y.drop(7)).predict(right)
    np.testing.assert_allclose(fs.load(tmp_path / "model.fsm").predict(right), expected)


def test_a_wild_input_is_kept_on_request_or_if_no_slip_explains_it():
    for value, outliers in ((1800, "keep"), (555, "auto")):
        wild = X.assign(x0=(180 + 20 * X["x0"]).mask(X.index == 7, value))
        fitted = fs.LSSVM(outliers=outliers).fit(wild, Y)
        assert len(fitted._responses[0].rows) == 18
        assert "distorts" in texts(fitted)["wild-input"]


@pytest.mark.parametrize("frame", [pl.DataFrame, pa.table, pa.record_batch, dict])
def test_other_tables_are_matched_by_name(frame):
    model = fs.LSSVM().fit(frame(X.to_dict("list")), frame({"Ra": Y.tolist()}))
    assert (model.inputs_, model.responses_, model.levels_) == (list(X), ["Ra"], {"tool": ["a", "b", "c"]})
    shuffled = frame(INSIDE.iloc[:, ::-1].assign(note="").to_dict("list"))
    np.testing.assert_array_equal(model.predict(shuffled)[:, 0], fs.LSSVM().fit(X, Y).predict(INSIDE))
    with pytest.raises(ValueError, match="no column named 'x1'"):
        model.predict(frame(INSIDE.rename(columns={"x1": "z"}).to_dict("list")))


def test_a_polars_column_keeps_its_name_and_its_gaps():
    table = pl.DataFrame(X.to_dict("list")).with_columns(pl.col("tool").cast(pl.Categorical))
    model = fs.LSSVM().fit(table, pl.Series("Ra", [None, *Y[1:]]))
    np.testing.assert_allclose(model.predict(table), fs.LSSVM().fit(X[1:], Y[1:]).predict(X))
    assert model.responses_ == ["Ra"]


@pytest.mark.parametrize("y", [Y, pd.DataFrame({"u": Y, "v": -Y})])
def test_one_point_gets_an_answer_with_no_first_axis(y):
    model, row = fs.GaussianProcess().fit(X, y), INSIDE.iloc[1]
    array = [model.levels_["tool"].index(row["tool"]), row["x0"], row["x1"]]
    for point in (row[::-1], row.to_dict(), array, np.array(array), row.tolist()):
        for method in (model.predict, model.gradient, model.extrapolation):
            np.testing.assert_array_equal(method(point), method(INSIDE[1:2])[0], strict=True)
        np.testing.assert_array_equal(
            model.predict_interval(point), np.array(model.predict_interval(INSIDE[1:2]))[:, 0]
        )
    with pytest.raises(ValueError, match="no column named 'x1'"):
        model.predict(row.drop("x1"))


@pytest.mark.parametrize("rows", [1, 100_000])
@pytest.mark.parametrize("kind", [np.array, pd.DataFrame])
def test_a_prediction_well_outside_the_runs_warns_once(rows, kind):
    model = fs.ResponseSurface().fit(kind([[5.0, 1], [9, 2], [13, 1], [9, 1]]), [1, 2, 3, 4])
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.predict(kind(np.tile([13.5, 1.5], (rows, 1))))
        assert not caught
        model.predict(kind(np.tile([90, 1.5], (rows, 1))))
    assert [one.message.notice.code for one in caught] == ["outside-runs"]
    assert "span 5 to 13" in str(caught[0].message)
    assert model.extrapolation([90, 1.5]) > 1 > model.extrapolation([9, 1.2])


def test_a_missing_reading_needs_no_known_noise():
    y, std = Y.mask(Y.index == 4), pd.Series(0.1, Y.index).mask(Y.index == 4)
    expected = fs.GaussianProcess().fit(X.drop(4), y.dropna(), y_std=0.1).predict(X)
    np.testing.assert_allclose(fs.GaussianProcess().fit(X, y, y_std=std).predict(X), expected)
    with pytest.raises(ValueError, match="y_std is negative or empty"):
        fs.GaussianProcess().fit(X, Y, y_std=std)


def test_a_failed_run_is_named_once_and_logs_need_no_word_on_their_floor():
    y = pd.DataFrame(
        {"u": Y.astype(object).mask(Y.index == 9, "failed"), "v": 10 ** (2 * Y.mask(Y.index.isin([5, 9])))}
    )
    first, second = fs.LSSVM(transform={"u": None}).fit(X, y).notices_
    assert "The run in row 9 failed" in first.text
    assert "no reading of v in row 5," in second.text
