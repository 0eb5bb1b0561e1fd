"""Tables and queries that break similar tools."""

import numpy as np
import pandas as pd
import pytest
from experiments import experiment
from families import each_family, each_variant

import fastsurrogate as fs

RANDOM = np.random.default_rng(0)
POINTS, NOISE = RANDOM.random((300, 2)), RANDOM.normal(size=300)
SMOOTH = np.sin(3 * POINTS[:, 0]) + POINTS[:, 1]
CLUSTERED = np.vstack([POINTS[:10], 0.5 + 1e-9 * POINTS[10:]])

AWKWARD = {
    "constant input": (np.column_stack([POINTS[:20], np.full(20, 7.0)]), SMOOTH[:20]),
    "only constant inputs": (np.ones((9, 2)), NOISE[:9]),
    "collinear inputs": (np.column_stack([POINTS[:20], 1 - POINTS[:20].sum(axis=1), 2 * POINTS[:20, 0]]), SMOOTH[:20]),
    "more inputs than rows": (RANDOM.random((6, 25)), NOISE[:6]),
    "repeats that disagree": (np.repeat(POINTS[:6], 4, axis=0), np.repeat(SMOOTH[:6], 4) + NOISE[:24]),
    "points 1e-9 apart": (CLUSTERED, CLUSTERED.sum(axis=1) + 0.01 * NOISE),
    "points 1e-9 apart, no noise": (CLUSTERED, CLUSTERED.sum(axis=1)),
    "no noise": (POINTS, SMOOTH),
}


def assert_sane(model, X, y):
    queries = np.vstack([X, (X + X[::-1]) / 2])
    mean = model.predict(queries)
    assert np.abs(mean - np.mean(y)).max() <= 3 * np.ptp(y)
    assert np.isfinite(model.gradient(queries)).all()
    if isinstance(model, fs.GaussianProcess):
        for noise in (True, False):
            std = model.predict(queries, return_std=True, noise=noise)[1]
            assert np.isfinite(std).all()
            assert (std >= 0).all()


@each_variant
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_fit(model, name):
    assert_sane(model.clone().fit(*AWKWARD[name]), *AWKWARD[name])


@pytest.mark.parametrize("method", ["ml", "bayes"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_can_be_interpolated(method, name):
    assert_sane(fs.GaussianProcess(method=method, noise_std=0).fit(*AWKWARD[name]), *AWKWARD[name])


@each_variant
@pytest.mark.parametrize("value", [0.0, 0.1, -3e11])
def test_a_constant_response_is_predicted_exactly(model, value):
    assert (model.clone().fit(POINTS[:12], np.full(12, value)).predict(POINTS) == value).all()


@each_variant
def test_two_rows_fit_or_are_refused(model):
    if isinstance(model, fs.MGGP):
        with pytest.raises(ValueError, match="rows"):
            model.clone().fit(POINTS[:2], SMOOTH[:2])
    else:
        assert_sane(model.clone().fit(POINTS[:2], SMOOTH[:2]), POINTS[:2], SMOOTH[:2])


@each_variant
def test_an_exact_line(model):
    x, between = np.linspace(0, 1, 12)[:, None], POINTS[:, :1]
    np.testing.assert_allclose(model.clone().fit(x, 3 * x[:, 0] - 1).predict(between), 3 * between[:, 0] - 1, atol=3e-3)


@each_variant
@pytest.mark.parametrize(("factor", "offset"), [(1e12, 0), (1e-12, 0), (1, 1e9)])
def test_extreme_units(model, factor, offset):
    X, y, truth = POINTS[:40], SMOOTH[:40] + 0.02 * NOISE[:40], SMOOTH[40:]
    plain = np.std(model.clone().fit(X, y).predict(POINTS[40:]) - truth)
    predicted = model.clone().fit(X * factor + offset, y * factor + offset).predict(POINTS[40:] * factor + offset)
    error = np.sqrt(np.mean(((predicted - offset) / factor - truth) ** 2))
    assert error < max(1.3 * plain, 0.1 if isinstance(model, fs.MGGP) else 0)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@each_family
@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a.astype(np.int32),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(">f8"),
        lambda a: a.astype(object),
        lambda a: a.tolist(),
        lambda a: np.repeat(a, 2, axis=0)[::2],
        lambda a: (pd.DataFrame(a).add_prefix("x") if a.ndim == 2 else pd.Series(a)).astype("Int64"),
        np.asfortranarray,
        read_only,
    ],
)
def test_any_kind_of_array_gives_the_same_model(model, convert):
    X, y = np.round(100 * POINTS[:15]), np.round(100 * SMOOTH[:15])
    assert np.array_equal(
        model.clone().fit(convert(X), convert(y)).predict(convert(X)), model.clone().fit(X, y).predict(X)
    )


