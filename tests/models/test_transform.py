import itertools

import numpy as np
import pandas as pd
import pytest
from families import each_family

import fastsurrogate as fs


def table(seed, response):
    random = np.random.default_rng(seed)
    X = random.random((30, 2))
    return X, response(X, random.normal(size=30)), random.random((2000, 2))


def life(X, noise):
    return 10 ** (3 + 2.7 * X[:, 0] + X[:, 1] + 0.15 * noise)


def chemical_yield(X, noise):
    return 100 / (1 + np.exp(-(9 * X[:, 0] + 4 * X[:, 1] - 6.5 + 0.3 * noise)))


@each_family
@pytest.mark.parametrize("seed", range(3))
def test_a_fatigue_life_is_never_negative(model, seed):
    X, y, queries = table(seed, life)
    fitted = model.clone().fit(X, y)
    assert fitted.transforms_ == {"y": "log"}
    assert fitted.predict(queries).min() > 0
    assert "in logs" in fitted.summary()


@pytest.mark.parametrize("seed", range(6))
def test_a_yield_stays_near_its_plateau(seed):
    X, y, queries = table(seed, chemical_yield)
    assert fs.GaussianProcess().fit(X, y).predict(queries).max() < 125


FACTORIAL = np.array(list(itertools.product([0, 0.5, 1], repeat=3)))


@pytest.mark.parametrize("seed", range(6))
def test_a_designs_top_level_is_told_from_a_plateau(seed):
    random, (a, b, _) = np.random.default_rng(seed), FACTORIAL.T
    scatter, queries = np.exp(random.normal(size=27)), random.random((2000, 3))
    assert fs.GaussianProcess().fit(FACTORIAL, 10 ** (4 + 3 * a) * scatter**0.3).predict(queries).min() > 0
    levelling = 100 / (1 + np.exp(12 - 20 * a - 5 * b)) * scatter**0.01
    assert fs.GaussianProcess().fit(FACTORIAL, levelling).predict(queries).max() < 125


def test_a_line_through_nearly_zero_stays_out_of_logs():
    X, y, _ = table(0, lambda X, noise: 50 * X[:, 0] + noise)
    assert fs.GaussianProcess().fit(X, y - y.min() + 0.01).transforms_ == {"y": None}


def test_logs_give_the_median_and_intervals_of_the_logarithm():
    X, y, queries = table(0, life)
    logged, plain = fs.GaussianProcess(transform="log").fit(X, y), fs.GaussianProcess().fit(X, np.log(y))
    mean, std = plain.predict(queries, return_std=True)
    np.testing.assert_allclose(logged.predict(queries, return_std=True), [np.exp(mean), np.exp(mean) * std])
    np.testing.assert_allclose(logged.predict_interval(queries), np.exp(plain.predict_interval(queries)))
    scores = fs.cross_validate(logged).log_metrics
    pd.testing.assert_frame_equal(scores, fs.cross_validate(plain).metrics)


@pytest.mark.parametrize(("transform", "cause"), [("log", "value -1"), ({"z": "log"}, "'z'"), ("cube", "transform")])
def test_a_bad_transform_is_named(transform, cause):
    with pytest.raises(ValueError, match=cause):
        fs.GaussianProcess(transform=transform).fit(np.eye(3), [-1, 2, 3])
