import gc
import pickle
import subprocess
import sys

import numba
import numpy as np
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
    return p.std(x), p.std(x, noise=False)


def points_of(model, table):
    factors = model._training.factors
    return factors.points(factors.codes(table))


@each_variant
@pytest.mark.parametrize("transform", [None, "log"])
def test_agrees_with_the_model_from_python_and_njit(model, transform):
    X, y, queries = experiment(rows=45)
    fitted = model.clone().set_params(transform=transform).fit(X, y + 4)
    p = pickle.loads(pickle.dumps(fitted.predictor()))
    for x, mean, slopes in zip(
        points_of(fitted, queries), fitted.predict(queries), fitted.gradient(queries), strict=True
    ):
        inside, *gradients = mean_and_gradient(p, x)
        np.testing.assert_allclose([inside, p.mean(x), p.mean(list(x))], mean, rtol=1e-8)
        np.testing.assert_allclose([*gradients, p.gradient(x), p.gradient(x, np.empty(3))], [slopes] * 4, atol=1e-8)


@given(experiments(), st.sampled_from(["ml", "bayes"]), st.sampled_from([None, "log"]))
def test_deviations_agree_with_the_model(case, method, transform):
    model = fs.GaussianProcess(method=method, transform=transform, noise_std=0.1).fit(case.X, case.y + 6)
    p, points = model.predictor(), points_of(model, case.queries)
    expected = np.transpose([model.predict(points, return_std=True, noise=noise)[1] for noise in (True, False)])
    np.testing.assert_allclose([deviations(p, x) for x in points], expected, rtol=1e-7)
    np.testing.assert_allclose([(p.std(x), p.std(x, noise=False)) for x in points], expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("x", "cause"), [([0, 5], "length"), ([0, 5, 3, 1], "length"), ([0.5, 5, 3], "level"), ([0, np.nan, 3], "finite")]
)
def test_a_bad_point_raises_in_both(edm_ml, x, cause):
    p, x = edm_ml.predictor("Ra"), np.array(x, dtype=float)
    for call in (p.mean, p.gradient, p.std, lambda x: mean_and_gradient(p, x), lambda x: deviations(p, x)):
        with pytest.raises(ValueError, match=cause):
            call(x)


def test_other_misuse(edm, edm_ml):
    p = edm_ml.predictor("Ra")
    with pytest.raises(ValueError, match="1-D"):
        p.mean(np.ones((1, 3)))
    with pytest.raises(ValueError, match="response must be one of"):
        edm_ml.predictor()
    with pytest.raises(ValueError, match="only a Gaussian process"):
        fs.LSSVM().fit(*edm).predictor("Ra").std(p.lower)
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

X = np.random.default_rng(0).random((20, 2))
model = fs.GaussianProcess().fit(X, np.sin(X).sum(axis=1))
print(np.abs(means(model.predictor(), X) - model.predict(X)).max())
"""


def test_a_users_parallel_loop():
    """In a process of its own, because Numba's threads would break the tests that fork."""
    assert float(subprocess.check_output([sys.executable, "-c", PARALLEL])) < 1e-8


NO_ALLOCATION = """
import numba, fastsurrogate as fs
from numba.core.runtime import rtsys

@numba.njit(cache=True)
def loop(p, x, out, calls):
    for _ in range(calls):
        x[1] = p.lower[1] + 0.01 * (p.mean(x) + p.std(x) + p.gradient(x, out)[1])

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
