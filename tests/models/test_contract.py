"""What all four families promise."""

import pickle

import numpy as np
import pandas as pd
import pytest
from experiments import experiment
from families import each_family, each_variant
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastsurrogate as fs


@each_family
def test_names_and_shapes(model, edm):
    X, Y = edm
    several = model.clone().fit(X, Y)
    assert (several.inputs_, several.responses_) == (list(X), list(Y))
    assert several.levels_ == {"material": ["Copper", "Graphite"]}
    assert (several.predict(X).shape, several.gradient(X).shape) == ((18, 3), (18, 3, 3))
    assert not several.gradient(X)[:, :, 0].any()
    assert all(name in several.summary() for name in [*X, *Y])
    one = model.clone().fit(X[["current", "pulse"]].to_numpy(), Y["Ra"].to_numpy())
    assert (one.inputs_, one.responses_) == (["x0", "x1"], ["y"])
    assert (one.predict(np.ones((5, 2))).shape, one.gradient(np.ones((5, 2))).shape) == ((5,), (5, 2))


@each_family
def test_arrays_give_levels_by_value_or_index(model):
    X, y, queries = experiment()
    X["nozzle"], queries["nozzle"] = np.resize([0.2, 0.6], len(X)), 0.6
    fitted = model.clone().set_params(categorical=["nozzle"]).fit(X, y)
    points = queries.assign(tool=queries["tool"].map({"a": 0, "b": 1, "c": 2})).to_numpy(float)
    assert np.array_equal(fitted.predict(points), fitted.predict(queries))
    for narrow in (points.astype(np.float32), queries.astype({"nozzle": np.float32})):
        np.testing.assert_allclose(fitted.predict(narrow), fitted.predict(queries), atol=1e-5)
    points[3, -1] = 1
    with pytest.raises(ValueError, match=r"'nozzle', row 3: 1 is not a level"):
        fitted.predict(points)


@each_variant
@settings(max_examples=8)
@given(
    st.integers(0, 100), st.lists(st.sampled_from([1, 2, 7, 33, 70]), min_size=3, max_size=3), st.permutations(range(4))
)
def test_a_grid_matches_its_scattered_points(model, seed, counts, order):
    X, y, _ = experiment(seed, rows=12 + seed // 2, numeric=3)
    fitted = model.clone().set_params(transform={"z": "log"}).fit(X, pd.DataFrame({"y": y, "z": np.exp(y)}))
    axes = [*((f"x{j}", np.linspace(-2, 2, count)) for j, count in enumerate(counts)), ("tool", ["c", "a"])]
    grid = fs.Grid(dict(axes[position] for position in order))
    on_grid = fitted.predict_grid(grid)
    assert on_grid.shape == (*grid.shape, 2)
    np.testing.assert_allclose(on_grid.reshape(-1, 2), fitted.predict(grid.table()), rtol=1e-7, atol=1e-7)


def test_grid_deviations_match_scattered_ones(edm):
    model = fs.GaussianProcess(transform={"MRR": "log"}).fit(*edm)
    grid = fs.Grid.over(model, points=201)
    for noise in (True, False):
        on_grid = np.reshape(model.predict_grid(grid, return_std=True, noise=noise), (2, -1, 3))
        np.testing.assert_allclose(on_grid, model.predict(grid.table(), return_std=True, noise=noise), rtol=1e-10)


def test_a_wide_grid_on_many_rows_is_taken_in_parts():
    X, y, _ = experiment(rows=700, levels=0)
    model = fs.LSSVM(gamma=10, sigma2=1).fit(X, y)
    grid = fs.Grid({"x0": np.linspace(-1, 1, 8), "x1": np.linspace(-2, 2, 9001)})
    np.testing.assert_allclose(model.predict_grid(grid).ravel(), model.predict(grid.table()), atol=1e-10)


@each_family
def test_results_do_not_depend_on_threads_or_batches(model, threads):
    X, y, queries = experiment(rows=90)
    Y, many = pd.DataFrame({"y": y, "z": y**2}), queries.sample(70_001, replace=True, random_state=0)
    results = []
    for count in (1, 2, 5):
        threads(count)
        fitted = model.clone().fit(X, Y)
        validation = fs.cross_validate(model, X, Y, folds=3)
        results.append([fitted.predict(many), fitted.predict_grid(fs.Grid.over(fitted, 301)), validation.predictions])
    for other in results[1:]:
        assert all(map(np.array_equal, results[0], other))
    assert np.array_equal(fitted.predict(many[-1:]), results[0][0][-1:])


@each_family
def test_works_in_scikit_learn(model):
    X, y, _ = experiment(rows=45, levels=0)
    folds = KFold(3, shuffle=True, random_state=0)
    assert clone(model).get_params() == model.get_params()
    assert cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=folds).mean() > 0.5
    search = GridSearchCV(model, {"transform": [None, "log"]}, cv=folds, error_score="raise").fit(X, y + 5)
    assert search.score(X, y + 5) > 0.7


@each_family
def test_pickles_and_keeps_its_own_copy_of_the_data(model):
    X, y = np.random.default_rng(0).random((20, 2)), np.random.default_rng(1).random(20)
    fitted, queries = model.clone().fit(X, y), X.copy()
    before = fitted.predict(queries)
    X[:], y[:] = 0, 0
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(queries), before)


def test_a_response_that_inherited_an_inputs_name():
    X = experiment().X
    assert fs.LSSVM().fit(X, 2 * X["x0"] + 1).responses_ == ["y"]


@each_family
def test_use_before_fit_is_refused(model):
    with pytest.raises(ValueError, match="not fitted"):
        model.clone().predict(np.ones((1, 2)))
