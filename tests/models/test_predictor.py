import gc
import pickle
import subprocess
import sys

import numba
import numpy as np
import pandas as pd
import pytest
from experiments import experiment, experiments
from families import each_variant
from hypothesis import given
from hypothesis import strategies as st

import fastsurrogate as fs


@numba.njit
def mean_and_gradient(p, x):
    return p.mean(x), p.gradient(x), p.gradient(x, np.empty(len(x)))


@numba.njit
def deviations(p, x):
    return p.std(x), p.std(x, noise=False), p.mean_and_std(x)[1]


@numba.njit
def of_several(p, x, out):
    return p.means(x), p.means(x, out[0]).copy(), *p.mean_and_std(x), *p.mean_and_std(x, False, out)


def points_of(model, table):
    factors = model._training.factors
    return factors.points(factors.codes(table))


@each_variant
@pytest.mark.parametrize("logs", [False, True])
def test_agrees_with_the_model_from_python_and_njit(model, logs):
    X, y, queries = experiment(rows=45)
    X["x0"], queries["x0"] = X["x0"] + 1.1, queries["x0"] + 1.1  # Some queries fall below 0, and so below the floor.
    settings = {"transform": "log", "log_inputs": ["x0"]} if logs else {"transform": None}
    fitted = model.clone().set_params(**settings).fit(X, y + 4)
    p = pickle.loads(pickle.dumps(fitted.predictor()))
    for x, mean, slopes in zip(
        points_of(fitted, queries), fitted.predict(queries), fitted.gradient(queries), strict=True
    ):
        inside, *gradients = mean_and_gradient(p, x)
        np.testing.assert_allclose([inside, p.mean(x), p.mean(list(x)), *p.means(x)], mean, rtol=1e-7)
        gradients += [p.gradient(x), p.gradient(x, np.empty(3))]
        np.testing.assert_allclose(gradients, [slopes] * 4, rtol=1e-7, atol=1e-8)


def assert_agrees(model, queries):
    p, points = model.predictor(), points_of(model, queries)
    for noise in (True, False):
        expected = np.transpose(model.predict(points, return_std=True, noise=noise))
        np.testing.assert_allclose([p.mean_and_std(x, noise) for x in points], expected, rtol=1e-7)
        np.testing.assert_allclose([(p.mean(x), p.std(x, noise)) for x in points], expected, rtol=1e-7)
    np.testing.assert_allclose([p.gradient(x) for x in points], model.gradient(points), rtol=1e-7, atol=1e-8)


@given(
    experiments(),
    st.sampled_from(["ml", "bayes"]),
    st.sampled_from([None, "log"]),
    st.sampled_from(["rbf", "matern32"]),
)
def test_a_gaussian_process_agrees_with_its_batches(case, method, transform, kernel):
    model = fs.GaussianProcess(kernel=kernel, method=method, transform=transform, noise_std=0.1)
    assert_agrees(model.fit(case.X, case.y + 6), case.queries)


@pytest.mark.parametrize(("numeric", "levels"), [(8, 0), (8, 3), (17, 0)])
def test_more_inputs_than_a_line_holds(numeric, levels):
    X, y, queries = experiment(seed=8, rows=97, numeric=numeric, levels=levels)
    assert_agrees(fs.GaussianProcess(n_starts=1).fit(X, y + 30), queries)


def test_several_responses(edm):
    model = fs.GaussianProcess(transform={"MRR": "log"}).fit(*edm)
    p, x = pickle.loads(pickle.dumps(model.predictor())), np.array([1, 8.5, 4.0])
    (means,), (stds,) = model.predict(x[None], return_std=True)
    expected = [means, means, means, stds, means, model.predict(x[None], return_std=True, noise=False)[1][0]]
    for call in (of_several, of_several.py_func):
        np.testing.assert_allclose(call(p, x, out := np.empty((2, 3))), expected, rtol=1e-8)
        np.testing.assert_allclose(out, expected[-2:], rtol=1e-8)
        with pytest.raises(ValueError, match="out "):
            call(p, x, np.empty((2, 2)))
    assert np.isnan([*of_several(p, x * np.nan, out), *out]).all()
    np.testing.assert_allclose(deviations(model.predictor("MRR"), x), np.array(expected)[[3, 5, 3], 1], rtol=1e-8)
    chosen = model.predictor(["OC", "MRR"])
    assert chosen.responses == ("OC", "MRR")
    np.testing.assert_allclose(chosen.means(x), means[[2, 1]], rtol=1e-8)
    for call in (p.mean, p.std, p.gradient, lambda x: mean_and_gradient(p, x)):
        with pytest.raises((ValueError, numba.TypingError), match="a predictor of one response"):
            call(x)


@pytest.mark.parametrize("transform", ["auto", "log", "sqrt"])
def test_at_and_beyond_the_ends_of_a_range(transform):
    X, y, queries = experiment(rows=40)
    model = fs.GaussianProcess(transform=transform, response_range={"y": (4, 5.5)}).fit(X, (y + 4).clip(4, 5.5))
    assert 0 < np.mean(model.predict(queries) < 4.001) < 1
    assert_agrees(model, queries)


def test_several_formulas(edm):
    model, x = fs.ResponseSurface(transform={"MRR": "log"}).fit(*edm), np.array([1, 8.5, 4.0])
    np.testing.assert_allclose(model.predictor().means(x), model.predict(x[None])[0])