@each_family
def test_queries(model):
    X, y, queries = experiment()
    fitted = model.clone().fit(X, y)
    assert np.array_equal(fitted.predict(queries.assign(note="x").iloc[:, ::-1]), fitted.predict(queries))
    assert fitted.predict(queries[:0]).shape == fitted.predict(np.empty((0, 3))).shape == (0,)
    assert np.isfinite(fitted.predict(queries.assign(x0=1e3))).all()
    for bad in (np.nan, np.inf, -np.inf):
        with pytest.raises(ValueError, match="'x1', row 0"):
            fitted.predict(queries.assign(x1=bad))
        with pytest.raises(ValueError, match="'x1', row 99999"):
            fitted.predict(np.vstack([np.zeros((99_999, 3)), [0, 0, bad]]))
    with pytest.raises(ValueError, match="no column named 'x1'"):
        fitted.predict(queries.drop(columns="x1"))
    with pytest.raises(ValueError, match="'z' is not a level"):
        fitted.predict(queries.assign(tool="z"))


@pytest.mark.parametrize("kernel", ["rbf", "matern52", "matern32"])
@pytest.mark.parametrize("distance", [1e6, 1e200, -1e308])
def test_a_far_query_has_a_wide_interval(kernel, distance):
    X, y, _ = experiment(levels=0)
    model = fs.GaussianProcess(kernel=kernel).fit(X, y)
    mean, std = model.predict(X.assign(x0=distance), return_std=True)
    assert np.abs(mean).max() < 5 * np.ptp(y)
    assert std.min() > model.predict(X, return_std=True)[1].max()


@each_family
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda X, y: (X, y.sort_values()), "different indexes"),
        (lambda X, y: (X, y.to_numpy()[1:]), "20 rows, but y has 19"),
        (lambda X, y: (X, y.where(y.index != 4, np.inf)), "'y', row 4: 'inf' is not a finite"),
        (lambda X, y: (X.assign(tool=X["tool"].where(X.index != 2)), y), "'tool', row 2: the cell is empty"),
        (lambda X, y: (X.assign(x0=[*X["x0"][:-1], "n/a"]), y), "'x0', row 19: 'n/a' is not a number"),
        (lambda X, y: (X.assign(x0=X["x0"].mask(X.index % 7 == 3)), y), "row 3: the cell is empty.*rows 10, 17"),
        (lambda X, y: (X.assign(y=y), y), "both an input and a response"),
        (lambda X, y: (X[:1], y[:1]), "1 rows"),
        (lambda X, y: (X["x0"], y), "2-D"),
        (lambda X, y: (np.ones((20, 201)), y), "201 inputs"),
        (lambda X, y: (pd.DataFrame({"id": [f"n{i}" for i in range(501)]}), np.arange(501)), "501 levels"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(model, spoil, cause):
    with pytest.raises(ValueError, match=cause):
        model.clone().fit(*spoil(*experiment()[:2]))


def test_too_many_rows_for_an_lssvm():
    with pytest.raises(ValueError, match="at most 20,000"):
        fs.LSSVM().fit(np.arange(20_001.0)[:, None], np.arange(20_001.0))


def test_a_grid_result_that_cannot_fit_in_memory(edm_ml):
    with pytest.raises(ValueError, match="GB of memory"):
        edm_ml.predict_grid(fs.Grid.over(edm_ml, points=300_000))