def test_a_labelled_point_is_matched_by_name(edm, edm_ml):
    p, row = edm_ml.predictor("Ra"), edm[0].iloc[-2]
    x = points_of(edm_ml, edm[0])[-2]
    for labelled in (row[::-1], dict(row[::-1]) | {"operator": "night shift"}, pd.Series(x)):
        assert (p.mean(labelled), p.std(labelled)) == (p.mean(x), p.std(x))
        assert np.array_equal(p.gradient(labelled), p.gradient(x))
    with pytest.raises(ValueError, match="pulse"):
        p.mean(row.rename({"pulse": "pause"}))


@pytest.mark.parametrize("x", [[0, 5], [0, 5, 3, 1]])
def test_a_wrong_length_raises_in_both(edm_ml, x):
    p, x = edm_ml.predictor("Ra"), np.array(x, dtype=float)
    for call in (p.mean, p.gradient, p.std, p.means, lambda x: mean_and_gradient(p, x), lambda x: deviations(p, x)):
        with pytest.raises(ValueError, match="length"):
            call(x)


@pytest.mark.parametrize(
    ("x", "cause"), [([0.5, 5, 3], "level"), ([0, np.nan, 3], "finite"), ([0, 5, np.inf], "finite")]
)
def test_a_bad_value_raises_from_python_and_gives_nan_inside_njit(edm_ml, x, cause):
    p, several, x = edm_ml.predictor("Ra"), edm_ml.predictor(), np.array(x, dtype=float)
    for call in (p.mean, p.gradient, p.std, p.mean_and_std, several.means, several.mean_and_std):
        with pytest.raises(ValueError, match=cause):
            call(x)
    assert np.isnan(np.hstack([*mean_and_gradient(p, x), *deviations(p, x)])).all()


def test_other_misuse(edm, edm_ml):
    p = edm_ml.predictor("Ra")
    with pytest.raises(ValueError, match="1-D"):
        p.mean(np.ones((1, 3)))
    with pytest.raises(ValueError, match="response must be one of"):
        edm_ml.predictor("Rz")
    with pytest.raises(ValueError, match="only a Gaussian process"):
        fs.LSSVM().fit(*edm).predictor("Ra").std(p.lower)
    with pytest.raises(ValueError, match="a response surface gives one through"):
        fs.ResponseSurface().fit(*edm).predictor("Ra").mean_and_std(p.lower)
    with pytest.raises(AttributeError):
        p.lower = p.upper
    with pytest.raises(ValueError, match="read-only"):
        p.lower[0] = 1


def test_the_range_outlives_the_predictor(edm):
    ends = numba.njit(lambda p: (p.lower[1:], p.upper))(fs.GaussianProcess().fit(*edm).predictor("OC"))
    gc.collect()
    assert [end.tolist() for end in ends] == [[5, 2], [1, 13, 7]]


def test_a_predictor_among_a_functions_globals(edm_ml):
    p = edm_ml.predictor("MRR")
    assert numba.njit(lambda x: p.mean(x) + p.upper[0])(p.lower.copy()) == p.mean(p.lower) + 1


PARALLEL = """
import numba, numpy as np, fastsurrogate as fs

@numba.njit(parallel=True)
def means(p, points):
    out = np.empty(len(points))
    for i in numba.prange(len(points)):
        out[i] = p.mean(points[i])
    return out

X = np.random.default_rng(0).random((1000, 2))
model = fs.GaussianProcess().fit(X[:20], np.sin(X[:20]).sum(axis=1))
expected = model.predict(X)
X[510, 1] = expected[510] = np.nan
np.testing.assert_allclose(means(model.predictor(), X), expected, rtol=1e-6)
assert np.isnan(means(model.predictor(), np.ones((1000, 3)))).all()
"""


def test_a_users_parallel_loop_goes_on_past_a_nan():
    """In a process of its own, because Numba's threads would break the tests that fork."""
    assert subprocess.run([sys.executable, "-c", PARALLEL]).returncode == 0


NO_ALLOCATION = """
import numba, fastsurrogate as fs
from numba.core.runtime import rtsys

@numba.njit(cache=True)
def loop(p, x, out, calls):
    for _ in range(calls):
        x[1] = p.lower[1] + 0.01 * (p.mean(x) + p.std(x) + p.gradient(x, out)[1] + p.means(x, out[:1])[0])

runs = fs.datasets.edm()
p = fs.GaussianProcess().fit(runs[["material", "current", "pulse"]], runs["Ra"]).predictor()
for calls in (1, 1, 1000):
    before = rtsys.get_allocation_stats()
    loop(p, p.lower.copy(), p.lower.copy(), calls)
    after = rtsys.get_allocation_stats()
    print(after.alloc - before.alloc, after.free - before.free)
print(sum(loop.stats.cache_hits.values()))
"""


def test_a_users_loop_allocates_nothing_and_is_cached(tmp_path, monkeypatch):
    (tmp_path / "loop.py").write_text(NO_ALLOCATION)
    monkeypatch.setenv("NUMBA_NRT_STATS", "1")
    for hits in ("0", "1"):
        _, once, often, cached = subprocess.check_output([sys.executable, tmp_path / "loop.py"], text=True).splitlines()
        assert once == often
        assert len(set(once.split())) == 1
        assert cached == hits
